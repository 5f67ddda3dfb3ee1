"""Says why a kind is asked about, and what sets it apart from the others."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from opwright.checking.kinds.probing import Probed
from opwright.checking.kinds.ranking import Candidate, Ranking
from opwright.checking.kinds.traits import OVERFLOW, RIVAL, Trait, Traits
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
    return "; ".join(reasons) or _beside_closest_example(candidate.traits, ranking, probed)


def _beside_closest_example(traits: Traits, ranking: Ranking, probed: Probed) -> str:
    """For a kind whose every trait is in one example or another."""
    closest = ranking.closest_example(traits)
    if own := ranking.by_weight(traits - closest):
        return f"{_words(own[0], probed)}, unlike in the closest example"
    other = ranking.by_weight(closest - traits)[0]
    return f"it is unlike the closest example, where {_words(other, probed)}"


def labels(rows: dict[Traits, int], ranking: Ranking, probed: Probed) -> Iterator[str]:
    """For each kind, the one or two traits that best tell it from the others. No two are alike."""
    holders = defaultdict(set)
    for traits in rows:
        for trait in traits:
            holders[trait].add(traits)
    everyone, used = set(rows), Counter[str]()
    has_majority = 2 * rows.get(ranking.usual, 0) > sum(rows.values())
    for traits in rows:
        order = ranking.by_weight(traits - ranking.usual if has_majority else traits)
        # a fault says the most, and a place in the code the least
        order.sort(key=lambda trait: (trait.aspect != "fault", trait.place == "path"))
        chosen, alike = list[Trait](), everyone
        for trait in order:
            if len(chosen) < 2 and not alike <= holders[trait]:
                chosen.append(trait)
                alike = alike & holders[trait]
        label = ", and ".join(_words(trait, probed) for trait in chosen)
        if not label:
            lacks = ranking.by_weight(ranking.usual - traits)
            label = f"not: {_words(lacks[0], probed)}" if lacks else "the commonest kind"
        used[label] += 1
        yield label if used[label] == 1 else f"{label} ({used[label]})"


def _words(trait: Trait, probed: Probed) -> str:
    if trait.place == "path":
        return str(probed.step(trait.value))
    if trait.aspect == "fault":
        return _fault_words(*trait.value)
    if trait.place == "result":
        return str(trait.value)
    if trait.place == "written" and trait.value == "is text":
        return f"it writes a new text to {show(trait.field, 80)}"
    start = "the resulting " if trait.place == "written" else ""
    return f"{start}{show(trait.field, 80)} {trait.value}"


def _fault_words(kind: str, exception: str, timed_out: bool) -> str:
    if kind == "rejected":
        return "it is set aside"
    if kind == "stopped":
        return "it times out" if timed_out else "it stops the operator"
    return f"it raises {printable(exception)}" if exception else "it fails"
