"""Takes the parts through a chain. At each stream they wait for one another, and trade rows."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import Protocol, TypeVar

from opwright.models.config import ModelConfig
from opwright.operators.partitions import connected
from opwright.operators.sql.survey import Survey
from opwright.runner.cluster import links, stream_tasks
from opwright.runner.cluster.parts import Part
from opwright.runner.cluster.stream_tasks import Held, Outputs, Share, Splitting
from opwright.runner.cluster.task import Attempt, NodeJob, run_part
from opwright.runner.cluster.totals import add_rows, add_usage
from opwright.runner.plan import Step

T = TypeVar("T")
R = TypeVar("R")
# every part sends something to every partition
_MOST_PARTITIONS = 2000


class Cluster(Protocol):
    def each(self, work: Callable[[ModelConfig | None, T], R], items: list[T]) -> Iterator[R]:
        """The results, in any order."""

    def shuffle(
        self,
        split: Callable[[T], dict[int, bytes]],
        items: list[T],
        gather: Callable[[ModelConfig | None, int, list[bytes]], R],
    ) -> Iterator[R]:
        """Gathers, for each key, what the items were split into under it."""


class _FailedError(Exception):
    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt


def run_stages(
    cluster: Cluster, node_job: NodeJob, parts: list[tuple[int, Part]]
) -> Iterator[str | Attempt]:
    """Notices, and an attempt for each part, or one that failed. A stream needs all the parts."""
    if not any(step.is_stream for step in node_job.steps):
        yield from cluster.each(lambda model, part: run_part(node_job, model, *part), parts)
        return
    try:
        yield from _with_streams(cluster, node_job, [Share(*part) for part in parts])
    except _FailedError as failure:
        yield failure.attempt


def _with_streams(
    cluster: Cluster, node_job: NodeJob, shares: list[Share]
) -> Iterator[str | Attempt]:
    streams = [step for step in node_job.steps if step.is_stream]
    described = cluster.each(partial(stream_tasks.describe, node_job), streams)
    splittings = sorted(map(_checked, described), key=lambda pair: pair[1].step.position)
    # the attempts whose counts, rejects and dropped rows each part is to report
    earlier: list[list[Attempt]] = [[] for _ in shares]
    start, told = 0, set[str]()
    for attempt, splitting in splittings:
        earlier[0].append(attempt)
        step, held = splitting.step, dict[int, Held]()
        hold = partial(stream_tasks.hold, node_job, start, splitting)
        for attempt, rows in map(_checked, cluster.each(hold, shares)):
            earlier[attempt.index].append(attempt)
            held[attempt.index] = rows
        results = yield from _run_stream(
            cluster, node_job, splitting, [held[s.index] for s in shares]
        )
        for attempt, _ in results:
            earlier[attempt.index].append(attempt)
            yield from (notice for notice in attempt.notices if notice not in told)
            told.update(attempt.notices)
        _hand_out(step, [outputs for _, outputs in results], shares)
        start = step.position + 1
    for share in shares:
        share.earlier = [attempt.folder for attempt in earlier[share.index]]
    for attempt in cluster.each(partial(stream_tasks.finish, node_job, start), shares):
        yield _with_earlier(attempt, earlier[attempt.index])


def _run_stream(
    cluster: Cluster, node_job: NodeJob, splitting: Splitting, held: list[Held]
) -> Generator[str, None, list[tuple[Attempt, Outputs]]]:
    *firsts, total = accumulate((own.count for own in held), initial=0)
    for own, first in zip(held, firsts, strict=True):
        own.first = first
    step, count = splitting.step, min(len(held), _MOST_PARTITIONS)
    if not (splitting.fields or splitting.has_links):
        yield f"{step.name} does not say how its rows can be split, so it runs on one node."
    if not (splitting.fields or splitting.has_links) or not total or count == 1:
        run_whole = partial(stream_tasks.run_whole, node_job, step)
        return [*map(_checked, cluster.each(run_whole, [held]))]

    held = [own for own in held if own.count]
    if not splitting.fields:
        _link(cluster, held, count)
    split = partial(stream_tasks.split_up, splitting.fields, count)
    run = partial(stream_tasks.run_gathered, node_job, step, firsts, _types(held))
    results = map(_checked, cluster.shuffle(split, held, run))
    return sorted(results, key=lambda pair: pair[0].index)


def _link(cluster: Cluster, held: list[Held], count: int) -> None:
    """Tells each part which of its rows share a key with any other, and where those go."""
    if not (with_links := [own for own in held if own.links and own.links.stat().st_size]):
        return
    found = cluster.shuffle(partial(links.by_key, count), with_links, links.pairs_in)
    roots = connected(pair for pairs in found for pair in pairs.tolist())
    owners = iter(held)
    own = next(owners)
    for position in sorted(roots):
        while position >= own.first + own.count:
            own = next(owners)
        own.linked[position] = roots[position] % count


def _types(held: Iterable[Held]) -> dict[str, str] | None:
    whole = Survey()
    for own in held:
        if own.survey:
            whole.add_types(own.survey)
    return whole.types or None


def _hand_out(step: Step, outputs: list[Outputs], shares: list[Share]) -> None:
    lines = 0
    for share in shares:
        own = [found[share.index] for found in outputs if share.index in found]
        share.stream, share.lines_before = step, lines
        share.stretches = [stretch for stretch, _ in own]
        lines += sum(rows for _, rows in own)


def _checked(outcome: tuple[Attempt, R | None]) -> tuple[Attempt, R]:
    attempt, result = outcome
    if attempt.error or result is None:
        raise _FailedError(attempt)
    return attempt, result


def _with_earlier(attempt: Attempt, earlier: list[Attempt]) -> Attempt:
    for other in earlier:
        add_rows(attempt.summary, other.summary)
        add_usage(attempt.summary, other.summary)
        attempt.outage = attempt.outage or other.outage
        for ours, theirs in zip(attempt.watches, other.watches, strict=True):
            ours.add(theirs)
    return attempt
