"""One value in every row: what a stub gives, and so does a test that never comes true."""

import ast
from collections.abc import Iterator
from typing import Any

from opwright.checking.evidence import is_blank, leaves
from opwright.checking.facts import Facts, Finding, doubt, warning
from opwright.checking.matching import expected_rows
from opwright.checking.rules.chance import uses_the_clock
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.text import canonical, show

_ROWS_TO_CALL_CONSTANT = 3
_MOST_NAMED = 3


def only_nulls(facts: Facts) -> Iterator[Finding]:
    if not _all_null(facts):
        return
    if all(_is_fixed(facts, key) and _request_fixes(facts, None) for key in facts.made):
        return
    if any(_an_example_differs(facts, key, None) for key in facts.made) and _has_example_row(facts):
        return
    yield doubt(
        f"All that it produced is null: {show(list(facts.made), 200)} in every row.",
        "It gave null for every row of the sample, which shows nothing. Add one of the data's "
        "rows as an example, and one that gives a value.",
    )


def constant_values(facts: Facts) -> Iterator[Finding]:
    rows = sum(len(run.after) for run in facts.evidence.finished)
    if rows < _ROWS_TO_CALL_CONSTANT or _all_null(facts):
        return
    constants = {
        key: values[0]
        for key, values in facts.made.items()
        if len(values) == rows and len(set(map(canonical, values))) == 1
    }
    others_vary = len(constants) < len(facts.made)
    # beside real work, a chunk's index of 0 or a group's count of 1 is only what short samples give
    if others_vary and facts.evidence.base != "MapOperator":
        return
    unexplained = {k: v for k, v in constants.items() if not _is_explained(facts, k, v)}
    for key, value in list(unexplained.items())[:_MOST_NAMED]:
        said = f"{show(key, 80)} has one constant value, {show(value, 80)}, in every row"
        if _is_plausible(facts, key, value, others_vary):
            yield warning(f"{said} of the sample.")
        else:
            yield doubt(
                f"{said}, and the request does not ask for that. Work it out from the row.",
                f"{said}, which shows nothing. Add an example where it differs or, if it never "
                "does, state the value in the request or give two examples of it.",
            )


def _is_explained(facts: Facts, key: str, value: Any) -> bool:
    """Whether one value is just what the request, the examples or the rows call for."""
    if facts.wording.wants_the_clock and uses_the_clock(facts) and not _in_the_code(facts, value):
        return True
    if _is_fixed(facts, key):
        several_agree = len(_inputs_expecting(facts, key)) > 1
        return _request_fixes(facts, value) or (
            several_agree and _an_example_fixes(facts, key, value)
        )
    read = [_values_read(facts, run.before[0]) for run in facts.evidence.finished if run.before]
    if facts.evidence.base != "StreamOperator" and len(set(map(canonical, read))) == 1:
        return True
    # the one year of many dates, or the one domain of many addresses
    text = str(value).casefold()
    in_each_row = all(text in " ".join(map(str, values)).casefold() for values in read)
    return len(text) > 1 and in_each_row and not _in_the_code(facts, value)


def _is_plausible(facts: Facts, key: str, value: Any, others_vary: bool) -> bool:
    """Whether something shows that the code is more than a stub, or that a stub is intended."""
    if _an_example_differs(facts, key, value):
        return True
    if _is_fixed(facts, key):
        # with no request, a constant that someone typed is their own word for what they want
        if not facts.wording.text:
            return True
        return len(_inputs_expecting(facts, key)) > 1 or _an_example_fixes(facts, key, value)
    if _longer_text_differs(facts, key, value):
        return True
    answers = [canonical(answers) for answers in facts.evidence.answers.values()]
    model_always_agreed = len(set(answers)) == 1
    return others_vary or model_always_agreed or facts.evidence.base == "StreamOperator"


def _is_fixed(facts: Facts, key: str) -> bool:
    """Whether the code sets the field whatever the row holds, or gives it a default."""
    if _ignores_the_row(facts) and not facts.evidence.prompts:
        return True
    if key in facts.reads.names:
        old = [row.get(key) for run in facts.evidence.finished for row in run.before]
        if all(is_blank(value) or value == facts.made[key][0] for value in old):
            return True
    written = _expressions_written(facts.tree, key)
    return len(written) == 1 and _is_constant(written[0])


def _request_fixes(facts: Facts, value: Any) -> bool:
    return facts.wording.gives(value) and not _is_a_stub(facts)


def _an_example_fixes(facts: Facts, key: str, value: Any) -> bool:
    """A text that is nowhere in an example's input was not worked out from it."""
    inputs = _inputs_expecting(facts, key)
    if not inputs or not isinstance(value, str) or _is_a_stub(facts):
        return False
    return not any(value.casefold() in given.casefold() for given in inputs)


def _is_a_stub(facts: Facts) -> bool:
    """The request "band from age: minor or adult" gives "adult" too, but it depends on the row."""
    others = [key for key in facts.sample.keys if key not in facts.made]
    depends = facts.wording.has_a_condition or any(map(facts.wording.spells_out, others))
    return depends and _ignores_the_row(facts)


def _inputs_expecting(facts: Facts, key: str) -> set[str]:
    """The inputs of the examples that give the field a value, as plain text."""
    return {
        " ".join(map(str, leaves(example.input)))
        for example in facts.examples
        if any(key in row for row in expected_rows(example))
    }


def _an_example_differs(facts: Facts, key: str, value: Any) -> bool:
    rows = [row for run in facts.evidence.examples for row in run.after]
    return any(canonical(row.get(key)) != canonical(value) for row in rows)


def _longer_text_differs(facts: Facts, key: str, value: Any) -> bool:
    """As a count of words does, where the sample's texts happen to be equally long."""
    run = facts.evidence.lengthened
    others = [row.get(key) for row in run.after] if run else []
    return any(not is_blank(other) and other != value for other in others)


def _has_example_row(facts: Facts) -> bool:
    """Whether the user has said what one of the sample's own rows gives."""
    given = [row for example in facts.examples for row in example.rows if row]
    return any(part.items() <= row.items() for part in given for row in facts.sample.rows)


def _all_null(facts: Facts) -> bool:
    return bool(facts.made) and all(v is None for values in facts.made.values() for v in values)


def _ignores_the_row(facts: Facts) -> bool:
    return facts.reads.complete and not facts.reads.names


def _values_read(facts: Facts, row: Row) -> list[Any]:
    if facts.reads.complete and all(name in facts.sample.keys for name in facts.reads.names):
        return leaves([row.get(name) for name in facts.reads.names])
    return leaves(row)


def _in_the_code(facts: Facts, value: Any) -> bool:
    return value in syntax.literals(facts.program.source)


def _expressions_written(tree: ast.Module, key: str) -> list[ast.expr]:
    """What `{key: ...}` and `row[key] = ...` give."""
    pairs: list[tuple[ast.expr | None, ast.expr]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Dict):
            pairs += zip(node.keys, node.values, strict=True)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
            pairs.append((node.targets[0].slice, node.value))
    return [value for name, value in pairs if isinstance(name, ast.Constant) and name.value == key]


def _is_constant(node: ast.expr) -> bool:
    """A literal, a module's CONSTANT or an argument of the constructor."""
    if isinstance(node, ast.Name):
        return node.id.isupper()
    if isinstance(node, ast.Attribute):
        return isinstance(node.value, ast.Name) and node.value.id == "self"
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))
