"""What became of each row: kept, changed, moved, dropped, made or set aside."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from opwright.checking.evidence import Evidence, Run
from opwright.checking.following import sources_of
from opwright.operators.contract import Row
from opwright.text import canonical, count

Kind = Literal["changed", "kept", "moved", "dropped", "made", "set aside", "failed"]


@dataclass(frozen=True)
class StreamRow(Run):
    """One row's part in the run of a stream."""

    kind: Kind = "kept"
    # its place in the output, from 1, where that is worth telling
    place: int | None = None


@dataclass(frozen=True)
class Changes:
    """A few rows to show, and what they stand for."""

    runs: list[Run]
    rows_left_out: int
    # of all the rows that were run, like "17 kept, 3 dropped"
    tally: str
    # which rows were run, in a sentence
    scope: str
    # the fields that the operator reads
    reads: list[str]


def changes_of(evidence: Evidence, most: int) -> Changes:
    runs = runs_of(evidence)
    shown = [runs[at] for at in telling(runs, most)]
    return Changes(shown, len(runs) - len(shown), tally(runs), scope_of(evidence), evidence.reads)


def runs_of(evidence: Evidence) -> list[Run]:
    """Row by row. A stream's rows are those of all the data, if it was run on that."""
    if evidence.base != "StreamOperator":
        return evidence.sample
    if evidence.stream_rows is None:
        stream = _stream(evidence)
        evidence.stream_rows = _followed(stream) if stream else []
    return evidence.stream_rows


def scope_of(evidence: Evidence) -> str:
    total = evidence.rows_in_data
    if evidence.base != "StreamOperator":
        sampled = len(evidence.sample)
        return f"From a sample of {sampled} of the {total:,} rows." if 0 < sampled < total else ""
    if not (stream := _stream(evidence)):
        return ""
    came_out = count(len(stream.after), "row")
    if stream is evidence.whole or len(stream.before) >= total:
        return f"From all the data: {count(len(stream.before), 'row')} in, {came_out} out."
    return (
        f"From a sample only: {len(stream.before)} of {total:,} rows in, {came_out} out. Totals, "
        "order and duplicates will differ on all the data, which apply runs."
    )


def telling(runs: list[Run], most: int) -> list[int]:
    """The positions of a few runs of each outcome, since a rare one may lie far down."""
    seen: Counter[str] = Counter()
    turns = []
    for run in runs:
        seen[kind := kind_of(run)] += 1
        turns.append(seen[kind])
    return sorted(sorted(range(len(runs)), key=turns.__getitem__)[:most])


def kind_of(run: Run) -> Kind:
    if isinstance(run, StreamRow):
        return run.kind
    if run.fault:
        return "failed" if run.crashed else "set aside"
    if not run.after:
        return "dropped"
    if not run.before:
        return "made"
    return "changed" if run.changed else "kept"


def tally(runs: list[Run]) -> str:
    return ", ".join(f"{n:,} {kind}" for kind, n in Counter(map(kind_of, runs)).most_common())


def fields_touched(before: Row, after: Row) -> list[str]:
    """Those that were changed, added or removed."""
    shared = before.keys() & after.keys()
    same = {name for name in shared if canonical(before[name]) == canonical(after[name])}
    return [name for name in before | after if name not in same]


def is_read(name: str, reads: Collection[str]) -> bool:
    """`reads` may hold paths, like `meta.src` or `messages[].content`."""
    return any(path == name or path.startswith((f"{name}.", f"{name}[")) for path in reads)


def _stream(evidence: Evidence) -> Run | None:
    if evidence.whole and not evidence.whole.fault:
        return evidence.whole
    return evidence.finished[0] if evidence.finished else None


def _followed(stream: Run) -> list[Run]:
    """In the order of the file, or in that of the output where the order has changed."""
    sources = sources_of(stream.before, stream.after)
    followed = [source.at for source in sources if source]
    is_reordered = followed != sorted(followed)

    def from_input(at: int, kind: Kind, place: int | None = None) -> StreamRow:
        line = stream.lines[at] if stream.lines else None
        label = f"row {line}" if line else f"input {at + 1}"
        after = [stream.after[place - 1]] if place else []
        told = place if is_reordered else None
        return StreamRow(label, [stream.before[at]], after, line=line, kind=kind, place=told)

    rows: dict[int, Run] = {}
    output: list[Run] = []
    for place, (row, source) in enumerate(zip(stream.after, sources, strict=True), 1):
        if not source:
            output.append(StreamRow(f"output {place}", [], [row], kind="made"))
            continue
        as_it_was: Kind = "moved" if is_reordered else "kept"
        rows[source.at] = from_input(source.at, "changed" if source.changed else as_it_was, place)
        output.append(rows[source.at])
    # the other rows may have gone into those that it made, so they are not called dropped
    if len(followed) < len(sources):
        return output
    dropped = {at: from_input(at, "dropped") for at in range(len(stream.before)) if at not in rows}
    if is_reordered:
        return [*output, *dropped.values()]
    return [run for _, run in sorted((rows | dropped).items())]
