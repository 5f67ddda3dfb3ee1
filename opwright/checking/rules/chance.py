"""The same rows should give the same results, unless the request is for chance or the time."""

import ast
from collections.abc import Iterator

from opwright.checking.facts import Facts, Finding, doubt, warning

_PROOF = "Its results differ between two runs on the same rows, so one run shows nothing."


def differs_between_runs(facts: Facts) -> Iterator[Finding]:
    if not facts.evidence.differs_between_runs:
        return
    wording, by_chance, by_clock = facts.wording, _uses_chance(facts), uses_the_clock(facts)
    if (by_chance and wording.wants_chance) or (by_clock and wording.wants_the_clock):
        return
    if not by_chance and not by_clock:
        yield doubt(
            "The results differ between two runs. The order of a set and the value of hash() "
            "change with each process: use sorted() or dict.fromkeys for order, and hashlib "
            "for a hash.",
            f"{_PROOF} Have the code put its sets in order and not use hash().",
        )
    elif wording.text:
        yield doubt(
            "The results differ between two runs, and the request asks for nothing random and "
            "not for the time. Work the result out from the row alone.",
            f"{_PROOF} If that is meant, say in the request that it is random or uses the "
            "current time.",
        )
    else:
        yield warning("The results differ between two runs: it depends on chance or the time.")


def uses_the_clock(facts: Facts) -> bool:
    return facts.imports("time") or _mentions(facts, "now", "utcnow", "today")


def _uses_chance(facts: Facts) -> bool:
    return facts.imports("random", "uuid", "secrets", "faker") or _mentions(
        facts, "random", "urandom", "sample", "default_rng"
    )


def _mentions(facts: Facts, *names: str) -> bool:
    return any(
        getattr(node, "attr", None) in names or getattr(node, "id", None) in names
        for node in ast.walk(facts.tree)
    )
