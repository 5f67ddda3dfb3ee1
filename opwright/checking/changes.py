"""What an operator did to a row, field by field and word by word, in a bounded size."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from opwright.checking.evidence import Evidence, Run
from opwright.operators.contract import Row
from opwright.text import canonical, count, cut, printable

_TOKEN = re.compile(r"\\u[0-9a-f]{4}|\\.|[A-Za-z0-9\xc0-\u052f]+|.", re.S)
# matching takes quadratic time, so a longer stretch is marked as one change
_MOST_MATCHED = 1500
_SAME_CHARACTERS, _CHANGED_CHARACTERS, _VALUE_CHARACTERS = 160, 400, 1200
_CHANGED_FIELDS, _SAME_FIELDS, _ROWS_AFTER = 30, 12, 5

Kind = Literal["changed", "kept", "moved", "dropped", "made", "set aside", "failed"]


class Piece(NamedTuple):
    text: str
    marked: bool = False


@dataclass(frozen=True)
class FieldChange:
    name: str
    kind: Literal["same", "added", "removed", "changed"]
    before: list[Piece]
    after: list[Piece]


@dataclass(frozen=True)
class Comparison:
    fields: list[FieldChange]
    fields_left_out: int


@dataclass(frozen=True)
class RowChange:
    label: str
    kind: Kind
    # the fault, or how many rows it became
    note: str
    # one for each row that came out; where none did, one of the row with itself
    comparisons: list[Comparison]


class _Moved(Run):
    """A row of a stream that only reorders."""


def runs_of(evidence: Evidence) -> list[Run]:
    """The sample, row by row. A stream's rows are paired up where that can be told."""
    if evidence.base != "StreamOperator":
        return evidence.sample
    if not evidence.finished:
        return []
    before, after = evidence.finished[0].before, evidence.finished[0].after
    places: dict[str, deque[int]] = defaultdict(deque)
    for number, row in enumerate(after, 1):
        places[canonical(row)].append(number)
    # where each row stands in the output, from 1; 0 if it is not there
    went = [places[key].popleft() if places[key] else 0 for key in map(canonical, before)]
    kept = list(filter(None, went))
    if len(kept) == len(after):
        make = Run if kept == sorted(kept) else _Moved
        runs = [
            make(f"input {n}, output {place}", [row], [row]) if place else Run(f"input {n}", [row])
            for n, (row, place) in enumerate(zip(before, went, strict=True), 1)
        ]
        # where the order is the change, the rows stand in their new one
        order = sorted(range(len(runs)), key=lambda at: went[at] or len(runs) + 1)
        return runs if make is Run else [runs[at] for at in order]
    if len(before) == len(after):
        pairs = enumerate(zip(before, after, strict=True), 1)
        return [Run(f"input {n}, output {n}", [old], [new]) for n, (old, new) in pairs]
    return [Run(f"output {number}", [], [row]) for number, row in enumerate(after, 1)]


def telling(runs: list[Run], most: int) -> list[int]:
    """The positions of a few runs of each outcome, since a rare one may lie far down."""
    seen: Counter[str] = Counter()
    turns = []
    for run in runs:
        seen[kind := kind_of(run)] += 1
        turns.append(seen[kind])
    return sorted(sorted(range(len(runs)), key=turns.__getitem__)[:most])


def kind_of(run: Run) -> Kind:
    if run.fault:
        return "failed" if run.crashed else "set aside"
    if not run.after:
        return "dropped"
    if isinstance(run, _Moved):
        return "moved"
    if not run.before:
        return "made"
    return "changed" if run.changed else "kept"


def tally(runs: list[Run]) -> str:
    return ", ".join(f"{n:,} {kind}" for kind, n in Counter(map(kind_of, runs)).most_common())


def row_change(run: Run, reads: Collection[str], untouched: int = _SAME_FIELDS) -> RowChange:
    before = run.before[0] if run.before else {}
    note = f"became {count(len(run.after), 'row')}" if len(run.after) > 1 else ""
    if len(run.after) > _ROWS_AFTER:
        note += f"; the first {_ROWS_AFTER} are shown"
    if run.fault:
        note = printable(cut(run.fault.message, 300))
    made = [compare(before, row, reads, untouched) for row in run.after[:_ROWS_AFTER] or [before]]
    return RowChange(run.label, kind_of(run), note, made)


def compare(before: Row, after: Row, reads: Collection[str], most_untouched: int) -> Comparison:
    """A wide row loses its untouched fields first, and last those that the code `reads`."""
    names = list(before | after)
    same = [n for n in before if n in after and canonical(before[n]) == canonical(after[n])]
    untouched = set(same)
    touched = [name for name in names if name not in untouched]
    same.sort(key=lambda name: name not in reads)
    shown = {*same[:most_untouched], *touched[:_CHANGED_FIELDS]}
    fields = [_field(name, before, after, name in untouched) for name in names if name in shown]
    return Comparison(fields, len(names) - len(fields))


def _field(name: str, before: Row, after: Row, same: bool) -> FieldChange:
    label = cut(_spelled(name)[1:-1], 80)
    if same:
        value = [Piece(cut(_spelled(before[name]), _SAME_CHARACTERS))]
        return FieldChange(label, "same", value, value)
    if name not in before:
        return FieldChange(label, "added", [], _whole(after[name]))
    if name not in after:
        return FieldChange(label, "removed", _whole(before[name]), [])
    if type(before[name]) is type(after[name]) and isinstance(after[name], str | list | dict):
        return FieldChange(label, "changed", *marked(before[name], after[name]))
    return FieldChange(label, "changed", _whole(before[name]), _whole(after[name]))


def _spelled(value: Any) -> str:
    """As JSON, so that "7" differs from 7, and a line break or a trailing space can be seen."""
    return printable(json.dumps(value, ensure_ascii=False))


def _whole(value: Any) -> list[Piece]:
    return [Piece(cut(_spelled(value), _CHANGED_CHARACTERS), True)]


def marked(before: Any, after: Any) -> tuple[list[Piece], list[Piece]]:
    """Compared whole and cut afterwards, so that a change deep in a long text still shows."""
    old, new = _TOKEN.findall(_spelled(before)), _TOKEN.findall(_spelled(after))
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    stretches = [(old[:head], old[:head])]
    if max(len(a), len(b)) > _MOST_MATCHED:
        stretches.append((a, b))
    else:
        opcodes = SequenceMatcher(None, a, b).get_opcodes()
        stretches += [(a[i:j], b[k:m]) for _, i, j, k, m in opcodes]
    stretches.append((old[len(old) - tail :], old[len(old) - tail :]))
    return (
        _bounded([Piece("".join(was), was != now) for was, now in stretches if was]),
        _bounded([Piece("".join(now), was != now) for was, now in stretches if now]),
    )


def _shared(old: list[str], new: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _bounded(pieces: list[Piece]) -> list[Piece]:
    kept: list[Piece] = []
    room = _VALUE_CHARACTERS
    for at, (text, differs) in enumerate(pieces):
        if room <= 0:
            rest = sum(len(piece.text) for piece in pieces[at:])
            return [*kept, Piece(f"…[{rest} characters cut]")]
        kept.append(Piece(cut(text, _CHANGED_CHARACTERS if differs else _SAME_CHARACTERS), differs))
        room -= len(kept[-1].text)
    return kept
