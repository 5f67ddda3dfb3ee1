"""Whether an example has a shape that the operator's base can meet, and mean it."""

from opwright.checking.matching import same
from opwright.data.examples import Example
from opwright.operators.contract import METHODS
from opwright.text import show

# for each base: its name, whose an example of its shape is, and that shape
_SHAPES = {
    "MapOperator": ("a MapOperator", "a map's", "an object of the fields expected"),
    "FilterOperator": ("a FilterOperator", "a filter's", "true or false"),
    "ExpandOperator": ("an ExpandOperator", "an expand's", "a list of the rows expected"),
    "StreamOperator": ("a StreamOperator", "a stream's", "a list of rows, like its input"),
}


def misfit(example: Example, examples: list[Example], base: str) -> str:
    """Why the example is another base's; empty where it fits."""
    if _fits(example, examples, base):
        return ""
    wanted = example.base
    if wanted == "MapOperator" and _shows_a_drop(examples):
        # only an expand can both change rows and drop them
        wanted = "ExpandOperator"
    name, _, shape = _SHAPES[base]
    argument = "rows" if wanted == "StreamOperator" else "row"
    return (
        f"This example is {_SHAPES[example.base][1]}: its output is {show(example.output)}, but "
        f"the operator is {name}. Write {_SHAPES[wanted][0]} with {METHODS[wanted]}(self, "
        f"{argument}). If it is meant to be {name}, the example's output must be {shape}."
    )


def _fits(example: Example, examples: list[Example], base: str) -> bool:
    output, rows = example.output, example.rows
    if base == "MapOperator":
        # a list of as many rows is how an example says "and no other fields"
        return len(output) == len(rows) if isinstance(output, list) else isinstance(output, dict)
    if base != "FilterOperator":
        # an expand or a stream can give any rows. Among other examples, false is a way to say none
        return not all(isinstance(other.output, bool) for other in examples)
    if isinstance(output, dict):
        unchanged = all(key in rows[0] and same(v, rows[0][key]) for key, v in output.items())
        return unchanged and _shows_a_drop(examples)
    return isinstance(output, bool) or len(output) <= len(rows)


def _shows_a_drop(examples: list[Example]) -> bool:
    return any(example.output in (False, []) for example in examples)
