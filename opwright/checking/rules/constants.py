"""One value in every row: what a stub gives, and so does a test that never comes true."""

import ast
from collections.abc import Iterator
from typing import Any

from opwright.checking.evidence import is_blank, leaves
from opwright.checking.facts import Facts, Finding, doubt, warning
from opwright.checking.matching import expected_rows
from opwright.code import syntax
from opwright.text import canonical, show

_ROWS_TO_CALL_CONSTANT, _MOST_NAMED = 3, 3
_A_CHOICE = r"\b(if|whether|or|else|otherwise)\b|如果|是否|否则|或"


def only_nulls(facts: Facts) -> Iterator[Finding]:
    if not _all_null(facts):
        return
    if facts.wording.gives(None) and all(_is_typed_in(facts, key) for key in facts.made):
        return
    given = [row for example in facts.examples for row in example.rows if row]
    confirmed = any(part.items() <= row.items() for part in given for row in facts.sample.rows)
    if not (confirmed and any(_differs_elsewhere(facts, key, None) for key in facts.made)):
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
    is_map, nothing_varies = facts.evidence.base == "MapOperator", len(constants) == len(facts.made)
    # beside real work, a chunk's index of 0 or a group's count of 1 is only what short samples give
    if not is_map and not nothing_varies:
        return
    for key, value in list(constants.items())[:_MOST_NAMED]:
        if _is_requested(facts, key, value):
            continue
        said = f"{show(key, 80)} has one constant value, {show(value, 80)}, in every row"
        suspect = _is_typed_in(facts, key) or (nothing_varies and _is_a_fallback(facts, value))
        if is_map and suspect and not _is_vouched_for(facts, key, value):
            yield doubt(
                f"{said}, and the request does not ask for that. Work it out from the row.",
                f"{said}, which shows nothing. Add an example where it differs or, if it never "
                "does, state the value in the request or give two examples of it.",
            )
        else:
            yield warning(f"{said} of the sample.")


def _is_requested(facts: Facts, key: str, value: Any) -> bool:
    """The request "minor or adult, by age" gives "adult" too, but not for every row."""
    is_settled = _fills_blanks(facts, key) or not _depends_on_the_row(facts)
    beside_real_work = _is_typed_in(facts, key) and not _ignores_the_row(facts)
    return facts.wording.gives(value) and (is_settled or beside_real_work)


def _is_vouched_for(facts: Facts, key: str, value: Any) -> bool:
    # with no request, a constant that someone typed is their own word for what they want
    if not facts.wording.text and (_is_typed_in(facts, key) or _fills_blanks(facts, key)):
        return True
    inputs = {
        canonical(example.input).casefold()
        for example in facts.examples
        if any(key in row for row in expected_rows(example))
    }
    # two examples of it will do, and so will one of a text that is nowhere in its input
    is_a_label = isinstance(value, str) and any(value.casefold() not in text for text in inputs)
    if is_a_label and not _depends_on_the_row(facts):
        return True
    return len(inputs) > 1 or _differs_elsewhere(facts, key, value)


def _differs_elsewhere(facts: Facts, key: str, value: Any) -> bool:
    """In an example, or for other texts. A blank for a text that it cannot read shows nothing."""
    evidence = facts.evidence
    others = [row.get(key) for run in evidence.examples for row in run.after]
    probed = [row.get(key) for run in evidence.other_texts.values() for row in run.after]
    return any(other != value for other in others + [v for v in probed if not is_blank(v)])


def _is_a_fallback(facts: Facts, value: Any) -> bool:
    """What code gives when it finds nothing, unlike the one year of many dates."""
    trivial = [None, 0, 1, "", *syntax.literals(facts.program.source)]
    return not facts.evidence.prompts and all(leaf in trivial for leaf in leaves(value))


def _is_typed_in(facts: Facts, key: str) -> bool:
    """Whether the code sets the field with no regard to the row."""
    pairs: list[tuple[ast.expr | None, ast.expr]] = []
    for node in ast.walk(facts.tree):
        if isinstance(node, ast.Dict):
            pairs += zip(node.keys, node.values, strict=True)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
            pairs.append((node.targets[0].slice, node.value))
    written = [value for name, value in pairs if getattr(name, "value", None) == key]
    if len(written) == 1 and isinstance(written[0], ast.Constant):
        return True
    return _ignores_the_row(facts) and _is_a_fallback(facts, facts.made[key][0])


def _fills_blanks(facts: Facts, key: str) -> bool:
    old = [row.get(key) for row in facts.sample.rows]
    return key in facts.reads.names and all(is_blank(v) or v in facts.made[key] for v in old)


def _depends_on_the_row(facts: Facts) -> bool:
    """Whether the request offers a choice, or names a field to work the value out from."""
    others = [key for key in facts.sample.keys if key not in facts.made]
    return facts.wording.says(_A_CHOICE) or any(map(facts.wording.spells_out, others))


def _ignores_the_row(facts: Facts) -> bool:
    return facts.reads.complete and not facts.reads.names


def _all_null(facts: Facts) -> bool:
    return bool(facts.made) and all(v is None for values in facts.made.values() for v in values)
