"""The form in which a user says what a row should have become, and the answer that it gives."""

import heapq
from dataclasses import dataclass
from typing import Any

from opwright.authoring.narrowing import STAND_IN
from opwright.checking.alignment import MISSING
from opwright.checking.evidence import Run, produced
from opwright.data.examples import Answer, SetAside, checked_example
from opwright.data.records import Record
from opwright.data.typed import as_typed, typed_value
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.text import canonical
from opwright.web.desk import Desk
from opwright.web.findings import Findings
from opwright.web.forms import Form
from opwright.web.outcomes import run_each, run_together

MAX_OUTPUT_ROWS = 100
_STREAM_ROWS = 5


@dataclass(frozen=True)
class Entry:
    # of its input in the form
    key: str
    field: str
    # MISSING for a field that the operator removed from this row, or writes only in others
    value: Any
    # the operator writes this field; the others are folded away
    is_written: bool

    @property
    def text(self) -> str:
        if self.value is MISSING:
            return ""
        items = self.value if isinstance(self.value, list) else []
        if items and all(isinstance(item, dict) for item in items):
            # a line for each, as for the turns of a chat
            return "[" + ",\n ".join(map(as_typed, items)) + "]"
        return as_typed(self.value)

    def typed_in(self, form: Form) -> Any:
        text = form.get(self.key, self.text)
        if text == self.text:
            return self.value
        return typed_value(text) if text else None


@dataclass(frozen=True)
class Correction:
    run: Run
    base: str
    # the rows that came out, to be edited; or if none did, one to start from
    rows: list[list[Entry]]
    # a further row, where an operator may give any number
    spare: list[Entry]

    @property
    def fate(self) -> str:
        """The form's first choice."""
        if self.base == "FilterOperator" and self.run.after:
            return "drop"
        return "keep"

    def answer_in(self, form: Form) -> Answer:
        row = self.run.before[0]
        if form["fate"] == "aside" and self.base != "StreamOperator":
            return SetAside(row)
        if self.base == "FilterOperator":
            return checked_example(row, form["fate"] == "keep")
        if self.base == "MapOperator":
            return checked_example(row, form["fate"] != "drop" and self._fields_in(form))
        wanted = [entries for at, entries in enumerate(self.rows) if not form[f"leave-out.{at}"]]
        wanted += [self.spare] if form["add"] else []
        output = [{entry.field: entry.typed_in(form) for entry in entries} for entries in wanted]
        return checked_example(self.run.before if self.base == "StreamOperator" else row, output)

    def _fields_in(self, form: Form) -> Row:
        """Those that the operator writes, and any other that the user has changed or added."""
        fields = {}
        for entry in self.rows[0]:
            value = entry.typed_in(form)
            if value is MISSING:
                continue
            is_changed = entry.value is MISSING or canonical(value) != canonical(entry.value)
            if entry.is_written or is_changed:
                fields[entry.field] = value
        if name := form["new-field"].strip():
            fields[name] = typed_value(form["new-value"]) if form["new-value"] else None
        if not fields:
            raise InputError("Change a value, or add a field, to say what this row should become.")
        return fields


async def correction_at(desk: Desk, findings: Findings, form: Form) -> Correction:
    """The form gives a line, or the label of a row that a stream made."""
    if form["made"]:
        run = await _as_stream(desk, findings, _rows_behind(findings, form["made"]))
    else:
        run = await _run_at(desk, findings, form.number("line"))
    if len(run.after) > MAX_OUTPUT_ROWS:
        raise InputError(f"It gives over {MAX_OUTPUT_ROWS} rows. Ask for the change in words.")
    examples = [e.output for e in desk.session.request.examples if isinstance(e.output, dict)]
    written = [
        *produced([*findings.checked_runs[:200], run]),
        *(key for e in examples for key in e if key != STAND_IN),
    ]
    like = next((other.after[0] for other in [run, *findings.checked_runs] if other.after), {})
    if findings.base in ("StreamOperator", "ExpandOperator"):
        rows = run.after
        spare = {name: run.before[0].get(name) for name in like or run.before[0]}
    else:
        made = run.after[0] if run.after else run.before[0]
        lacking = [name for name in (*written, *run.before[0]) if name not in made]
        rows, spare = [made | dict.fromkeys(lacking, MISSING if run.after else None)], {}

    def entries(place: object, row: Row) -> list[Entry]:
        return [
            Entry(f"value.{place}.{at}", name, value, name in written)
            for at, (name, value) in enumerate(row.items())
        ]

    edited = [entries(at, row) for at, row in enumerate(rows)]
    return Correction(run, findings.base, edited, entries("spare", spare))


def _rows_behind(findings: Findings, label: str) -> list[Row]:
    """The few inputs that share the most values with a row that was made, in the file's order."""
    made = next((run for run in findings.checked_runs if run.label == label and run.after), None)
    if not made or not (evidence := findings.evidence):
        raise InputError("There is no such row. Reload the page.")
    rows, values = (evidence.whole or evidence.finished[0]).before, made.after[0].items()

    def shared(at: int) -> int:
        return sum(rows[at].get(name, MISSING) == value for name, value in values)

    return [rows[at] for at in sorted(heapq.nlargest(_STREAM_ROWS, range(len(rows)), shared))]


async def _as_stream(desk: Desk, findings: Findings, rows: list[Row]) -> Run:
    """A stream's example is a few rows, since what it makes of one may depend on the others."""
    if not findings.runs_freely:
        return Run("", rows)
    return await run_together(desk.session, findings.draft.code, rows)


async def _run_at(desk: Desk, findings: Findings, line: int) -> Run:
    """What the operator makes of the row. No model is called for it."""
    session, code = desk.session, findings.draft.code
    question = findings.question_at(line)
    if question and isinstance(question.input, list):
        output = question.output if isinstance(question.output, list) else []
        return Run("", question.input, output)
    if findings.is_stream:
        rows = [row for _, row in await desk.dataset.records_up_to(line, _STREAM_ROWS)]
        return await _as_stream(desk, findings, rows)
    if known := findings.known_run(line):
        return known
    if question and isinstance(question.input, dict):
        records = [Record(line, question.input)]
    else:
        records = await desk.dataset.records_at([line])
    if findings.runs_freely:
        return (await run_each(session, code, records))[0]
    row = records[0].row
    match question and question.output:
        case dict(fields):
            return Run("", [row], [row | fields])
        case list(rows):
            return Run("", [row], rows)
        case True:
            return Run("", [row], [row])
    return Run("", [row])
