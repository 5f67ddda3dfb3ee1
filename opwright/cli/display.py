"""A result for a person to read. Rows, code and errors are shown as text, never as markup."""

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from opwright.authoring.result import Result, StepOutcome
from opwright.authoring.steps.compare import Disagreement
from opwright.checking.kinds.excerpts import show_beside
from opwright.checking.kinds.wording import describe_diff, describe_question, describe_reach
from opwright.code.fields import fields_read
from opwright.text import count, cut, describe_usage, printable
from opwright.views.terminal import changed_rows

_STYLES = {"verified": "bold green", "ran": "bold cyan", "inconclusive": "bold yellow"}
_ADD_IT = "Add this input to your examples, with the right output:"


def print_code(code: str, language: str = "python") -> None:
    highlighted = Syntax("", language, theme="ansi_dark").highlight(printable(code))
    print()
    Console().print(highlighted, soft_wrap=True)


def print_result(
    result: Result, saved_as: str | None = None, with_code: bool = True, go_on: str = ""
) -> None:
    """`go_on` is the command that asks the questions."""
    print()
    if result.matched_operators:
        _line("Matched: ", ", ".join(result.matched_operators))
    if with_code and result.operator_code:
        print_code(result.operator_code)
    if not result.operator_code:
        for number, step in enumerate(result.job_steps, 1):
            _print_step(number, step)
    _line(f"Verdict: {result.verdict}. ", result.proof, _STYLES.get(result.verdict, "bold red"))
    if result.error:
        _line("", result.error)
    if result.debug_rounds:
        _line(f"After {count(result.debug_rounds, 'repair round')}: ", result.debug_reason)
    if repairs := [draft for draft in result.earlier_drafts if draft.parent]:
        _line(
            f"From the cache, first written with {count(len(repairs), 'repair')}: ",
            repairs[-1].reason,
        )
    for assumption in result.assumptions:
        _line("Assumed: ", assumption)
    print_warnings(result.cautions())
    for name, printed in (("stdout", result.stdout), ("stderr", result.stderr)):
        if printed.strip():
            _line(f"Its {name}:\n", printed.rstrip())
    if result.changes and result.changes.runs:
        _line("Rows: ", result.changes.tally)
        Console().print(changed_rows(result.changes))
    if result.disagreement:
        _line("Two drafts that passed differ. ", _ADD_IT, "yellow")
        for label, value in _sides(result.disagreement):
            _line(f"  {label:<13}", value)
    reads = fields_read(result.operator_code, {}).names
    if result.diff:
        _line("Changes: ", "\n".join(describe_diff(result.diff, reads)))
    if result.coverage:
        _line("Reach: ", describe_reach(result.coverage))
    if result.questions:
        _line("Is this right? ", "\n".join(describe_question(result.questions[0], reads)))
        _line("Go on with: ", go_on)
    print_ending(result, saved_as)


def print_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        _line("Warning: ", warning, "yellow")


def print_ending(result: Result, saved_as: str | None) -> None:
    _line("Tokens: ", describe_usage(result.usage.model_dump(), result.cost))
    if result.success and saved_as:
        _line("Saved: ", saved_as)
    if result.draft_path:
        _line("Draft kept: ", result.draft_path)
    if result.next_step:
        _line("Next: ", result.next_step)


def _print_step(number: int, step: StepOutcome) -> None:
    facts: list[str] = [step.verdict]
    if step.rows_in is not None:
        facts.append(f"{count(step.rows_in, 'row')} in, {step.rows_out:,} out")
    if step.rejected:
        facts.append(f"{step.rejected:,} set aside")
    _line(f"{number}. {step.name}: ", ", ".join(facts), _STYLES.get(step.verdict, "bold red"))
    if step.target:
        _line("   ", cut(" ".join(step.target.split()), 400))


def _line(label: str, text: str, style: str = "bold") -> None:
    Console().print(Text.assemble((label, style), printable(text)), soft_wrap=True)


def _sides(found: Disagreement) -> list[tuple[str, str]]:
    sides = found.chosen, found.other
    outputs = [
        "it set the row aside" if value is None else show_beside(value, [other], 1000)
        for value, other in (sides, sides[::-1])
    ]
    labels = ("input", "this draft", "the other")
    return list(zip(labels, [show_beside(found.input, sides, 1000), *outputs], strict=True))
