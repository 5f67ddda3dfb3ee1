"""The rows on which two operators differ, grouped by kind."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import compress

from pydantic import BaseModel

from opwright.checking.harness import Harness
from opwright.checking.kinds.counting import Counting, sampled
from opwright.checking.kinds.describer import Describer
from opwright.checking.kinds.running import (
    MANY_ROWS,
    MAX_STOPS,
    Batch,
    Outcome,
    Runner,
    Spool,
    agree,
    batched,
    rows_of,
)
from opwright.checking.kinds.traits import Trait, Traits
from opwright.checking.report import with_harness
from opwright.data.records import Record
from opwright.errors import InputError
from opwright.models.chat import Chat
from opwright.operators.contract import Row
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program
from opwright.text import canonical

_MOST_SHOWN = 10
_SAME = {same: frozenset([Trait("former", "", "same", same)]) for same in (True, False)}


class ChangedKind(BaseModel):
    input: Row | list[Row]
    # in an example's form; None where the operator raised or set the row aside
    old: bool | Row | list[Row] | None
    new: bool | Row | list[Row] | None
    line: int
    rows: int


class Diff(BaseModel):
    rows: int
    changed: int
    kinds: list[ChangedKind]


async def diff(
    old: Program, new: Program, limits: Limits, records: Iterable[Record], chat: Chat
) -> Diff:
    def work(harness: Harness) -> Diff:
        with Runner(harness, old) as before, Runner(harness, new) as after:
            batches: Iterable[Batch] = batched(records, after)
            if before.calls_model or after.calls_model:
                batches = [sampled(batches, after)]
            if before.is_stream or after.is_stream:
                return _of_streams(before, after, batches)
            return _of_rows(before, after, batches)

    return await with_harness(work, new, limits, MANY_ROWS, chat)


def _of_rows(before: Runner, after: Runner, batches: Iterable[Batch]) -> Diff:
    counting, rows = Counting(after), 0
    # both must leave out the same free text
    former = Describer(before, blurred=counting.describer.blurred)
    for batch, outcomes in after.over(batches):
        olds = before.each(rows_of(batch))
        _require_running(before, after)
        pairs = list(zip(olds, outcomes, strict=True))
        rows += sum(not any(f and f.kind == "model" for *_, f in pair) for pair in pairs)
        differs = [not agree(*pair) for pair in pairs]
        if changed := list(compress(batch, differs)):
            olds = list(compress(olds, differs))
            traits = former.describe(rows_of(changed), olds)
            formerly = {t: _as_former(t) for t in set(traits)}
            news = list(compress(outcomes, differs))
            counting.add(changed, news, [[formerly[t] for t in traits]], olds)
    kinds = []
    for kind in counting.census.kinds().values():
        line, row = kind.record
        assert kind.former is not None
        was = former.example_form(kind.former)
        now = counting.describer.example_form(kind.outcome)
        if isinstance(was, dict) and isinstance(now, dict) and was == now:
            # they differ in a field that one of them removes
            was, now = kind.former[1][0], kind.outcome[1][0]
        kinds.append(ChangedKind(input=row, old=was, new=now, line=line, rows=kind.rows))
    return _largest_first(rows, counting.census.rows, kinds)


def _as_former(traits: Traits) -> Traits:
    """The old path and result, under names that the new ones do not have."""
    exact = (t for t in traits if t.place in ("path", "result") or t.aspect in ("type", "sign"))
    return frozenset(Trait("former", t.field, f"{t.place} {t.aspect}", t.value) for t in exact)


class _Hashes(list[int]):
    """Stands in for a stream's output."""

    def append(self, row: object) -> None:
        super().append(hash(canonical(row)))


def _of_streams(before: Runner, after: Runner, batches: Iterable[Batch]) -> Diff:
    """`changed` counts rows of output. A kind is shown if its few rows give different results."""
    counting, olds, news = Counting(after), _Hashes(), _Hashes()
    # for each row, what the old operator gave while it had that row in hand
    given: list[int] = []
    done = 0
    with closing(Spool()) as spool:

        def spooled() -> Iterator[Batch]:
            for batch in batches:
                spool.append(batch)
                yield batch

        for _, outcomes in before.over(spooled(), olds):
            given += map(_hashed, outcomes)
        _require_running(before)
        for batch, outcomes in after.over(spool, news):
            _require_running(after)
            pairs = zip(outcomes, given[done : done + len(batch)], strict=True)
            counting.add(batch, outcomes, [[_SAME[_hashed(new) == old] for new, old in pairs]])
            done += len(batch)
    gone = Counter(olds)
    gone.subtract(news)
    changed = max((+gone).total(), (-gone).total())
    # the same rows in another order
    changed = changed or sum(old != new for old, new in zip(olds, news, strict=True))
    found = counting.census.kinds() if changed else {}
    suspects = [kind for traits, kind in found.items() if _SAME[False] <= traits]
    kinds = []
    for kind in suspects:
        if shown := _difference(before, after, kind.context, kind.record, min(kind.rows, changed)):
            kinds.append(shown)
    if changed and not kinds:
        # what it gives at the end, such as an order or a total, belongs to no kind of row
        some = sorted({r.number: r for kind in found.values() for r in kind.context}.items())
        records = [record for _, record in some[:_MOST_SHOWN]]
        kinds = list(filter(None, [_difference(before, after, records, records[0], changed)]))
    return _largest_first(counting.census.rows, changed, kinds)


def _difference(
    before: Runner, after: Runner, records: Batch, first: Record, like_it: int
) -> ChangedKind | None:
    rows = rows_of(records)
    was, now = (None if f else out for _, out, f in (before.whole(rows), after.whole(rows)))
    if canonical(was) == canonical(now):
        return None
    return ChangedKind(input=rows, old=was, new=now, line=first.number, rows=like_it)


def _hashed(outcome: Outcome) -> int:
    return hash(canonical(outcome[1])) if outcome[1] else 0


def _require_running(*runners: Runner) -> None:
    """Counts of only some of the rows would hide changes."""
    for runner in runners:
        if runner.stops >= MAX_STOPS:
            raise InputError(
                f"The operators cannot be compared, as one keeps stopping. {runner.last_stop}"
            )


def _largest_first(rows: int, changed: int, kinds: list[ChangedKind]) -> Diff:
    return Diff(rows=rows, changed=changed, kinds=sorted(kinds, key=lambda kind: -kind.rows))
