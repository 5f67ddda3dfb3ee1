"""Groups the data's rows into kinds, and asks about those that no example speaks for."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from opwright.checking.evidence import Run
from opwright.checking.harness import Harness
from opwright.checking.kinds.census import Kind
from opwright.checking.kinds.counting import Counting, sampled
from opwright.checking.kinds.explaining import labels, why
from opwright.checking.kinds.flips import Flips, flips_of
from opwright.checking.kinds.ranking import Candidate, Ranking
from opwright.checking.kinds.running import (
    MANY_ROWS,
    MAX_STOPS,
    Outcome,
    Runner,
    agree,
    batched,
    rows_of,
)
from opwright.checking.kinds.traits import RIVAL, Traits
from opwright.checking.matching import miss
from opwright.checking.report import with_harness
from opwright.checking.text_fields import inputs_as_text
from opwright.data.examples import Example
from opwright.data.records import Record
from opwright.errors import InputError
from opwright.models.chat import Chat
from opwright.operators.contract import Row
from opwright.operators.paths import value_at
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program
from opwright.text import canonical, count, digest, printable

# the kinds that are run again in other ways, the rarest first
_MOST_RETRIED = 100
_OPTIONAL = ("absent", "rejected", "error", "step")


class Question(BaseModel):
    # the whole real row; for a stream a few rows, and `output` is what it makes of just those
    input: Row | list[Row]
    # in an example's form; None where the operator raised or set the row aside
    output: bool | Row | list[Row] | None
    # as in an example: the fields that a map removed from this row, or wrote only in others
    absent: list[str] = []
    # where there is no output: why the operator set the row aside, or else how it failed
    rejected: str | None = None
    error: str | None = None
    line: int
    rows: int
    why: str
    # the same for the same code, so that a kind that was skipped need not be asked again
    kind: str = Field(default="", exclude=True)
    # in a job, the step that it is about
    step: str | None = None

    def repeats(self, other: "Question") -> bool:
        """A repair renames the kinds, but one that it has left whole still shows the same row."""
        return self.kind == other.kind or canonical(self.input) == canonical(other.input)

    @model_serializer(mode="wrap")
    def _without_blanks(self, dump: SerializerFunctionWrapHandler) -> Any:
        return {name: value for name, value in dump(self).items() if value or name not in _OPTIONAL}


class Coverage(BaseModel):
    rows: int
    kinds: int
    confirmed_kinds: int
    confirmed_rows: int


class KindOfRow(BaseModel):
    # as in `Question`
    kind: str
    label: str
    rows: int
    confirmed: bool
    # of its first rows, 300 at most
    lines: list[int]


class Review(Coverage):
    questions: list[Question]
    # the largest first
    all_kinds: list[KindOfRow] = Field(default_factory=list, exclude=True)


async def review(
    program: Program,
    limits: Limits,
    records: Iterable[Record],
    examples: list[Example],
    chat: Chat,
    *,
    target: str = "",
    most: int = 5,
    settled: Sequence[Row] = (),
    rivals: Sequence[Program] = (),
) -> Review:
    """`settled` holds rows that are meant to be set aside, and `rivals` other drafts."""

    def work(harness: Harness) -> Review:
        with ExitStack() as stack:
            runner, others = stack.enter_context(Runner(harness, program)), []
            # a model's answers differ by themselves, and each costs a call
            for rival in () if runner.calls_model else rivals:
                with suppress(InputError):
                    others.append(stack.enter_context(Runner(harness, rival)))
            alike = [o for o in others if o.base == runner.base and not o.calls_model]
            reviewer = _Reviewer(runner, alike, target)
            return reviewer.review(records, examples, settled, most)

    return await with_harness(work, program, limits, MANY_ROWS, chat)


class _Reviewer:
    def __init__(self, runner: Runner, rivals: list[Runner], target: str) -> None:
        self._runner, self._rivals = runner, rivals
        self._counting = Counting(runner, target)
        self._describer, self._census = self._counting.describer, self._counting.census

    def review(
        self, records: Iterable[Record], examples: list[Example], settled: Sequence[Row], most: int
    ) -> Review:
        runner = self._runner
        # first, so that a model's budget goes to these before the sample
        met = [e for e in examples if self._meets(e)]
        batches: Iterable[list[Record]] = batched(records, runner)
        if runner.calls_model:
            batches = [sampled(batches, runner)]
        for batch, outcomes in runner.over(batches):
            self._counting.add(batch, outcomes, self._rivalry(rows_of(batch), outcomes))
        late_fault, cut_short = runner.late_fault, runner.stops >= MAX_STOPS
        kinds = self._census.kinds()

        shown = self._confirmed(kinds, met, settled)
        unconfirmed = {traits: kind for traits, kind in kinds.items() if traits not in shown}
        # a row whose right result is known needs a repair, and no second question
        known = {self._as_read(example.rows) for example in examples}
        known.update(self._as_read([row]) for row in settled)
        open_kinds = [
            t
            for t, kind in unconfirmed.items()
            if self._as_read(rows_of(kind.context)) not in known
        ]

        rarest = set(sorted(open_kinds, key=lambda traits: kinds[traits].rows)[:_MOST_RETRIED])
        largest = sorted(kinds, key=lambda traits: -kinds[traits].rows)
        ordinary = kinds[largest[0]].record.row if kinds else {}
        candidates = [self._candidate(t, kinds[t], t in rarest, ordinary) for t in open_kinds]
        if late_fault and late_fault.kind != "model" and not any(c.fault for c in candidates):
            raise InputError(f"The operator fails on the data: {printable(late_fault.message)}")
        sizes = {traits: kinds[traits].rows for traits in largest}
        ranking = Ranking(sizes, shown, runner.probed)
        all_kinds = [
            KindOfRow(
                kind=_name(traits),
                label=label,
                rows=kinds[traits].rows,
                confirmed=traits in shown,
                lines=kinds[traits].lines,
            )
            for traits, label in zip(sizes, labels(sizes, ranking, runner.probed), strict=True)
        ]
        none = "no example" if len(met) == len(examples) else "no example that it meets"
        note = ""
        if runner.calls_model:
            note = f" (counted in a sample of {count(self._census.rows, 'row')})"
        elif cut_short:
            note = " (the rest of the data was not read)"
        questions = []
        for chosen in ranking.best(candidates, most):
            reason = why(chosen, ranking, runner.probed, none) + note
            questions.append(self._question(chosen.traits, kinds[chosen.traits], reason))
        return Review(
            rows=self._census.rows,
            kinds=len(kinds),
            confirmed_kinds=len(kinds) - len(unconfirmed),
            confirmed_rows=self._census.rows - sum(kind.rows for kind in unconfirmed.values()),
            questions=questions,
            all_kinds=all_kinds,
        )

    def _confirmed(
        self, kinds: dict[Traits, Kind], met: list[Example], settled: Sequence[Row]
    ) -> set[Traits]:
        """The kinds of the examples, whether or not the data has such rows."""
        inputs = [example.rows for example in met]
        inputs += inputs_as_text(
            met, [row for kind in kinds.values() for row in rows_of(kind.context)]
        )
        for row in settled:
            if (fault := self._runner.whole([row])[2]) and fault.kind == "rejected":
                inputs.append([row])
        shown = {traits for rows in filter(None, inputs) for traits in self._kinds_of(rows)}
        # the very rows of a question settle it, even if they go another way on their own
        answered = set(map(self._as_read, inputs))
        return shown | {
            t for t, kind in kinds.items() if self._as_read(rows_of(kind.context)) in answered
        }

    def _meets(self, example: Example) -> bool:
        _, output, fault = self._runner.whole(example.rows)
        return not miss(example, Run("", example.rows, output, fault))

    def _rivalry(self, rows: list[Row], outcomes: list[Outcome]) -> list[list[Traits]]:
        if self._runner.is_stream:
            return []
        return [
            [
                frozenset() if agree(ours, theirs) else frozenset([RIVAL])
                for ours, theirs in zip(outcomes, rival.each(rows), strict=True)
            ]
            for rival in self._rivals
        ]

    def _kinds_of(self, rows: list[Row]) -> list[Traits]:
        outcomes = self._runner.whole(rows)[0]
        if len(outcomes) != len(rows):
            return []
        described = self._describer.describe(rows, outcomes, self._rivalry(rows, outcomes))
        return list(map(self._census.kind_of, described))

    def _as_read(self, rows: list[Row]) -> str:
        fields = self._describer.fields
        return canonical([[[f in r, r.get(f, value_at(r, f))] for f in fields] for r in rows])

    def _alone(self, kind: Kind) -> Outcome:
        """What comes of just the rows that a question shows."""
        if not self._runner.is_stream or (kind.outcome[2] and kind.outcome[2].kind == "stopped"):
            return kind.outcome
        return (), *self._runner.whole(rows_of(kind.context))[1:]

    def _candidate(self, traits: Traits, kind: Kind, retry: bool, ordinary: Row) -> Candidate:
        outcome = self._alone(kind) if retry else kind.outcome
        flips, disputed = Flips(), False
        if retry and not outcome[2] and not self._runner.calls_model:
            flips = flips_of(self._runner, self._describer, kind, outcome[1], ordinary)
            for rival in self._rivals if self._runner.is_stream else ():
                disputed |= not agree(outcome, ((), *rival.whole(rows_of(kind.context))[1:]))
        return Candidate(traits, kind.rows, outcome[2], flips, disputed or RIVAL in traits)

    def _question(self, traits: Traits, kind: Kind, reason: str) -> Question:
        outcome = self._alone(kind)
        error = self._runner.error_of(fault := outcome[2])
        rejected = printable(fault.message or "no reason given") if fault and not error else None
        return Question(
            input=rows_of(kind.context) if self._runner.is_stream else kind.record.row,
            output=self._describer.example_form(outcome),
            absent=self._describer.absent(kind.record.row, outcome),
            rejected=rejected,
            error=error,
            line=kind.record.number,
            rows=kind.rows,
            why=reason,
            kind=_name(traits),
        )


def _name(traits: Traits) -> str:
    return digest(sorted(map(str, traits)))
