"""Fields that the code reads and no row of the data has. `row.get` makes such a slip run clean."""

import ast
from collections.abc import Iterator

from opwright.checking.evidence import is_blank
from opwright.checking.facts import Facts, Finding, doubt, failure, warning
from opwright.checking.feedback import near_field, no_such_field
from opwright.code.fields import declared_key
from opwright.operators.contract import Row
from opwright.operators.paths import values_at

_LACKS = "It reads a field that the data lacks."
_MOST_NAMED = 3


def absent_fields(facts: Facts) -> Iterator[Finding]:
    keys, read = facts.sample.keys, facts.reads.names
    input_key = declared_key(facts.program.source, facts.program.options) or ""
    absent = _absent(facts, [input_key, *read])
    knows_its_input = facts.reads.complete or input_key in absent
    reads_nothing = knows_its_input and all(name in absent for name in read)
    inputs = [row for example in facts.examples for row in example.rows]
    is_optional = {any(_has(row, name) for name in absent) for row in inputs} == {True, False}
    unread = [key for key in keys if key not in read]
    for name in absent[:_MOST_NAMED]:
        hint, shown = no_such_field(name, keys), any(_has(row, name) for row in inputs)
        # a request that says "email" means `Email Address`, where the data has that
        named = facts.wording.spells_out(name) and not near_field(name, unread)
        if reads_nothing and not shown and (name == input_key or near_field(name, keys)):
            yield failure(hint, _LACKS)
        elif reads_nothing and facts.sample.stands_in and not facts.examples:
            yield doubt(
                f"It reads nothing that is in the data. {hint}",
                "No data was given, and the built-in rows lack the field that it reads. Give rows "
                "that have it, with --data or --examples.",
            )
        elif reads_nothing and not is_optional:
            yield doubt(
                f"It reads nothing that is in the data. {hint}",
                f"{_LACKS} Use the data's own names in the request and the examples. If the field "
                "is optional, give one example that has it and one that does not.",
            )
        elif shown or named or not facts.wording.text:
            yield warning(hint)
        else:
            yield doubt(
                f"{hint} Read only fields that the data has or the request names.",
                f"{_LACKS} If other rows will have it, add an example that does.",
            )


def _absent(facts: Facts, names: list[str]) -> list[str]:
    # a field that it reads and also fills with something is one that it gives a default to
    filled = {key for key, values in facts.made.items() if not all(map(is_blank, values))}
    # and one that it stores and does not give out is a note to itself
    stored = {
        getattr(node.slice, "value", None)
        for node in ast.walk(facts.tree)
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    }
    known = {*facts.sample.keys, *filled, *(stored - set(facts.made))}
    unknown = [name for name in dict.fromkeys(names) if name and name not in known]
    return [name for name in unknown if not any(_has(row, name) for row in facts.sample.rows)]


def _has(row: Row, name: str) -> bool:
    return name in row or bool(values_at(row, name))
