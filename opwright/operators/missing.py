"""What people write in a cell that has no number."""

MISSING = (
    "",
    "na",
    "n/a",
    "#n/a",
    "n.a.",
    "nan",
    "nat",
    "null",
    "none",
    "-",
    "--",
    "—",
    "?",
    "无",
)
