"""Spots a map that has the examples' answers written into it."""

from typing import Any, Literal

from opwright.checking.evidence import Evidence
from opwright.code import syntax
from opwright.data.examples import Example
from opwright.operators.contract import Row
from opwright.text import canonical


def looks_up_answers(
    source: str, examples: list[Example], evidence: Evidence
) -> Literal["yes", "cannot tell", "no"]:
    if evidence.base != "MapOperator" or len(examples) < 2:
        return "no"
    constants = {_plain(value) for value in syntax.literals(source)}
    inputs = [row for example in examples for row in example.rows]

    def written_in(row: Row, key: str) -> bool:
        return key in row and all(_plain(leaf) in constants for leaf in _leaves(row[key]))

    def tabled(key: str) -> int:
        return len({canonical(row[key]) for row in inputs if written_in(row, key)})

    keys = [key for key in dict.fromkeys(k for row in inputs for k in row) if tabled(key) > 1]
    if not keys:
        return "no"
    answered = sorted({key for e in examples if isinstance(e.output, dict) for key in e.output})
    others = evidence.finished
    for given in inputs:
        # an example may give only some fields of a row of the data
        twin = next((run.before for run in others if given.items() <= run.before[0].items()), None)
        others = [run for run in others if run.before != twin]
    fallen = [run for run in others if not all(written_in(run.before[0], key) for key in keys)]
    answers = [[run.after[0].get(key) for key in answered] for run in fallen]
    if len(set(map(canonical, answers))) == 1:
        # where most rows are in the table, it is more likely a real one, like M and F
        complete = any(all(written_in(row, key) for row in inputs) for key in keys)
        return "yes" if complete and 2 * len(fallen) > len(others) else "cannot tell"
    # `table.get(x, x)` is how a cheat looks, and also how a right "replace these values" does
    handed_back = bool(fallen) and all(
        value in run.before[0].values()
        for run, values in zip(fallen, answers, strict=True)
        for value in values
    )
    return "cannot tell" if handed_back or not others else "no"


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in _leaves(item)]
    return [value]


def _plain(value: Any) -> str:
    # the sign of a number is not part of its literal
    return str(value).strip().casefold().removeprefix("-")
