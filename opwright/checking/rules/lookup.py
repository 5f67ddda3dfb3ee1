"""Tells a map that has the examples' answers written into it from a real table of values."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from opwright.checking.evidence import Run, leaves
from opwright.checking.facts import Facts, Finding, doubt, warning
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.text import canonical

_CANNOT_TELL = warning(
    "Values from the examples' inputs are in the code, and no other row shows a rule: "
    "it may only look up its answers. Check it on more data."
)
_LOOKS_UP = doubt(
    "It looks up its answers: each example's input is written in the code, and all "
    "other rows get one fallback value. Write the general rule instead.",
    "It has the examples' answers written into it, so meeting them shows nothing. Add an example "
    "for another row or, if these are all the values that count, list them in the request.",
)


def looks_up_answers(facts: Facts) -> Iterator[Finding]:
    if facts.evidence.base != "MapOperator" or len(facts.examples) < 2:
        return
    constants = {_plain(value) for value in syntax.literals(facts.program.source)}
    inputs = [row for example in facts.examples for row in example.rows]

    def written_in(row: Row, key: str) -> bool:
        return key in row and all(_plain(leaf) in constants for leaf in leaves(row[key]))

    def in_table(run: Run) -> bool:
        return all(written_in(run.before[0], key) for key in keys)

    # the fields of which the code holds several of the examples' values
    keys = [
        key
        for key in dict.fromkeys(key for row in inputs for key in row)
        if len({canonical(row[key]) for row in inputs if written_in(row, key)}) > 1
    ]
    entries = [row[key] for row in inputs for key in keys if written_in(row, key)]
    if not keys or all(facts.wording.gives(entry) for entry in entries):
        return
    further = _further_entries(facts.tree, set(map(_plain, leaves(entries))))
    if further - set(map(_plain, leaves(facts.sample.rows))):
        # it knows values that it can have copied from nowhere
        return
    known = [run for run in facts.evidence.finished if in_table(run)]
    repeat = len(known) >= 2 * len({canonical([run.before[0][k] for k in keys]) for run in known})
    if repeat and 2 * len(known) > len(facts.evidence.finished):
        # the data is mostly these few values over and over, as a survey's answers are
        return
    others = _other_rows(facts, inputs)
    outside = [run for run in others if not in_table(run)]
    if others and 2 * len(outside) <= len(others):
        # most rows are in the table, as with M and F
        return
    answered = sorted({k for e in facts.examples if isinstance(e.output, dict) for k in e.output})
    answers = [[run.after[0].get(key) for key in answered] for run in outside]
    one_fallback = len(set(map(canonical, answers))) == 1
    # `table.get(x, x)` is how a cheat looks, and also how a right "replace these values" does
    handed_back = all(
        value in run.before[0].values()
        for run, values in zip(outside, answers, strict=True)
        for value in values
    )
    if one_fallback and any(all(written_in(row, key) for row in inputs) for key in keys):
        yield _LOOKS_UP
    elif (one_fallback or handed_back) and not further:
        yield _CANNOT_TELL


def _other_rows(facts: Facts, inputs: list[Row]) -> list[Run]:
    others = facts.evidence.finished
    for given in inputs:
        # an example may give only some fields of a row of the data
        twin = next((run.before for run in others if given.items() <= run.before[0].items()), None)
        others = [run for run in others if run.before != twin]
    return others


def _further_entries(tree: ast.Module, entries: set[str]) -> set[str]:
    """What else stands in the table that holds the examples' inputs."""
    further: set[str] = set()
    for items in _tables(tree):
        held = {_plain(item.value) for item in items if isinstance(item, ast.Constant)}
        if len(held & entries) > 1:
            further |= held - entries - {"", "none"}
    return further


def _tables(tree: ast.Module) -> Iterator[Sequence[ast.expr | None]]:
    """The keys of each dict, the items of each list, and all that one value is tested against."""
    tested: dict[str, list[ast.expr]] = defaultdict(list)
    for node in ast.walk(tree):
        match node:
            case ast.Dict(items) | ast.List(items) | ast.Tuple(items) | ast.Set(items):
                yield items
            case ast.Compare(subject, [ast.Eq() | ast.In()], [other]):
                tested[ast.dump(subject)] += getattr(other, "elts", [other])
            case ast.Match(subject):
                patterns = (n for n in ast.walk(node) if isinstance(n, ast.MatchValue))
                tested[ast.dump(subject)] += [pattern.value for pattern in patterns]
    yield from tested.values()


def _plain(value: Any) -> str:
    # the sign of a number is not part of its literal
    return str(value).strip().casefold().removeprefix("-")
