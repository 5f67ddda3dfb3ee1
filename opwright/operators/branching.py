"""Runs a job that branches in the caller's process, for `load` and in an exported file."""

import json
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from opwright.operators.contract import ContractError, Row


class WiredStep(NamedTuple):
    name: str
    # an earlier step, "data" for the job's rows, or what gives rows of its own
    reads: str | Callable[[], Iterable[Row]]
    # by argument, the earlier steps whose results are its side tables
    tables: dict[str, str]
    # takes its rows, and the file of each of those tables
    run: Callable[[Iterable[Row], dict[str, Path]], Iterable[Row]]


def through_branches(
    steps: list[WiredStep], rows: Iterable[Row], wanted: Collection[str]
) -> Iterator[tuple[str, Row]]:
    """The rows of the `wanted` steps, each with its step. As in `apply`, a result is a file."""
    with tempfile.TemporaryDirectory(prefix="opwright-") as folder:
        results = {"data": _saved_result(rows, Path(folder, "data.jsonl"))}
        for number, step in enumerate(steps):
            reads = step.reads
            given = _result_rows(results[reads]) if isinstance(reads, str) else reads()
            made = step.run(given, {name: results[source] for name, source in step.tables.items()})
            results[step.name] = _saved_result(made, Path(folder, f"{number}.jsonl"))
        for name in wanted:
            yield from ((name, row) for row in _result_rows(results[name]))


def result_chunks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as lines:
        while chunk := b"".join(lines.readlines(1 << 19)):
            yield chunk


def _result_rows(file: Path) -> Iterator[Row]:
    with file.open("rb") as lines:
        yield from map(json.loads, lines)


def _saved_result(rows: Iterable[Row], file: Path) -> Path:
    def plain(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise ContractError(f"A row holds a {type(value).__name__}, which is not JSON.")
        return value.tolist()

    with file.open("w", encoding="ascii") as lines:
        lines.writelines(json.dumps(row, default=plain) + "\n" for row in rows)
    return file
