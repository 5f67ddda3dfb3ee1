"""Quicker queries in the place of the library's operators, for files that DuckDB can read.

Each file but `base.py` is named for its operator, and its text runs in the sandbox. Wherever it
could not give the very same rows it fails, and that operator runs after all. Its class names
`TableOperator` among its bases, since the parent tells a query by its syntax.
"""

NAMES = ("dedup_exact", "join_tables", "sort_rows")
