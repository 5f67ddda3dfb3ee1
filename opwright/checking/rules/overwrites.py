"""A map that replaces values of the data which nobody asked it to."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from opwright.checking.evidence import is_blank, leaves
from opwright.checking.facts import Facts, Finding, doubt, warning
from opwright.checking.matching import expected_rows, same
from opwright.text import canonical, show

_SHARED_CHARACTERS, _COMPARED_CHARACTERS = 3, 200
_WORDS_OF_PROSE = 3


def overwrites(facts: Facts) -> Iterator[Finding]:
    if facts.evidence.base != "MapOperator":
        return
    replaced = {
        key: changes
        for key in facts.made
        if (changes := [pair for pair in _values(facts, key) if not _survives(*pair)])
    }
    unasked = [key for key in replaced if not _is_asked_for(facts, key)]
    if not unasked:
        return
    if not facts.wording.text:
        yield warning(f"Existing values are overwritten in {show(unasked, 200)}.")
        return
    old, new = replaced[unasked[0]][0]
    yield doubt(
        f"It overwrites {show(unasked, 200)}, which the request does not ask for: "
        f"{show(old, 80)} became {show(new, 80)}. Change only the fields that the request says "
        "to change, and put a new result in a new field.",
        f"It overwrites {show(unasked, 200)}, and nothing says that it should. If that is meant, "
        "say so in the request, or add an example that shows the change.",
    )


def _is_asked_for(facts: Facts, key: str) -> bool:
    wording = facts.wording
    if _an_example_changes(facts, key):
        return True
    if _is_named(facts, key):
        # "count the words in text" names the field, but not as the place for the count
        return wording.replaces or not _trades_prose_for_a_number(facts, key)
    may_read_it = key in facts.reads.names or not facts.reads.complete
    if not wording.text or not may_read_it:
        return False
    return wording.covers_every_field or (_leaves_the_field_open(facts) and _edits(facts, key))


def _an_example_changes(facts: Facts, key: str) -> bool:
    for example in facts.examples:
        for row, expected in zip(example.rows, expected_rows(example), strict=False):
            changed = [k for k, v in expected.items() if k not in row or not same(v, row[k])]
            # an example of a row that needs no change still says which fields it is about
            if key in (changed or expected):
                return True
    return False


def _is_named(facts: Facts, key: str) -> bool:
    inner = [f.path for f in facts.sample.fields if f.path.startswith((f"{key}.", f"{key}[]"))]
    return any(map(facts.wording.names, [key, *inner]))


def _leaves_the_field_open(facts: Facts) -> bool:
    """As "remove the HTML" does: it asks for an edit, and the operator has to choose where."""
    wording, keys = facts.wording, facts.sample.keys
    if wording.adds_a_field or any(key not in keys for key in facts.made):
        return False
    return not any(map(wording.spells_out, keys)) and not any(map(wording.names, facts.made))


def _edits(facts: Facts, key: str) -> bool:
    """Whether most of the new values are the old ones, reworked."""
    pairs = _values(facts, key)
    return 2 * sum(_resembles(*pair) for pair in pairs) >= len(pairs)


def _trades_prose_for_a_number(facts: Facts, key: str) -> bool:
    pairs = _values(facts, key)
    prose = [
        old for old, _ in pairs if isinstance(old, str) and len(old.split()) >= _WORDS_OF_PROSE
    ]
    numbers = all(isinstance(new, int | float) for _, new in pairs)
    return numbers and 3 * len(set(prose)) >= len(pairs) and not _edits(facts, key)


def _values(facts: Facts, key: str) -> list[tuple[Any, Any]]:
    """Before and after, in each row of the sample that had a value to lose."""
    rows = [(run.before[0], run.after[0]) for run in facts.evidence.finished]
    return [(old[key], new[key]) for old, new in rows if key in new and not is_blank(old.get(key))]


def _survives(old: Any, new: Any) -> bool:
    """Adding to an object or to a list replaces nothing."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(is_blank(v) or (k in new and _survives(v, new[k])) for k, v in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(new) >= len(old) and all(map(_survives, old, new))
    return canonical(old) == canonical(new)


def _resembles(old: Any, new: Any) -> bool:
    if is_blank(new) or (type(old) in (int, float) and type(new) in (int, float)):
        return True
    one, other = _letters(old), _letters(new)
    shared = SequenceMatcher(None, one, other, autojunk=False).find_longest_match().size
    return shared >= min(_SHARED_CHARACTERS, len(one), len(other))


def _letters(value: Any) -> str:
    text = "".join(map(str, leaves(value))).casefold()
    return "".join(filter(str.isalnum, text))[:_COMPARED_CHARACTERS]
