"""The rows on which two operators differ, grouped by kind."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, compress, islice

from pydantic import BaseModel

from opwright.checking.harness import Harness
from opwright.checking.kinds.census import Census, Kind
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

_MOST_SHOWN, _MOST_TRIED, _SPOOLED_ROWS = 10, 100, 500
_SAME = {same: frozenset([Trait("former", "", "same", same)]) for same in (True, False)}


class ChangedKind(BaseModel):
    input: Row | list[Row]
    # in an example's form; None where the operator raised or set the row aside
    old: bool | Row | list[Row] | None
    new: bool | Row | list[Row] | None
    # how it failed, where it did
    old_error: str | None = None
    new_error: str | None = None
    # 0 for a change in a stream's output that no row shows by itself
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
        kinds.append(
            ChangedKind(
                input=row,
                old=was,
                new=now,
                old_error=before.error_of(kind.former[2]),
                new_error=after.error_of(kind.outcome[2]),
                line=line,
                rows=kind.rows,
            )
        )
    return _largest_first(rows, counting.census.rows, kinds)


def _as_former(traits: Traits) -> Traits:
    """The old path and result, under names that the new ones do not have."""
    exact = (t for t in traits if t.place in ("path", "result") or t.aspect in ("type", "sign"))
    return frozenset(Trait("former", t.field, f"{t.place} {t.aspect}", t.value) for t in exact)


class _Output:
    """All that a stream gives: a hash of each row, while the rows themselves wait in a file."""

    def __init__(self) -> None:
        self.hashes: list[int] = []
        self._spool, self._last = Spool(), Batch()
        self.close = self._spool.close

    def append(self, row: Row) -> None:
        self._last.append(Record(len(self.hashes), row))
        self.hashes.append(hash(canonical(row)))
        if len(self._last) >= _SPOOLED_ROWS:
            self._spool.append(self._last)
            self._last = []

    def lacking_in(self, other: "_Output") -> list[int]:
        """The places of the rows that the other did not give, or not as often."""
        left, places = Counter(other.hashes), []
        for place, row in enumerate(self.hashes):
            left[row] -= 1
            if left[row] < 0:
                places.append(place)
        return places

    def rows_at(self, places: list[int]) -> list[Row]:
        """It can be asked only once."""
        records = chain(chain.from_iterable(self._spool), self._last)
        return [row for place, row in records if place in places]


def _of_streams(before: Runner, after: Runner, batches: Iterable[Batch]) -> Diff:
    """`changed` counts rows of output. A kind is shown if its few rows give different results."""
    with closing(_Output()) as olds, closing(_Output()) as news:
        census, failures = _run_both(before, after, batches, olds, news)
        errors = before.error_of(before.late_fault), after.error_of(after.late_fault)
        gone, come = olds.lacking_in(news), news.lacking_in(olds)
        if not gone and not come:
            # the same rows in another order
            pairs = enumerate(zip(olds.hashes, news.hashes, strict=True))
            gone = come = [place for place, (old, new) in pairs if old != new]
        changed = max(len(gone), len(come), failures, int(errors.count(None) == 1))
        kinds, unexplained = [], []
        for traits, kind in census.kinds().items() if changed else ():
            is_suspect = _SAME[False] <= traits
            if is_suspect and (shown := _difference(before, after, kind, min(kind.rows, changed))):
                kinds.append(shown)
            else:
                unexplained.append(kind)
        if (rest := changed - sum(kind.rows for kind in kinds)) > 0:
            # an order, a total or a distant repeat shows in no few rows, so the output has to
            most = min(rest, _MOST_SHOWN)
            # what the kinds have not shown is likeliest to have come at the end
            some = slice(-most, None) if kinds else slice(most)
            causes = _differing_alone(before, after, unexplained)
            kinds.append(
                ChangedKind(
                    input=rows_of(causes),
                    old=None if errors[0] else olds.rows_at(gone[some]),
                    new=None if errors[1] else news.rows_at(come[some]),
                    old_error=errors[0],
                    new_error=errors[1],
                    line=causes[0].number if causes else 0,
                    rows=rest,
                )
            )
    return _largest_first(census.rows, changed, kinds)


def _run_both(
    before: Runner, after: Runner, batches: Iterable[Batch], olds: _Output, news: _Output
) -> tuple[Census, int]:
    """The kinds of row, and on how many rows just one of the two fails."""
    counting = Counting(after)
    # for each row, what the old operator gave while it had that row in hand
    given: list[int | None] = []
    done = failures = 0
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
            pairs = list(zip(map(_hashed, outcomes), given[done : done + len(batch)], strict=True))
            counting.add(batch, outcomes, [[_SAME[new == old] for new, old in pairs]])
            failures += sum(pair.count(None) == 1 for pair in pairs)
            done += len(batch)
    return counting.census, failures


def _difference(before: Runner, after: Runner, kind: Kind, like_it: int) -> ChangedKind | None:
    rows = rows_of(kind.context)
    was, now = _on_their_own(before, after, rows)
    if agree(was, now):
        return None
    return ChangedKind(
        input=rows,
        old=None if was[2] else was[1],
        new=None if now[2] else now[1],
        old_error=before.error_of(was[2]),
        new_error=after.error_of(now[2]),
        line=kind.record.number,
        rows=like_it,
    )


def _differing_alone(before: Runner, after: Runner, kinds: list[Kind]) -> Batch:
    """A row of each of these kinds that the two treat differently by itself, the rarest first."""
    records = (kind.record for kind in sorted(kinds, key=lambda kind: kind.rows)[:_MOST_TRIED])
    differing = (r for r in records if not agree(*_on_their_own(before, after, [r.row])))
    return list(islice(differing, _MOST_SHOWN))


def _on_their_own(before: Runner, after: Runner, rows: list[Row]) -> tuple[Outcome, Outcome]:
    return ((), *before.whole(rows)[1:]), ((), *after.whole(rows)[1:])


def _hashed(outcome: Outcome) -> int | None:
    """None where it failed."""
    _, after, fault = outcome
    if fault and fault.kind != "model":
        return None
    return hash(canonical(after)) if after else 0


def _require_running(*runners: Runner) -> None:
    """Counts of only some of the rows would hide changes."""
    for runner in runners:
        if runner.stops >= MAX_STOPS:
            raise InputError(
                f"The operators cannot be compared, as one keeps stopping. {runner.last_stop}"
            )


def _largest_first(rows: int, changed: int, kinds: list[ChangedKind]) -> Diff:
    return Diff(rows=rows, changed=changed, kinds=sorted(kinds, key=lambda kind: -kind.rows))
