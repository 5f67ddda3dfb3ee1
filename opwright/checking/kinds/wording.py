"""A review or a diff in words, for a terminal or a record."""

from collections.abc import Collection
from typing import Any

from opwright.checking.kinds.diff import Diff
from opwright.checking.kinds.excerpts import show_beside
from opwright.checking.kinds.review import Coverage, Question
from opwright.text import canonical, count, fit, show

_KINDS_SHOWN, _BYTES = 10, 600


def describe_reach(coverage: Coverage) -> str:
    # rounded down, so that 100% means every row
    share = 100 * coverage.confirmed_rows // max(coverage.rows, 1)
    kinds = f"{coverage.confirmed_kinds} of {count(coverage.kinds, 'kind')} confirmed"
    return f"{kinds}, {share}% of the {count(coverage.rows, 'row')} looked at."


def describe_question(question: Question, reads: Collection[str]) -> list[str]:
    line = f"Step {question.step}, line" if question.step else "Line"
    made = _output(question.output, question.error, question.input)
    made += " (unchanged)" if _is_cut_and_unchanged(question) else ""
    made += f" ({question.rejected})" if question.rejected else ""
    made += f", without {show(question.absent, 200)}" if question.absent else ""
    return [
        f"{line} {question.line:,}, which stands for {count(question.rows, 'row')}: {question.why}",
        f"  in   {_input(question.input, reads, question.output)}",
        f"  out  {made}",
    ]


def describe_diff(diff: Diff, reads: Collection[str]) -> list[str]:
    lines = [f"{diff.changed:,} of {count(diff.rows, 'row')} changed."]
    for kind in diff.kinds[:_KINDS_SHOWN]:
        like = f"like line {kind.line:,}" if kind.line else "of the output"
        lines.append(f"{count(kind.rows, 'row')} {like}:")
        if kind.line:
            lines.append(f"  in   {_input(kind.input, reads, kind.new, kind.old)}")
        lines.append(f"  old  {_output(kind.old, kind.old_error, kind.new or kind.input)}")
        lines.append(f"  new  {_output(kind.new, kind.new_error, kind.old or kind.input)}")
    if rest := diff.kinds[_KINDS_SHOWN:]:
        rows = count(sum(kind.rows for kind in rest), "row")
        lines.append(f"And {rows} of {count(len(rest), 'other kind')}.")
    return lines


def _is_cut_and_unchanged(question: Question) -> bool:
    """Nobody could tell that from the parts that are shown."""
    given, made = question.input, question.output
    if isinstance(given, dict) and isinstance(made, dict):
        given = {name: given[name] for name in made if name in given}
    return fit(made, _BYTES) != made and canonical(given) == canonical(made)


def _input(given: Any, reads: Collection[str], *others: Any) -> str:
    """A wide row is cut at its end, so the fields that the code reads come first."""
    if isinstance(given, dict):
        given = dict(sorted(given.items(), key=lambda field: field[0] not in reads))
    return show_beside(given, others, _BYTES, reads)


def _output(output: Any, error: str | None, other: Any) -> str:
    if error:
        return f"nothing: it fails with {error}"
    if output is None:
        return "nothing: the row is set aside"
    if isinstance(output, bool):
        return "kept" if output else "dropped"
    return "unchanged" if output == {} else show_beside(output, [other], _BYTES)
