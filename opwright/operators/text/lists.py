"""Arguments that take a list, or a file with one entry a line."""

from collections.abc import Sequence
from pathlib import Path

Entries = Sequence[str] | str | Path


def read_entries(name: str, given: Entries) -> list[str]:
    """`name` is the argument's. An empty list is refused, since it would do nothing."""
    if isinstance(given, str | Path):
        if not Path(given).is_file():
            raise ValueError(f"{name} must be a list or a file, and {given!r} is neither")
        given = Path(given).read_text(encoding="utf-8-sig").splitlines()
    if entries := [entry.strip() for entry in map(str, given) if entry.strip()]:
        return entries
    raise ValueError(
        f"{name} is empty: give a list, or a file of one entry a line with --file {name}=PATH"
    )
