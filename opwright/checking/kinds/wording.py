"""A review or a diff in words, for a terminal or a record."""

from collections.abc import Collection
from typing import Any

from opwright.checking.kinds.diff import Diff
from opwright.checking.kinds.review import Coverage, Question
from opwright.text import count, show

_KINDS_SHOWN = 10


def describe_reach(coverage: Coverage) -> str:
    # rounded down, so that 100% means every row
    share = 100 * coverage.confirmed_rows // max(coverage.rows, 1)
    kinds = f"{coverage.confirmed_kinds} of {count(coverage.kinds, 'kind')} confirmed"
    return f"{kinds}, {share}% of the {count(coverage.rows, 'row')} looked at."


def describe_question(question: Question, reads: Collection[str]) -> list[str]:
    line = f"Step {question.step}, line" if question.step else "Line"
    made = _output(question.output, question.error)
    made += f" ({question.rejected})" if question.rejected else ""
    made += f", without {show(question.absent, 200)}" if question.absent else ""
    return [
        f"{line} {question.line:,}, which stands for {count(question.rows, 'row')}: {question.why}",
        f"  in   {_input(question.input, reads)}",
        f"  out  {made}",
    ]


def describe_diff(diff: Diff, reads: Collection[str]) -> list[str]:
    lines = [f"{diff.changed:,} of {count(diff.rows, 'row')} changed."]
    for kind in diff.kinds[:_KINDS_SHOWN]:
        like = f"like line {kind.line:,}" if kind.line else "of the output"
        lines.append(f"{count(kind.rows, 'row')} {like}:")
        if kind.line:
            lines.append(f"  in   {_input(kind.input, reads)}")
        lines.append(f"  old  {_output(kind.old, kind.old_error)}")
        lines.append(f"  new  {_output(kind.new, kind.new_error)}")
    if rest := diff.kinds[_KINDS_SHOWN:]:
        rows = count(sum(kind.rows for kind in rest), "row")
        lines.append(f"And {rows} of {count(len(rest), 'other kind')}.")
    return lines


def _input(given: Any, reads: Collection[str]) -> str:
    """A wide row is cut at its end, so the fields that the code reads come first."""
    if isinstance(given, dict):
        given = dict(sorted(given.items(), key=lambda field: field[0] not in reads))
    return show(given, 600)


def _output(output: Any, error: str | None) -> str:
    if error:
        return f"nothing: it fails with {error}"
    if output is None:
        return "nothing: the row is set aside"
    if isinstance(output, bool):
        return "kept" if output else "dropped"
    return "unchanged" if output == {} else show(output, 600)
