"""Orders kinds by how likely their rows are to be wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opwright.checking.kinds.flips import Flips
from opwright.checking.kinds.probing import Probed
from opwright.checking.kinds.traits import DROPPED, ONLY_WORDS, RIVAL, Trait, Traits
from opwright.sandbox.channel import Fault

# how much it counts that no example has a trait, by its aspect; any other counts 1
_READ = {"unit": 4, "type": 3.5, "punctuation": 3, "layout": 3, "sign": 3, "order": 3, "ending": 3}
_READ |= {"label": 2, "case": 2, "padding": 2, "tie": 2, "digits": 2, "items": 2, "size": 0.5}
_READ |= {"partner": 8, "overlooked": 8}
_WRITTEN = {"answer": 12, "layout": 5, "padding": 3, "type": 2, "sign": 2}


@dataclass(frozen=True)
class Candidate:
    traits: Traits
    rows: int
    fault: Fault | None
    flips: Flips
    # another draft gives a different result
    is_disputed: bool


class Ranking:
    def __init__(self, rows: dict[Traits, int], shown: set[Traits], probed: Probed) -> None:
        """`rows` counts every kind, and `shown` has the kinds of the examples."""
        self._probed, self._shown = probed, set[Trait]().union(*shown)
        self._examples = shown
        having = Counter(dict.fromkeys(self._shown, 0))
        for traits, count in rows.items():
            having.update(dict.fromkeys(traits, count))
        total = max(sum(rows.values()), 1)
        # whoever wrote the code saw the common traits, and may well have missed the rare ones
        self._weights = {t: self._weight(t) / (1 + 2 * n / total) for t, n in having.items()}
        self.usual = usual = max(rows, key=rows.__getitem__, default=frozenset())
        self._numeric = {t.field for t in usual if t.place == "read" and t.is_numeric}
        # with no example at all, the ordinary row comes first
        self.opening = None if shown else usual
        self._asked: set[Trait] = set()

    def best(self, candidates: list[Candidate], most: int) -> Iterator[Candidate]:
        left = list(candidates)
        while left and most > 0:
            chosen = max(left, key=lambda candidate: (self._score(candidate), candidate.rows))
            yield chosen
            self._asked |= chosen.traits
            # one blank is much like another
            blank = {t.facet for t in chosen.traits if t.is_blank and t.aspect == "type"}
            self._asked.update(t for t in self._weights if t.facet in blank and t.is_blank)
            left, most = [other for other in left if other is not chosen], most - 1

    def new(self, traits: Traits) -> list[Trait]:
        """Those that no example has, the weightiest first; but not the usual ones, if it can."""
        new = traits - self._shown
        return self.by_weight(new - self.usual or new)

    def closest_example(self, traits: Traits) -> Traits:
        def distance(other: Traits) -> tuple[int, list[str]]:
            return len(traits ^ other), sorted(map(str, other))

        return min(self._examples, key=distance, default=frozenset())

    def by_weight(self, traits: Iterable[Trait]) -> list[Trait]:
        return sorted(traits, key=lambda trait: (-self._worth(trait), str(trait)))

    def _score(self, candidate: Candidate) -> float:
        traits, new = candidate.traits, candidate.traits - self._shown
        top = dict.fromkeys(("read", "written", "path", "result"), 0.0)
        for trait in new:
            is_handled = trait.place == "read" and trait[1:3] in candidate.flips.handled
            top[trait.place] = max(top[trait.place], self._worth(trait) / (3 if is_handled else 1))
        score = sum(top.values())
        # an odd value that meets no code of its own was probably not thought of
        has_own_code = any(self._probed.step(t.value).is_own_code for t in new if t.place == "path")
        if not has_own_code:
            score += top["read"]
        # as was an odd result of ordinary values
        if not top["read"]:
            score += top["written"]
        if blanks := {t for t in traits if t.place != "read" and t.is_blank}:
            if self._lacks_input(traits):
                # nothing made of nothing is seldom wrong
                score /= 3
            elif not has_own_code and any(t.value != DROPPED for t in blanks & new):
                # but nothing made of something may be a loss
                score += 3 if top["read"] else 5
        if candidate.flips.amiss:
            score += 3 if top["read"] < 1 else 10
        if candidate.fault:
            repeated = all(t in self._asked for t in traits if t.aspect == "fault")
            score += 3 if candidate.fault.kind == "rejected" or repeated else 60
        if candidate.is_disputed:
            score += 10 if RIVAL in self._asked else 40
        if traits == self.opening:
            score += 30
        return score

    def _lacks_input(self, traits: Traits) -> bool:
        """A field is blank, or has only words where the usual row has a number."""
        for trait in traits:
            if trait.place == "read" and trait.is_blank:
                return True
            if trait.place == "read" and trait.value == ONLY_WORDS and trait.field in self._numeric:
                return True
        return False

    def _worth(self, trait: Trait) -> float:
        """A trait counts for less once a question has shown it."""
        return self._weights[trait] / (4 if trait in self._asked else 1)

    def _weight(self, trait: Trait) -> float:
        if trait.place == "path":
            step = self._probed.step(trait.value)
            if step.is_close:
                return 4
            return 0.5 if step.is_ordinary or step.probe == "default" else 3
        if trait.place == "result":
            return 2 if trait.aspect == "count" else 0
        if trait.value in ("is text", "is a number"):
            # its pattern or its sign says more
            return 2.5
        if trait.aspect in ("size", "digits", "length") and " far " in trait.value:
            return 2.5
        return (_READ if trait.place == "read" else _WRITTEN).get(trait.aspect, 1)
