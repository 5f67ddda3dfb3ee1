"""The judge's rules. Each takes the facts of a check, and yields what it finds."""
