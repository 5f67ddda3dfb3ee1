"""The fields that a map removes from a question's row. "Right" vouches for that too."""

from opwright.authoring.session import Session
from opwright.checking.evidence import Run
from opwright.data.records import Record
from opwright.web.findings import Findings
from opwright.web.outcomes import run_each


async def removed_by_line(session: Session, findings: Findings) -> dict[int, list[str]]:
    """It covers at least the questions that are open when it returns. No model is called."""
    while findings.base == "MapOperator" and (records := _unknown(findings)):
        if findings.runs_freely:
            runs = await run_each(session, findings.draft.code, records)
            found = {run.line: _removed(run) for run in runs}
            findings.removed |= {line: found.get(line, []) for line, _ in records}
        else:
            findings.removed |= {record.number: _as_checked(findings, record) for record in records}
    return findings.removed


def _unknown(findings: Findings) -> list[Record]:
    """Not those on which it failed, since it may have done so by running out of time."""
    return [
        Record(question.line, question.input)
        for question in findings.questions
        if question.output is not None
        if question.line not in findings.removed and isinstance(question.input, dict)
    ]


def _as_checked(findings: Findings, record: Record) -> list[str]:
    """A row that was not checked is taken to lose what all the checked ones lose."""
    if run := findings.known_run(record.number):
        return _removed(run)
    runs = [run for run in findings.checked_runs if run.after]
    lost = {name for run in runs for name in _removed(run)}
    return [n for n in record.row if n in lost and not any(n in run.after[0] for run in runs)]


def _removed(run: Run) -> list[str]:
    return [name for made in run.after for name in run.before[0] if name not in made]
