"""The public graph, nodes and hooks: a thin layer over a session."""
