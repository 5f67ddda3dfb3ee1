"""Tells a row-wise operator that remembers earlier rows from one that is merely random."""

from opwright.checking.evidence import Run
from opwright.checking.harness import Case, Harness
from opwright.text import canonical

# long enough that a coin toss does not come out the same way twice
_ROWS_TO_CONFIRM = 64
# the part of an outcome that says how many rows came out; a field's part starts with a dot
_ROW_COUNT = "rows"


def outcome(run: Run) -> dict[str, str]:
    """A result in parts, so that a random id in one field cannot hide a counter in another."""
    parts = {_ROW_COUNT: f"{len(run.after)} {run.fault and run.fault.kind}"}
    for key in {key for row in run.after for key in row}:
        parts[f".{key}"] = canonical([row.get(key) for row in run.after])
    return parts


def agree(first: list[Run], second: list[Run]) -> bool:
    return all(
        outcome(a) == outcome(b)
        for a, b in zip(first, second, strict=True)
        if not a.unanswered and not b.unanswered
    )


def find_hidden_state(harness: Harness, cases: list[Case], laps: int) -> tuple[Run, Run] | None:
    """Two results for one row that differ, in a part that fresh workers reproduce exactly."""
    forward = cases * max(laps + 1, -(-_ROWS_TO_CONFIRM // len(cases)))
    passes = []
    for order in (forward, forward[::-1], forward, forward[::-1]):
        with harness.loaded() as worker:
            passes.append(harness.run_each(worker, order))
    runs, again = passes[0] + passes[1], passes[2] + passes[3]
    results, repeats = list(map(outcome, runs)), list(map(outcome, again))
    random = {
        part
        for result, repeat in zip(results, repeats, strict=True)
        for part in result | repeat
        if result.get(part) != repeat.get(part)
    }
    first_seen: dict[int, tuple[Run, dict[str, str]]] = {}
    for case, run, result in zip(forward + forward[::-1], runs, results, strict=True):
        if _ROW_COUNT in random or run.unanswered:
            continue
        steady = {part: value for part, value in result.items() if part not in random}
        earlier, expected = first_seen.setdefault(case.origin, (run, steady))
        if steady != expected:
            return earlier, run
    return None
