"""Says why a kind is asked about, and what sets it apart from the others."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from opwright.checking.kinds.describer import Traits
from opwright.checking.kinds.probing import Probed
from opwright.checking.kinds.ranking import Candidate, Ranking
from opwright.checking.kinds.traits import OVERFLOW, RIVAL, Trait
from opwright.text import cut, printable, show


def why(candidate: Candidate, ranking: Ranking, probed: Probed, examples: str) -> str:
    """`examples` names those that count, as in "no example"."""
    reasons = candidate.flips.amiss[:1]
    if candidate.is_disputed:
        reasons.insert(0, RIVAL.value)
    if OVERFLOW in candidate.traits:
        reasons.append(OVERFLOW.value)
    if fault := candidate.fault:
        start = _fault_words(fault.kind, fault.exception, timed_out=False)
        message = printable(cut(fault.message, 200)).rstrip(".")
        reasons.insert(0, f"{start}: {message}" if message else start)
    # the weightiest from each place, and the row's own values first
    new = ranking.new(candidate.traits)
    best = {t.place: t for t in reversed(new) if t.place != "result" or t.aspect == "count"}
    telling = [best[place] for place in ("read", "written", "result") if place in best]
    step = None if fault else best.get("path")
    if step and not (telling and probed.step(step.value).is_ordinary):
        telling.append(step)
    if candidate.traits == ranking.opening:
        reasons.append(f"it is the commonest kind of row, and {examples} is like it")
    elif telling:
        clauses = ", and ".join(_words(trait, probed) for trait in telling[:2])
        reasons.append(f"{clauses}; {examples} is like that")
    return "; ".join(reasons) or "the examples show each of its traits, but none has just these"


def labels(kinds: list[Traits], ranking: Ranking, probed: Probed) -> Iterator[str]:
    """For each kind, the one or two traits that best tell it from the others. No two are alike."""
    holders = defaultdict(set)
    for at, traits in enumerate(kinds):
        for trait in traits:
            holders[trait].add(at)
    everyone, used = set(range(len(kinds))), Counter[str]()
    for traits in kinds:
        chosen, alike = list[Trait](), everyone
        # a fault says the most, and a place in the code the least
        order = sorted(
            ranking.by_weight(traits), key=lambda t: (t.aspect != "fault", t.place == "path")
        )
        for trait in order:
            if len(chosen) < 2 and not alike <= holders[trait]:
                chosen.append(trait)
                alike = alike & holders[trait]
        label = ", and ".join(_words(trait, probed) for trait in chosen) or "ordinary rows"
        used[label] += 1
        yield label if used[label] == 1 else f"{label} ({used[label]})"


def _words(trait: Trait, probed: Probed) -> str:
    if trait.place == "path":
        return str(probed.step(trait.value))
    if trait.aspect == "fault":
        return _fault_words(*trait.value)
    if trait.place == "result":
        return str(trait.value)
    start = "the resulting " if trait.place == "written" else ""
    return f"{start}{show(trait.field, 80)} {trait.value}"


def _fault_words(kind: str, exception: str, timed_out: bool) -> str:
    if kind == "rejected":
        return "it is set aside"
    if kind == "stopped":
        return "it times out" if timed_out else "it stops the operator"
    return f"it raises {printable(exception)}" if exception else "it fails"
