"""Orders kinds by how likely their rows are to be wrong, and says why each is asked about."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from opwright.checking.kinds.describer import Traits
from opwright.checking.kinds.probing import Probed
from opwright.checking.kinds.traits import Trait
from opwright.sandbox.channel import Fault
from opwright.text import cut, printable, show

# how much it counts that no example has a trait, by its aspect; any other counts 1
_READ = {"type": 3, "punctuation": 3, "layout": 2.5, "unit": 4, "sign": 3, "order": 3, "label": 2}
_READ |= {"case": 2, "padding": 2, "words": 2, "tie": 2}
_WRITTEN = {"type": 2, "sign": 2, "layout": 3, "padding": 3, "answer": 3}


@dataclass(frozen=True)
class Candidate:
    traits: Traits
    rows: int
    fault: Fault | None
    # what was learnt by running the row in other ways: its weight, and the words for it
    findings: list[tuple[float, str]]


class Ranking:
    def __init__(self, rows: dict[Traits, int], shown: list[Traits], probed: Probed) -> None:
        """`rows` counts every kind, and `shown` has the kinds of the examples."""
        self._probed, self._shown = probed, set[Trait]().union(*shown)
        self._share: Counter[Trait] = Counter()
        for traits, count in rows.items():
            self._share.update(dict.fromkeys(traits, count))
        self._rows = sum(rows.values())
        self._largest = max(rows, key=rows.__getitem__, default=None)
        # a trait counts for less once a question has shown it
        self._asked: set[Trait] = set()

    def best(self, candidates: list[Candidate], most: int) -> Iterator[tuple[Candidate, str]]:
        left = list(candidates)
        while left and most > 0:
            chosen = max(left, key=lambda candidate: (self._score(candidate), candidate.rows))
            yield chosen, self._why(chosen)
            self._asked |= chosen.traits
            left, most = [other for other in left if other is not chosen], most - 1

    def _score(self, candidate: Candidate) -> float:
        new = self._new(candidate)
        read, written, path, result = (
            max((weight for weight, t in new if t.place == place), default=0)
            for place in ("read", "written", "path", "result")
        )
        score = read + written + path + result + sum(weight for weight, _ in candidate.findings)
        steps = [self._probed.step(t.value) for _, t in new if t.place == "path"]
        # an odd value that meets no code of its own was probably not thought of
        if not any(step.is_own_code for step in steps):
            score += read
        if any(t.place == "read" and t.is_blank for t in candidate.traits):
            # nothing made of nothing is seldom wrong
            if any(t.is_blank or t.aspect == "count" for _, t in new if t.place != "read"):
                score /= 2
        elif any(t.place == "written" and t.is_blank for _, t in new):
            score += 2
        if candidate.fault:
            repeated = all(t in self._asked for t in candidate.traits if t.aspect == "fault")
            score += 3 if candidate.fault.kind == "rejected" or repeated else 50
        if not self._shown and candidate.traits == self._largest:
            score += 20
        return score

    def _new(self, candidate: Candidate) -> list[tuple[float, Trait]]:
        """Its traits that no example has, the weightiest first."""
        weighed = []
        for trait in candidate.traits - self._shown:
            weight = self._weight(trait) * (1 - self._share[trait] / self._rows / 2)
            weighed.append((weight / 3 if trait in self._asked else weight, trait))
        return sorted(weighed, key=lambda pair: (-pair[0], str(pair[1])))

    def _weight(self, trait: Trait) -> float:
        if trait.place == "path":
            step = self._probed.step(trait.value)
            if step.is_close:
                return 4
            return 3 if step.is_fallback else 0.5
        if trait.place == "result":
            return {"rival": 30, "count": 2}.get(trait.aspect, 0)
        if trait.aspect in ("size", "digits", "length") and " far " in trait.value:
            return 2.9
        if trait.aspect == "size":
            return 0.5
        return (_READ if trait.place == "read" else _WRITTEN).get(trait.aspect, 1)

    def _why(self, candidate: Candidate) -> str:
        reasons = [words for _, words in candidate.findings]
        if fault := candidate.fault:
            message = printable(cut(fault.message, 200))
            start = {"rejected": "it is set aside", "stopped": "it stops the operator"}
            raises = f"it raises {printable(fault.exception)}" if fault.exception else "it fails"
            reasons.insert(0, f"{start.get(fault.kind, raises)}: {message}")
        new = [trait for _, trait in self._new(candidate) if trait.aspect != "fault"]
        reasons += [trait.value for trait in new if trait.aspect in ("rival", "overflow")]
        # the weightiest from each place, and the row's own values first
        telling = {t.place: t for t in reversed(new) if t.aspect not in ("rival", "overflow")}
        order = [telling[p] for p in ("read", "written", "result", "path") if p in telling]
        if not self._shown and candidate.traits == self._largest:
            reasons.append("it is the commonest kind of row, and no example is like it")
        elif order:
            reasons.append(f"{', and '.join(map(self._words, order[:2]))}; no example is like that")
        return "; ".join(reasons) or "the examples show each of its traits, but not together"

    def _words(self, trait: Trait) -> str:
        if trait.place == "path":
            return str(self._probed.step(trait.value))
        if trait.place == "result":
            return str(trait.value)
        start = "the resulting " if trait.place == "written" else ""
        return f"{start}{show(trait.field, 80)} {trait.value}"
