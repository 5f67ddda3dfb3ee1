"""The texts of a test set, from a list or a file."""

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from opwright.operators.chats import is_message, role_of, texts_of
from opwright.operators.text.lists import Entries, read_entries


def reference_texts(references: Entries, keys: Sequence[str] = ()) -> list[str]:
    """Of a data file, the texts in the fields `keys`, or in all. System prompts are left out."""
    path = Path(references) if isinstance(references, str | Path) else None
    suffix = path.suffix.lower() if path and path.is_file() else ""
    if suffix in (".parquet", ".xlsx", ".gz", ".zst"):
        raise ValueError(
            f"references cannot be a {suffix} file. Give JSON Lines, JSON, CSV or text."
        )
    if not path or suffix not in (".jsonl", ".json", ".csv", ".tsv"):
        return read_entries("references", references)
    with path.open(encoding="utf-8-sig", newline="") as file:
        if suffix == ".jsonl":
            rows = [json.loads(line) for line in file if line.strip()]
        elif suffix == ".json":
            rows = json.load(file)
        else:
            # with no fields named, a first line may be a question as well as a header
            read: Any = csv.DictReader if keys else csv.reader
            rows = list(read(file, delimiter="\t" if suffix == ".tsv" else ","))
    wanted = [keys] if isinstance(keys, str) else keys
    if wanted:
        rows = [[row.get(key) for key in wanted] for row in rows if isinstance(row, dict)]
    if texts := list(_texts_within(rows)):
        return texts
    raise ValueError(f"{path.name} holds no text in {', '.join(wanted) or 'any field'}")


def _texts_within(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif is_message(value):
        yield from texts_of(value) if role_of(value) != "system" else ()
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_within(item)
