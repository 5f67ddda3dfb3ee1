"""Fields that go in and do not come out."""

import re
from collections.abc import Iterator
from itertools import combinations

from opwright.checking.evidence import Run, is_blank, leaves
from opwright.checking.facts import Facts, Finding, doubt, failure, warning
from opwright.checking.probes import EXTRA_FIELD
from opwright.code import syntax
from opwright.text import canonical, show

_OTHER_FIELDS = (
    r"\b((other|remaining|original|existing)( \w+)?|(all|every)( its| the)?) (field|column|key|att)"
    r"|\bthe rest(?! of (the|each) (?!row|record|field|column))|everything else"
    r"|(其.|所有|原有)的?(字段|列)"
)
_KEEPING = (
    r"\b(keep|kept|retain|preserv|carr[yi]|cop[yi]|repeat|includ|stay|unchanged|untouched|intact"
    r"|leav|with (all|its|(the )?(other|rest|remaining|original)))|保留|保持|不变"
)
_NEGATIVE = r"\b(no|not|never|without|out)\b|n['’]t\b|\b(drop|remov|discard|los[ei])|不(?!变)|删除"
_PICKING = r"\b(only|just)\b|\b(drop|remove|delete)( \w+){0,3} (fields|columns|rest)\b|只|仅"


def lost_fields(facts: Facts) -> Iterator[Finding]:
    evidence, wording = facts.evidence, facts.wording
    if _lost(facts, evidence.examples):
        # it met its examples, so they are what says that the other fields go
        return
    lost, is_stream = _lost(facts, evidence.finished), evidence.base == "StreamOperator"
    # a stream may drop the one row that was given the extra field
    loses_any_other = not is_stream and EXTRA_FIELD in _lost(facts, evidence.probes)
    remedy = 'Build each new row from the whole input row, as in {**row, "name": value}.'
    if evidence.base == "MapOperator":
        remedy = "Return only the fields to add or replace, and delete nothing else from row."
    if keeps_other_fields(wording.text):
        # code that loops over the fields may be using up those that are lost
        if loses_any_other or (lost and (facts.reads.complete or is_stream)):
            which = show(lost, 200) if lost else "any field that its code does not name"
            yield failure(
                f"The request says to keep the other fields, but it loses {which}. {remedy}",
                "It loses fields that the request says to keep, so do not use it.",
            )
    elif not wording.text:
        if loses_any_other:
            yield warning("An extra field in the input is lost: only those that it names come out.")
    elif not is_stream:
        if _says_what_stays(facts):
            lost = [key for key in lost if _is_asked_for(facts, key)]
        if lost:
            yield doubt(
                f"It loses {show(lost, 200)}, and the request does not say that they should go. "
                f"{remedy}",
                "It loses fields that nothing says should go. If that is meant, name the fields to "
                "keep in the request, or add an example whose input has the others.",
            )


def keeps_other_fields(request: str) -> bool:
    """Whether a clause says "keep the other fields" or, with two negatives, "don't lose" them."""
    for clause in re.split(r"[,.;(，。；]|\b(?:and|but)\b", " ".join(request.lower().split())):
        negatives = len(re.findall(_NEGATIVE, clause))
        keeps = negatives == 2 or (negatives == 0 and re.search(_KEEPING, clause))
        if keeps and re.search(_OTHER_FIELDS, clause):
            return True
    return False


def _lost(facts: Facts, runs: list[Run]) -> list[str]:
    """Not those that are used up or asked to go, nor values that come out under another name."""
    lost: dict[str, None] = {}
    for run in filter(lambda run: run.after, runs):
        keys = {key for row in run.after for key in row}
        gone = [(k, v) for row in run.before for k, v in row.items() if k not in keys]
        values = set(map(canonical, leaves(run.after))) if gone else set()
        for key, value in gone:
            # an unpivot makes a value of the field's name
            moved = canonical(key) in values or values >= set(map(canonical, leaves(value)))
            if not moved and not is_blank(value):
                lost[key] = None
    if facts.evidence.base == "MapOperator":
        return [key for key in lost if not facts.wording.names(key)]
    used = [*facts.reads.names, *leaves(facts.program.options)]
    used += syntax.literals(facts.program.source)
    return [key for key in lost if key not in used]


def _is_asked_for(facts: Facts, key: str) -> bool:
    """Where the request lists the new rows' fields, naming one in passing does not ask for it."""
    wording, out = facts.wording, _named_fields_out(facts)
    if not wording.spells_out(key):
        return False
    if not any(wording.lists(one, other) for one, other in combinations(out, 2)):
        return True
    return wording.says(_KEEPING) or any(wording.lists(key, other) for other in out)


def _named_fields_out(facts: Facts) -> set[str]:
    out = {key for run in facts.evidence.finished for row in run.after for key in row}
    return set(filter(facts.wording.names, out))


def _says_what_stays(facts: Facts) -> bool:
    """With a word like "only", or by naming two or more of the fields that come out."""
    out = {key for run in facts.evidence.finished for row in run.after for key in row}
    named = _named_fields_out(facts)
    kept = out.intersection(facts.sample.keys)
    # "split text into words" names text as what to split, which is not a list of what to keep
    splits_another = any(name not in out for name in facts.reads.names)
    lists_them = len(kept) > 1 or len(named - kept) > 1 or (bool(kept) and splits_another)
    return facts.wording.says(_PICKING) or (kept <= named and lists_them)
