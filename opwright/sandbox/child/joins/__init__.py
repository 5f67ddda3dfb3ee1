"""Finds an operator's joins to its side tables, and how the rows fare in each."""
