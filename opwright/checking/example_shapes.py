"""Whether an example has a shape that the operator's base can meet, and mean it."""

from opwright.checking.matching import same
from opwright.data.examples import Example
from opwright.operators.contract import METHODS
from opwright.text import count, show


def misfits(examples: list[Example], base: str) -> list[str]:
    """For each example, why it is another base's; empty where it fits."""
    if base == "MapOperator":
        return [_against_map(example) for example in examples]
    if base == "FilterOperator":
        shows_a_drop = any(example.output in (False, []) for example in examples)
        return [_against_filter(example, shows_a_drop) for example in examples]
    # an expand or a stream can give any rows. Among other examples, false is a way to say none
    if all(isinstance(example.output, bool) for example in examples):
        return [_is_a_filters(example, base) for example in examples]
    return ["" for _ in examples]


def _against_map(example: Example) -> str:
    if isinstance(example.output, bool):
        return _is_a_filters(example, "MapOperator")
    # a list of as many rows is how an example says "and no other fields"
    if isinstance(example.output, list) and len(example.output) != len(example.rows):
        return _has_other_rows(example, "A MapOperator gives one row for each")
    return ""


def _against_filter(example: Example, shows_a_drop: bool) -> str:
    expected = example.output
    if isinstance(expected, list) and len(expected) > len(example.rows):
        return _has_other_rows(example, "A FilterOperator can only keep or drop a row")
    if not isinstance(expected, dict):
        return ""
    row = example.rows[0]
    unchanged = all(key in row and same(value, row[key]) for key, value in expected.items())
    if unchanged and shows_a_drop:
        return ""
    # only an expand can both change rows and drop them
    wanted = "ExpandOperator" if shows_a_drop else "MapOperator"
    return (
        f"This example is a map's: its output is the fields {show(expected, 200)}, and a "
        f"FilterOperator sets no fields. {_write_instead(wanted)} If it is meant to be a filter, "
        "the example's output must be true or false."
    )


def _is_a_filters(example: Example, base: str) -> str:
    outcome = "kept" if example.output else "dropped"
    fitting = {
        "MapOperator": "the example's output must be an object of the fields expected",
        "ExpandOperator": "the example's output must be a list of the rows expected",
        "StreamOperator": "the example's input and output must be lists of rows",
    }
    return (
        f"This example is a filter's: its output is {show(example.output)}, which means that the "
        f"row is {outcome}, but the operator is {_with_article(base)}. "
        f"{_write_instead('FilterOperator')} If it is not meant to be a filter, "
        f"{fitting.get(base, '')}."
    )


def _has_other_rows(example: Example, limit: str) -> str:
    assert isinstance(example.output, list)
    owner = "a stream's" if example.base == "StreamOperator" else "an expand's"
    return (
        f"This example is {owner}: it makes {count(len(example.output), 'row')} of "
        f"{len(example.rows):,}, {show(example.output)}. {limit}. {_write_instead(example.base)}"
    )


def _write_instead(base: str) -> str:
    argument = "rows" if base == "StreamOperator" else "row"
    return f"Write {_with_article(base)} with {METHODS[base]}(self, {argument})."


def _with_article(base: str) -> str:
    return f"an {base}" if base == "ExpandOperator" else f"a {base}"
