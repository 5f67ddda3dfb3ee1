"""Fields that the code reads and no row of the data has. `row.get` makes such a slip run clean."""

import ast
from collections.abc import Iterator

from opwright.checking.evidence import is_blank
from opwright.checking.facts import Facts, Finding, doubt, failure, warning
from opwright.checking.feedback import near_field, no_such_field
from opwright.code.fields import declared_key
from opwright.operators.contract import Row
from opwright.operators.paths import slots

_LACKS = "It reads a field that the data lacks."
_MOST_NAMED = 3


def absent_input_key(facts: Facts) -> Iterator[Finding]:
    if name := _wrong_input_key(facts):
        yield failure(no_such_field(name, facts.sample.keys), _LACKS)


def absent_fields(facts: Facts) -> Iterator[Finding]:
    absent, keys = _absent(facts), facts.sample.keys
    if not absent or _wrong_input_key(facts):
        return
    hints = {name: no_such_field(name, keys) for name in absent}
    unshown = [name for name in absent if not _in_examples(facts, name)]
    reads_nothing = not _reads_the_data(facts, absent) and (
        facts.reads.complete or _declared(facts) in absent
    )
    if reads_nothing and not _shown_to_be_optional(facts, absent):
        if slips := [name for name in unshown if near_field(name, keys)]:
            yield failure(hints[slips[0]], _LACKS)
        else:
            yield doubt(
                f"It reads nothing that is in the data. {hints[absent[0]]}",
                f"{_LACKS} Use the data's own names in the request and the examples. If the field "
                "is optional, give one example that has it and one that does not.",
            )
        return
    for name in absent[:_MOST_NAMED]:
        if name in unshown and not _may_be_meant(facts, name):
            yield doubt(
                f"{hints[name]} Read only fields that the data has or the request names.",
                f"{_LACKS} If other rows will have it, add an example that does.",
            )
        else:
            yield warning(hints[name])


def _absent(facts: Facts) -> list[str]:
    # a field that it reads and also fills with something is one that it gives a default to
    filled = {key for key, values in facts.made.items() if not all(map(is_blank, values))}
    # and one that it stores and does not give out is a note to itself
    known = {*facts.sample.keys, *filled, *(_stored_keys(facts.tree) - set(facts.made))}
    return [
        name
        for name in dict.fromkeys(filter(None, [_declared(facts), *facts.reads.names]))
        if name not in known and not any(_has(row, name) for row in facts.sample.rows)
    ]


def _wrong_input_key(facts: Facts) -> str:
    """An optional `input_key`, beside a field that is there, is no slip."""
    name, absent = _declared(facts), _absent(facts)
    wrong = name in absent and not _reads_the_data(facts, absent) and not _in_examples(facts, name)
    return name if wrong else ""


def _may_be_meant(facts: Facts, name: str) -> bool:
    """A request that says "email" means `Email Address`, where the data has that."""
    if not facts.wording.text:
        return True
    unread = [key for key in facts.sample.keys if key not in facts.reads.names]
    return facts.wording.spells_out(name) and not near_field(name, unread)


def _shown_to_be_optional(facts: Facts, absent: list[str]) -> bool:
    rows = [row for example in facts.examples for row in example.rows]
    return {any(_has(row, name) for name in absent) for row in rows} == {True, False}


def _declared(facts: Facts) -> str:
    return declared_key(facts.program.source, facts.program.options) or ""


def _reads_the_data(facts: Facts, absent: list[str]) -> bool:
    return any(name not in absent for name in facts.reads.names)


def _in_examples(facts: Facts, name: str) -> bool:
    return any(_has(row, name) for example in facts.examples for row in example.rows)


def _has(row: Row, name: str) -> bool:
    return name in row or bool(slots(row, name))


def _stored_keys(tree: ast.Module) -> set[object]:
    return {
        node.slice.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Subscript)
        and isinstance(node.ctx, ast.Store)
        and isinstance(node.slice, ast.Constant)
    }
