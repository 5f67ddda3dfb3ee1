"""A seed's side tables, each a path or a list of rows."""

import json
from pathlib import Path
from typing import Any

from opwright.datagenflow.paths import seed_input
from opwright.errors import InputError
from opwright.storage import home, is_file, keep_newest, require_readable, write_atomically
from opwright.text import digest

_KEPT = 256


def tables_in(seed: dict[str, Any]) -> dict[str, Path]:
    tables = seed.get("tables", {})
    if not isinstance(tables, dict):
        raise InputError('tables must give a name to each file, like {"rates": "rates.csv"}.')
    return {name: _file_of(name, given) for name, given in tables.items()}


def is_from_a_seed(table: Path) -> bool:
    """Such a file is kept only for a while, so a saved operator needs a copy of its own."""
    return table.parent == _folder()


def _folder() -> Path:
    return home() / "seed-tables"


def _file_of(name: str, given: Any) -> Path:
    if not name.isidentifier() or name == "llm_serving":
        raise InputError(f"{name!r} cannot name a table. Use a Python name, like rates.")
    if not isinstance(given, list):
        return require_readable(seed_input("tables", given), f"the table {name}")
    if not given or not all(isinstance(row, dict) for row in given):
        raise InputError(f'The table {name} must be a path, or rows like [{{"id": 1}}].')
    path = _folder() / f"{digest(given)}.json"
    # a verdict holds only while the file is untouched, so every block must find the same one
    if not is_file(path):
        write_atomically(path, json.dumps(given, indent=1) + "\n")
        keep_newest(_folder(), _KEPT)
    return path
