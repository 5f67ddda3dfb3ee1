"""Tests a stream's claim that its rows can be split up: apart, they must give the same rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from opwright.checking.evidence import Evidence, Run, SplitResult
from opwright.checking.harness import Harness, as_lines
from opwright.code import syntax
from opwright.operators.contract import Row
from opwright.operators.partitions import connected, key_hash
from opwright.operators.sql.survey import Survey
from opwright.sandbox.channel import Stream
from opwright.sandbox.worker import FaultError, Worker
from opwright.text import canonical

_MOST_PARTITIONS = 16


def try_splitting(harness: Harness, evidence: Evidence) -> SplitResult | None:
    """None where there is no claim, or where even unsplit rows do not give the same twice."""
    if not evidence.may_be_split or not evidence.finished or evidence.differs_between_runs:
        return None
    with suppress(FaultError), harness.loaded() as worker:
        for whole in _unsplit_runs(harness, worker, evidence):
            apart = _run_apart(harness, worker, whole.before)
            if apart.unanswered:
                return None
            if apart.fault or _counted(apart.after) != _counted(whole.after):
                return SplitResult(worker.partition_by, whole, apart)
        at_end = _gives_at_end(harness, worker, evidence)
        return SplitResult(worker.partition_by, gives_at_end=at_end)
    return None


def _unsplit_runs(harness: Harness, worker: Worker, evidence: Evidence) -> Iterator[Run]:
    runs = [*evidence.sample, *evidence.examples, evidence.whole]
    yield from (run for run in runs if run and not run.fault)
    # few rows of a sample meet, so one is put beside itself with another value in the field
    rows = evidence.sample[0].before
    for field in worker.partition_by:
        own = key_hash([rows[0].get(field)])
        if others := [row for row in rows if field in row and key_hash([row[field]]) != own]:
            pair = [rows[0], rows[0] | {field: others[0][field]}]
            run = harness.run_stream(worker, f"two rows that differ only in {field!r}", pair)
            yield from () if run.fault else [run]


def _run_apart(harness: Harness, worker: Worker, rows: list[Row]) -> Run:
    if worker.partition_by:
        keys = [key_hash(map(row.get, worker.partition_by)) for row in rows]
    elif (links := harness.run_stream(worker, "", rows, Stream(links_only=True))).fault:
        return links
    else:
        keys = _linked(links.after)
    numbers = {key: at % _MOST_PARTITIONS for at, key in enumerate(dict.fromkeys(keys))}
    partitions = defaultdict(list)
    for key, row in zip(keys, rows, strict=False):
        partitions[numbers[key]].append(row)
    command, after = Stream(types=_types(harness, rows)), list[Row]()
    for partition in partitions.values() or [[]]:
        if (run := harness.run_stream(worker, "", partition, command)).fault:
            return run
        after += run.after
    return Run("", rows, after)


def _linked(found: list[Row]) -> list[int]:
    """For each row, the first row that it is linked to, however indirectly."""
    firsts: dict[str, int] = {}
    links = ((at, key) for at, row in enumerate(found) for key in row.get("links") or ())
    roots = connected((firsts.setdefault(str(key), at), at) for at, key in links)
    return [roots.get(at, at) for at in range(len(found))]


def _types(harness: Harness, rows: list[Row]) -> dict[str, str] | None:
    if not syntax.is_table_operator(harness.program.source):
        return None
    (survey := Survey()).see(as_lines(rows))
    return survey.types


def _gives_at_end(harness: Harness, worker: Worker, evidence: Evidence) -> bool:
    rows = evidence.sample[0].before
    replies = worker.exchange(Stream(tells_turns=True), [as_lines(rows)], harness.budget.server())
    return any(turn > len(rows) for message, _ in replies for turn in message.turns)


def _counted(rows: list[Row]) -> Counter[str]:
    return Counter(map(canonical, rows))
