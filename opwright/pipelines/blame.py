"""Which step to repair when a job's result is not the one that was wanted."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from itertools import islice

from opwright.checking.comparison import Mismatch, as_text
from opwright.data.records import Record
from opwright.operators.contract import Row
from opwright.pipelines.results import StepInput, StepResult
from opwright.text import canonical

_ROWS_FOLLOWED, _ROWS_READ = 20, 200_000


def suspects(last: StepResult, mismatches: list[Mismatch], fields: list[str]) -> list[str]:
    """The steps, the likeliest first. `fields` are those that are missing or unwanted."""
    path = _steps_to(last)
    votes: Counter[str] = Counter()
    some = mismatches[:: max(len(mismatches) // _ROWS_FOLLOWED, 1)]
    wanted = [found for found in some if found.expected]
    losers = _losers(path, [found.expected or {} for found in wanted])
    writer_of = cache(partial(_writer, path))
    for found, loser in zip(wanted, losers, strict=True):
        if blamed := loser or (found.fields and writer_of(found.fields[0])):
            votes[blamed] += 1
    for name in fields:
        votes[_remover(path, name) or last.step.name] += len(some) + 1
    if extra := [found for found in some if not found.expected]:
        droppers = [result for result in path if result.counts.dropped or result.is_stream]
        votes[(droppers or path)[-1].step.name] += len(extra)
    others = [result.step.name for result in reversed(path)]
    others += [name for result in path for name in result.step.tables.values()]
    return list(dict.fromkeys([*(name for name, _ in votes.most_common()), *others]))


def _steps_to(last: StepResult) -> list[StepResult]:
    return [*_steps_to(last.input.result), last] if last.input.result else [last]


def _losers(path: list[StepResult], rows: list[Row]) -> list[str]:
    """For each row, the first step after which no row has as many of its values as one had."""
    values = [{as_text(value) for value in row.values()} - {""} for row in rows]
    losers, before = [""] * len(rows), _most_shared(values, _first(path[0].input))
    for result in path:
        after = _most_shared(values, _first(result.output))
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            if new < old and not losers[index]:
                losers[index] = result.step.name
        before = after
    return losers


def _most_shared(values: list[set[str]], records: Iterable[Record]) -> list[int]:
    most, any_of = [0] * len(values), set[str]().union(*values)
    for _, row in records if values else ():
        if own := any_of.intersection(map(as_text, row.values())):
            most = [max(best, len(own & wanted)) for best, wanted in zip(most, values, strict=True)]
    return most


def _writer(path: list[StepResult], name: str) -> str:
    """The last step that gives the field a value that it did not have before."""
    for result in reversed(path):
        if not _values(result.output, name) <= _values(result.input, name):
            return result.step.name
    return ""


def _remover(path: list[StepResult], name: str) -> str:
    for result in path:
        if _values(result.input, name) and not _values(result.output, name):
            return result.step.name
    return ""


def _values(rows: StepInput, name: str) -> set[int]:
    return {hash(canonical(row[name])) for _, row in _first(rows) if name in row}


def _first(rows: StepInput) -> Iterable[Record]:
    return islice(rows.rows(), _ROWS_READ)
