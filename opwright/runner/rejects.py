"""The files of rejected and dropped rows: JSON Lines that say where each row was, and why."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from opwright.data.readers import DataFile, Record, Unreadable, read_file
from opwright.errors import InputError
from opwright.runner.chunks import RemovedRow

FORMAT_KEY, FORMAT_VERSION = "opwright_version", 1


def rejects_path(out: Path) -> Path:
    """clean.csv.gz gives clean.rejects.jsonl."""
    name = out.stem if out.suffix.lower() == ".gz" else out.name
    return out.with_name(f"{Path(name).stem}.rejects.jsonl")


def entry(removed: RemovedRow, source: str, operator: str | None, dropped: bool = False) -> bytes:
    fields = {
        FORMAT_KEY: FORMAT_VERSION,
        "file": source,
        "line": removed.line,
        "operator": operator,
    }
    # the operator's place in its chain: at 1, the row is as it stands in the file
    fields["step"] = removed.operator + 1 or None
    if not dropped:
        fields |= {"kind": removed.kind, "reason": removed.reason}
    if removed.kind == "unreadable":
        fields["content"] = removed.content.decode(errors="backslashreplace")
        return _json(fields) + b"\n"
    # rows go in as their own bytes, so that nothing about them changes
    line = b'%b, "row": %b' % (_json(fields)[:-1], removed.content)
    if original := removed.original:
        place = _json({"file": original.source, "line": original.line})[:-1]
        line += b', "duplicate_of": %b, "row": %b}' % (place, original.content)
    return line + b"}\n"


def _json(fields: Mapping[str, object]) -> bytes:
    return json.dumps(fields, ensure_ascii=False).encode(errors="backslashreplace")


def is_rejects_file(file: os.PathLike[str]) -> bool:
    if not Path(file).is_file():
        return False
    with Path(file).open("rb") as stream:
        return stream.read(len(FORMAT_KEY) + 3) == f'{{"{FORMAT_KEY}"'.encode()


def read_entries(file: DataFile, exact: bool = False) -> Iterator[Record | Unreadable]:
    # we wrote it as UTF-8 JSON Lines, whatever flags the data that it came from needs
    for item in read_file(DataFile(file.path), exact=exact):
        if isinstance(item, Record) and item.row.get(FORMAT_KEY, 1) != FORMAT_VERSION:
            raise InputError(f"{os.fspath(file)} is from a newer Opwright. Upgrade to read it.")
        yield item


def operators_named(files: list[DataFile]) -> set[str]:
    """Those that rejected these rows, if the files hold nothing else."""
    if not all(map(is_rejects_file, files)):
        return set()
    entries = (
        item.row for file in files for item in read_entries(file) if isinstance(item, Record)
    )
    return {str(row.get("operator")).partition(" (")[0] for row in entries if "reason" in row}


def read_rejects(file: DataFile) -> Iterator[Record | Unreadable]:
    """The rows themselves, so that they can be run again."""
    for item in read_entries(file, exact=True):
        if isinstance(item, Unreadable):
            yield item
        elif isinstance(row := item.row.get("row"), dict):
            yield Record(item.number, row)
        else:
            yield Unreadable(item.number, str(item.row.get("content")), str(item.row.get("reason")))
