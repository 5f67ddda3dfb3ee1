"""`eval`: how often a workflow gives an operator that is right on rows it was never shown."""
