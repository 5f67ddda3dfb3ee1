"""People type `0` in an example where their CSV file holds `"0"`. An operator must meet both."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from opwright.data.examples import Example, choices, is_choice
from opwright.operators.contract import Row
from opwright.text import canonical

_BOOLEANS = (("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"), ("1", "0"))
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")


def all_text(rows: list[Row]) -> bool:
    """As the rows of a CSV file are."""
    return all(isinstance(value, str) for row in rows for value in row.values())


def inputs_as_text(examples: list[Example], data: list[Row]) -> list[list[Row]]:
    """Each example's input as the data would hold it; no rows where that is no different."""
    nulls_are_empty = all_text(data)
    given = [row for example in examples for row in example.rows]
    # examples that have an empty text as well as a null tell the two apart on purpose
    told_apart = {key for row in given for key, value in row.items() if value == ""}

    def converted(row: Row) -> Row:
        empty = {key for other in data for key in row if other.get(key) == ""} - told_apart
        nulls = {key: "" for key in empty if row[key] is None and nulls_are_empty}
        return {**_held_like(data, row), **nulls}

    # an input that an example has as it stands needs no second run, and may expect something else
    known = {canonical(example.rows) for example in examples}
    inputs = [list(map(converted, example.rows)) for example in examples]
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


def _held_like(held: list[Any], value: Any) -> Any:
    """The value as the data would hold it, given what the data holds in the same place."""
    held = [other for other in held if other is not None]
    if all(isinstance(other, str) for other in held):
        return _spelled_like(held, value)
    if isinstance(value, dict):
        objects = [other for other in held if isinstance(other, dict)]
        return {key: _held_like([o.get(key) for o in objects], v) for key, v in value.items()}
    if isinstance(value, list):
        items = [item for other in held if isinstance(other, list) for item in other]
        return [_held_like(items, item) for item in value]
    return value


def _spelled_like(texts: list[str], value: Any) -> Any:
    """The value as these texts would spell it, or as it is if they hold nothing of its kind."""
    if isinstance(value, bool):
        for yes, no in _BOOLEANS:
            word = yes if value else no
            for seen in (text for text in texts if text.lower() in (yes, no)):
                if seen.isupper():
                    return word.upper()
                return word.title() if seen.istitle() else word
    elif isinstance(value, int | float) and any(re.search(r"\d", text) for text in texts):
        if any(map(_DECIMAL_COMMA.fullmatch, texts)):
            return str(value).replace(".", ",")
        return str(value) if any("." in text for text in texts) else _key(value)
    elif isinstance(value, list | dict):
        spelled = json.dumps(value, ensure_ascii=False)
        if any(text[:1] + text[-1:] == spelled[0] + spelled[-1] for text in texts):
            return spelled
    return value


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
