"""A map that replaces values of the data which nobody asked it to."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from opwright.checking.evidence import is_blank
from opwright.checking.facts import Facts, Finding, doubt, warning
from opwright.checking.matching import expected_rows, same
from opwright.text import canonical, show

_EVERY_FIELD = (
    r"\b(every|all|each|any)(?! (the )?(other|remaining))( \w+){0,3} "
    r"(field|column|value|string|cell)s?\b|\bevery(where|thing(?! else))"
    r"|\b(text|string|numeric|date) (fields|columns)\b|(所有|全部|每个).{0,6}(字段|列)"
)
_ADDS, _REPLACES = r"^add\b|新增|添加", r"\b(replac|overwrit|convert)|替换|转"
_SHARED_CHARACTERS, _COMPARED_CHARACTERS, _WORDS_OF_PROSE = 3, 200, 3


def overwrites(facts: Facts) -> Iterator[Finding]:
    if facts.evidence.base != "MapOperator":
        return
    unasked = [key for key in facts.made if _replaced(facts, key) and not _is_asked_for(facts, key)]
    if unasked and not facts.wording.text:
        yield warning(f"Existing values are overwritten in {show(unasked, 200)}.")
    elif unasked:
        old, new = _replaced(facts, unasked[0])[0]
        yield doubt(
            f"It overwrites {show(unasked, 200)}, which the request does not ask for: "
            f"{show(old, 80)} became {show(new, 80)}. Change only the fields that the request says "
            "to change, and put a new result in a new field.",
            f"It overwrites {show(unasked, 200)}, and nothing says that it should. If that is "
            "meant, say so in the request, or add an example that shows the change.",
        )


def _is_asked_for(facts: Facts, key: str) -> bool:
    wording, pairs = facts.wording, _replaced(facts, key)
    for example in facts.examples:
        for row, expected in zip(example.rows, expected_rows(example), strict=False):
            changed = [k for k, v in expected.items() if k not in row or not same(v, row[k])]
            # an example of a row that needs no change still says which fields it is about
            if key in (changed or expected):
                return True
    inner = [f.path for f in facts.sample.fields if f.path.startswith((f"{key}.", f"{key}[]"))]
    if any(map(wording.names, [key, *inner])) or wording.says(_EVERY_FIELD):
        # "count the words in text" names the field, but not as the place for the count
        counted = {old for old, new in pairs if _is_prose(old) and isinstance(new, int | float)}
        return 3 * len(counted) < len(pairs) or wording.says(_REPLACES)
    reworked = sum(_resembles(*pair) for pair in pairs)
    return 2 * reworked >= len(pairs) and _leaves_the_field_open(facts, key)


def _leaves_the_field_open(facts: Facts, key: str) -> bool:
    """As "remove the HTML" does: it asks for an edit, and the operator has to choose where."""
    wording = facts.wording
    if not wording.text or wording.says(_ADDS):
        return False
    if facts.reads.complete and key not in facts.reads.names:
        return False
    if any(made not in facts.sample.keys or wording.names(made) for made in facts.made):
        return False
    # "strip HTML tags" does not mean a field `tags`, whose text the edit would leave as it is
    probes = facts.evidence.other_texts.items()
    return not any(run.changed for source, run in probes if wording.spells_out(source))


def _replaced(facts: Facts, key: str) -> list[tuple[Any, Any]]:
    """Before and after, in each row of the sample that lost a value of this field."""
    rows = [(run.before[0], run.after[0]) for run in facts.evidence.finished]
    pairs = [(old.get(key), new[key]) for old, new in rows if key in new]
    return [pair for pair in pairs if not _survives(*pair)]


def _survives(old: Any, new: Any) -> bool:
    """Filling a blank, and adding to an object or a list, replace nothing."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_survives(value, new.get(key)) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(new) >= len(old) and all(map(_survives, old, new))
    return is_blank(old) or canonical(old) == canonical(new)


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and sum(map(str.isalpha, value.split())) >= _WORDS_OF_PROSE


def _resembles(old: Any, new: Any) -> bool:
    if is_blank(new) or (type(old) in (int, float) and type(new) in (int, float)):
        return True
    one, other = (
        "".join(filter(str.isalnum, str(value).casefold()))[:_COMPARED_CHARACTERS]
        for value in (old, new)
    )
    shared = SequenceMatcher(None, one, other, autojunk=False).find_longest_match().size
    return shared >= min(_SHARED_CHARACTERS, len(one), len(other))
