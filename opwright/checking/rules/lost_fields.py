"""Fields that go in and do not come out."""

from collections.abc import Iterator

from opwright.checking.evidence import Run, is_blank, leaves
from opwright.checking.facts import Facts, Finding, doubt, failure, warning
from opwright.checking.probes import EXTRA_FIELD
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.text import canonical, show

_HOW_TO_KEEP = {
    "MapOperator": "Return only the fields to add or replace, and delete nothing else from row.",
    "ExpandOperator": 'Build each new row from the whole input row, as in {**row, "name": value}.',
    "StreamOperator": 'Build each new row from a whole input row, as in {**row, "name": value}.',
}


def lost_fields(facts: Facts) -> Iterator[Finding]:
    base, wording = facts.evidence.base, facts.wording
    if base == "FilterOperator" or _others(facts, _lost(facts.evidence.examples)):
        # it met its examples, so they are what says that the other fields go
        return
    others = _others(facts, _lost(facts.evidence.finished))
    # a stream may drop the one row that was given the extra field
    loses_any_other = base != "StreamOperator" and EXTRA_FIELD in _lost(facts.evidence.probes)
    if wording.keeps_other_fields:
        if loses_any_other or (others and _uses_only_known_fields(facts)):
            which = show(others, 200) if others else "any field that its code does not name"
            yield failure(
                f"The request says to keep the other fields, but it loses {which}. "
                f"{_HOW_TO_KEEP[base]}",
                "It loses fields that the request says to keep, so do not use it.",
            )
        return
    if base == "StreamOperator":
        # totals and other new rows leave most fields behind, as they should
        return
    if _says_what_stays(facts):
        others = [key for key in others if wording.spells_out(key)]
    if others and wording.text:
        yield doubt(
            f"It loses {show(others, 200)}, and the request does not say that they should go. "
            f"{_HOW_TO_KEEP[base]}",
            "It loses fields that nothing says should go. If that is meant, name the fields to "
            "keep in the request, or add an example whose input has the others.",
        )
    elif loses_any_other and not wording.text:
        yield warning(
            "An extra field in the input is lost: only the fields that it names come out."
        )


def _lost(runs: list[Run]) -> list[str]:
    """A value that comes out under another name, or deeper down, is not lost."""
    lost: dict[str, None] = {}
    for run in runs:
        if not run.after:
            continue
        keys = {key for row in run.after for key in row}
        gone = [(k, v) for row in run.before for k, v in row.items() if k not in keys]
        values = set(map(canonical, leaves(run.after))) if gone else set()
        for key, value in gone:
            # an unpivot makes a value of the field's name
            moved = canonical(key) in values or values >= set(map(canonical, leaves(value)))
            if not moved and not is_blank(value):
                lost[key] = None
    return list(lost)


def _others(facts: Facts, lost: list[str]) -> list[str]:
    """Those of the lost fields that are neither used up to make rows nor asked to go."""
    wording = facts.wording
    used = {*facts.reads.names, *wording.arguments, *syntax.literals(facts.program.source)}
    if facts.evidence.base == "MapOperator":
        # a map leaves what it reads in place, unless it is told otherwise
        used = {key for key in lost if key in used and wording.names(key)}
    if wording.removes_something or not facts.reads.complete:
        used.update(key for key in lost if wording.spells_out(key))
    return [key for key in lost if key not in used]


def _uses_only_known_fields(facts: Facts) -> bool:
    """False where a lost field may be one that it loops over and uses up."""
    return facts.reads.complete or facts.evidence.base == "StreamOperator"


def _says_what_stays(facts: Facts) -> bool:
    wording, runs = facts.wording, facts.evidence.finished
    if wording.limits_fields:
        return True
    before = _keys([row for run in runs for row in run.before])
    after = _keys([row for run in runs for row in run.after])
    kept, new = after & before, after - before
    if not all(map(wording.names, kept)):
        return False
    # "split text into words" names text as what to split, which is not a list of what to keep
    splits_another = any(name in before - after for name in facts.reads.names)
    if len(kept) > 1 or (kept and splits_another):
        return True
    return len(new) > 1 and all(map(wording.names, new))


def _keys(rows: list[Row]) -> set[str]:
    return {key for row in rows for key in row}
