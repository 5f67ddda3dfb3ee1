"""Orders kinds by how likely their rows are to be wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opwright.checking.kinds.describer import Traits
from opwright.checking.kinds.probing import Probed
from opwright.checking.kinds.traits import DROPPED, Trait
from opwright.sandbox.channel import Fault

# how much it counts that no example has a trait, by its aspect; any other counts 1
_READ = {"unit": 4, "type": 3, "punctuation": 3, "layout": 3, "sign": 3, "order": 3, "ending": 3}
_READ |= {"label": 2, "case": 2, "padding": 2, "tie": 2, "digits": 2, "size": 0.5}
_WRITTEN = {"answer": 12, "layout": 3, "padding": 3, "type": 2, "sign": 2, "size": 0.5}
_RESULT = {"rival": 40, "count": 2, "fault": 0, "overflow": 0}


@dataclass(frozen=True)
class Candidate:
    traits: Traits
    rows: int
    fault: Fault | None
    # what was learnt by running the row in other ways: its weight, and the words for it
    findings: list[tuple[float, str]]


class Ranking:
    def __init__(self, rows: dict[Traits, int], shown: set[Traits], probed: Probed) -> None:
        """`rows` counts every kind, and `shown` has the kinds of the examples."""
        self._probed, self._shown = probed, set[Trait]().union(*shown)
        having: Counter[Trait] = Counter()
        for traits, count in rows.items():
            having.update(dict.fromkeys(traits, count))
        total = sum(rows.values())
        # whoever wrote the code saw the common traits, and may well have missed the rare ones
        self._weights = {t: self._weight(t) / (1 + 2 * n / total) for t, n in having.items()}
        # with no example at all, the ordinary row comes first
        self.opening = None if shown else max(rows, key=rows.__getitem__, default=None)
        self._asked: set[Trait] = set()

    def best(self, candidates: list[Candidate], most: int) -> Iterator[Candidate]:
        left = list(candidates)
        while left and most > 0:
            chosen = max(left, key=lambda candidate: (self._score(candidate), candidate.rows))
            yield chosen
            self._asked |= chosen.traits
            left, most = [other for other in left if other is not chosen], most - 1

    def new(self, traits: Traits) -> list[Trait]:
        """Those that no example has, the weightiest first."""
        return self.by_weight(traits - self._shown)

    def by_weight(self, traits: Iterable[Trait]) -> list[Trait]:
        return sorted(traits, key=lambda trait: (-self._worth(trait), str(trait)))

    def _score(self, candidate: Candidate) -> float:
        new, traits = candidate.traits - self._shown, candidate.traits
        read, written, path, result = (
            max((self._worth(t) for t in new if t.place == place), default=0)
            for place in ("read", "written", "path", "result")
        )
        score = read + written + path + result + sum(weight for weight, _ in candidate.findings)
        steps = [self._probed.step(t.value) for t in new if t.place == "path"]
        # an odd value that meets no code of its own was probably not thought of
        if not any(step.is_own_code for step in steps):
            score += read
        blanks = [t.is_blank for t in traits if t.place == "read" and t.aspect == "type"]
        made = [t for t in traits if t.place != "read" and t.is_blank]
        if any(blanks) and made:
            # nothing made of nothing is seldom wrong
            score /= 3 if all(blanks) else 1.5
        elif any(t.value != DROPPED for t in new.intersection(made)):
            # but nothing made of something may be a loss
            score += 3
        if candidate.fault:
            repeated = all(t in self._asked for t in traits if t.aspect == "fault")
            score += 3 if candidate.fault.kind == "rejected" or repeated else 60
        if traits == self.opening:
            score += 30
        return score

    def _worth(self, trait: Trait) -> float:
        """A trait counts for less once a question has shown it."""
        return self._weights[trait] / (4 if trait in self._asked else 1)

    def _weight(self, trait: Trait) -> float:
        if trait.place == "path":
            step = self._probed.step(trait.value)
            if step.is_close:
                return 4
            return 3 if step.is_fallback else 0.5
        if trait.place == "result":
            return _RESULT[trait.aspect]
        if trait.aspect in ("size", "digits", "length") and " far " in trait.value:
            return 2.5
        return (_READ if trait.place == "read" else _WRITTEN).get(trait.aspect, 1)
