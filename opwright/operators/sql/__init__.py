"""Runs a table operator's query with DuckDB. Exports carry this code, so imports come late."""
