"""Rows from a file, an iterable or a DataFrame, each with the number a user would look for."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import show

MAX_ROW_CHARACTERS = 16 << 20
MAX_DOCUMENT_CHARACTERS = 256 << 20
MAX_NESTING = 100

Data = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


class Record(NamedTuple):
    # the line in JSON Lines, otherwise the row's position, from 1
    number: int
    row: Row


def read_rows(data: Data) -> Iterator[Record]:
    if isinstance(data, str | os.PathLike):
        return _read_file(Path(data))
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise InputError("The data must be a path, a list of dicts or a DataFrame.")
    return _read_objects(data.to_dict("records") if hasattr(data, "to_dict") else data)


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a JSON or YAML file. Lines end at \\n alone: U+2028 is ordinary text in a row."""
    try:
        with path.open("rb") as raw:
            yield TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), newline="\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _read_file(path: Path) -> Iterator[Record]:
    with open_text(path) as file:
        lines = enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS + 1), ""), 1)
        number, first = next(((n, line) for n, line in lines if line.strip()), (0, ""))
        if first.lstrip().startswith("[") or first.strip() == "{":
            text = "\n" * (number - 1) + first + file.read(MAX_DOCUMENT_CHARACTERS)
            if file.read(1):
                raise InputError(f"{path} is a JSON array over 256 MB. Save it as JSON Lines.")
            document = _parse(text, path, 1)
            for number, item in enumerate(
                document if isinstance(document, list) else [document], 1
            ):
                yield Record(number, _row(item, json.dumps(item), f"{path}, item {number}"))
            return
        for number, line in chain([(number, first)], lines):  # noqa: B020
            if len(line) > MAX_ROW_CHARACTERS:
                raise _too_long(f"{path}, line {number}")
            if line.strip():
                value = _parse(line.rstrip(), path, number)
                yield Record(number, _row(value, line, f"{path}, line {number}"))


def _parse(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        near = text[max(0, error.pos - 30) : error.pos + 30]
        raise InputError(
            f"{path}, line {line + error.lineno - 1}, is not valid JSON: {error.msg} at column "
            f"{error.colno}, near {show(near)}. Give one JSON object a line, or one JSON array."
        ) from None
    except RecursionError:
        raise _too_deep(f"{path}, line {line}") from None
    except ValueError:
        raise InputError(f"{path}, line {line}, has a number too long to read. Quote it.") from None


def _row(value: Any, text: str, where: str) -> Row:
    if not isinstance(value, dict):
        raise InputError(f'{where}, is {show(value, 60)}. Each row must be an object: {{"a": 1}}.')
    if len(text) > MAX_ROW_CHARACTERS:
        raise _too_long(where)
    if text.count("{") + text.count("[") > MAX_NESTING:
        level: list[Any] = [value]
        for _ in range(MAX_NESTING):
            inner = chain.from_iterable(v.values() if isinstance(v, dict) else v for v in level)
            level = [item for item in inner if isinstance(item, dict | list)]
        if level:
            raise _too_deep(where)
    return value


def _too_long(where: str) -> InputError:
    return InputError(f"{where}, is over 16 MB, the limit for one row. Split or drop it.")


def _too_deep(where: str) -> InputError:
    return InputError(f"{where}, is nested over {MAX_NESTING} levels deep. Flatten or drop it.")


def _read_objects(rows: Iterable[Any]) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        where = f"The data, row {number}"
        try:
            text = json.dumps(row, default=_plain)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{where}, is not JSON: {error}. Convert that value.") from None
        yield Record(number, _row(json.loads(text), text, where))


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, Mapping):
        return dict(value)
    for method in ("isoformat", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"it holds a {type(value).__name__}")
