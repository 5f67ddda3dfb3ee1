"""Reading and editing an operator's source as text and syntax. Nothing here runs it."""
