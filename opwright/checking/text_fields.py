"""People type `0` in an example where their CSV file holds `"0"`. An operator must meet both."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from opwright.data.examples import Example, choices, is_choice
from opwright.operators.contract import Row
from opwright.text import canonical

_BOOLEANS = (("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"), ("1", "0"))
_LONGEST_NUMBER = 40
_DECIMAL_POINT, _DECIMAL_COMMA = re.compile(r"\d\.\d"), re.compile(r"\d,(\d\d?|\d{4,})(?!\d)")

# the keys that lead to a value, with None for any item of a list
Path = tuple[str | None, ...]


def all_text(rows: list[Row]) -> bool:
    """As the rows of a CSV file are."""
    return all(isinstance(value, str) for row in rows for value in row.values())


def inputs_as_text(examples: list[Example], data: list[Row]) -> list[list[Row]]:
    """Each example's input as the data would hold it; no rows where that is no different."""
    texts = {
        path: [value for value in values if value is not None]
        for path, values in _values_by_path(data).items()
        if all(value is None or isinstance(value, str) for value in values)
    }
    given = [row for example in examples for row in example.rows]
    # examples that have an empty text as well as a null tell the two apart on purpose
    told_apart = {path for path, values in _values_by_path(given).items() if "" in values}
    nulls_are_empty = all_text(data)

    def converted(value: Any, path: Path) -> Any:
        if value is None:
            empty = nulls_are_empty and "" in texts.get(path, []) and path not in told_apart
            return "" if empty else None
        if texts.get(path):
            return _spelled_like(texts[path], value)
        if isinstance(value, dict):
            return {key: converted(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [converted(item, (*path, None)) for item in value]
        return value

    # an input that an example has as it stands needs no second run, and may expect something else
    known = {canonical(example.rows) for example in examples}
    inputs = [[converted(row, ()) for row in example.rows] for example in examples]
    return [[] if canonical(rows) in known else rows for rows in inputs]


def fields_made_text(example: Example, rows: list[Row]) -> list[str]:
    pairs = zip(example.rows, rows, strict=True)
    names = (key for old, new in pairs for key in old if canonical(old[key]) != canonical(new[key]))
    return list(dict.fromkeys(names))


def accepting_text(example: Example, rows: list[Row]) -> bool | Row | list[Row]:
    """The expected output, where a value that is only copied from the input may stay text."""
    texts = defaultdict(list)
    for value, text in _replacements(example.rows, rows):
        texts[_key(value)].append(text)

    def either(expected: Any) -> Any:
        if is_choice(expected):
            return {"one_of": [c for choice in choices(expected) for c in choices(either(choice))]}
        copies = texts.get(_key(expected))
        if isinstance(expected, dict):
            expected = fields(expected)
        elif isinstance(expected, list):
            expected = [either(item) for item in expected]
        return {"one_of": [expected, *dict.fromkeys(copies)]} if copies else expected

    def fields(row: Row) -> Row:
        return {key: either(value) for key, value in row.items()}

    if isinstance(example.output, list):
        return [fields(row) for row in example.output]
    return fields(example.output) if isinstance(example.output, dict) else example.output


def _spelled_like(texts: list[str], value: Any) -> Any:
    """The value as these texts would spell it, or as it is if they hold nothing of its kind."""
    if isinstance(value, bool):
        return _boolean_like(texts, value)
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return _number_like(texts, value)
    if isinstance(value, list | dict):
        spelled = json.dumps(value, ensure_ascii=False)
        if any(text[:1] + text[-1:] == spelled[0] + spelled[-1] for text in texts):
            return spelled
    return value


def _boolean_like(texts: list[str], value: bool) -> str | bool:
    for yes, no in _BOOLEANS:
        word = yes if value else no
        for seen in (text for text in texts if text.lower() in (yes, no)):
            if seen.isupper():
                return word.upper()
            return word.title() if seen.istitle() else word
    return value


def _number_like(texts: list[str], value: float) -> str | float:
    numbers = [text for text in texts if len(text) <= _LONGEST_NUMBER and re.search(r"\d", text)]
    if not numbers:
        return value
    if any(map(_DECIMAL_COMMA.search, numbers)):
        # beside decimal commas, a point before three digits groups thousands
        if not any(re.search(r"\d\.(?!\d{3}(?!\d))\d", text) for text in numbers):
            return str(value).replace(".", ",")
    elif value == int(value) and not any(map(_DECIMAL_POINT.search, numbers)):
        return str(int(value))
    return str(value)


def _values_by_path(rows: list[Row]) -> dict[Path, list[Any]]:
    found: dict[Path, list[Any]] = defaultdict(list)

    def visit(value: Any, path: Path) -> None:
        found[path].append(value)
        if isinstance(value, dict):
            for key, item in value.items():
                visit(item, (*path, key))
        elif isinstance(value, list):
            for item in value:
                visit(item, (*path, None))

    for row in rows:
        visit(row, ())
    return found


def _replacements(old: Any, new: Any) -> Iterator[tuple[Any, str]]:
    if isinstance(new, dict):
        for key in new:
            yield from _replacements(old[key], new[key])
    elif isinstance(new, list):
        for pair in zip(old, new, strict=True):
            yield from _replacements(*pair)
    elif isinstance(new, str) and not isinstance(old, str):
        yield old, new


def _key(value: Any) -> str:
    # JSON has one kind of number
    return canonical(int(value) if isinstance(value, float) and value.is_integer() else value)
