"""What the person has seen and said so far, and every change that they can make to the run."""

from dataclasses import dataclass, field
from typing import Any, Literal

from opwright.checking.changes import runs_of
from opwright.checking.evidence import Evidence
from opwright.data.examples import Example
from opwright.target import bounded_target
from opwright.text import digest
from opwright.workflows.candidates import Candidates
from opwright.workflows.interactive.checkpoint import Checkpoint
from opwright.workflows.interactive.controller import Turn
from opwright.workflows.interactive.screen import Screen
from opwright.workflows.interactive.terminal import Terminal
from opwright.workflows.run import Run, work_of

Next = Literal["gate", "write", "execute", "compare", "rewrite", "controller", "finish", "leave"]


@dataclass
class Session:
    # how many independent drafts to write at a time
    candidates: int
    terminal: Terminal = field(default_factory=Terminal)
    screen: Screen = field(default_factory=Screen)
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    next: Next = "gate"
    # the request as it was given, and what has been asked for since
    goal: str = ""
    feedback: list[str] = field(default_factory=list)
    # for the next node: the change to make, or the words to interpret
    words: str = ""
    turns: list[Turn] = field(default_factory=list)
    # the code of every draft; its number is its place here
    drafts: list[str] = field(default_factory=list)
    # what the gate is to show first: drafts, each with the code that it was made from, or rows
    unseen: list[tuple[str, str]] = field(default_factory=list)
    has_run: bool = False
    # how many more to write, and those that the next run is to compare
    unwritten: int = 0
    batch: list[str] = field(default_factory=list)
    ran: Candidates = field(default_factory=Candidates)

    def take(self, run: Run, code: str, earlier: str = "") -> None:
        """The one way for code to become the draft: untested, and next to be shown."""
        run.set_code(code)
        self.batch = []
        self.number(run.state.operator_code)
        self.unseen.append((run.state.operator_code, earlier))

    def show_news(self, run: Run) -> None:
        state, evidence = run.state, evidence_of(run)
        for code, earlier in self.unseen:
            self.screen.draft(self.number(code), code, earlier)
        if len(self.batch) > 1 and self.unseen:
            last = self.number(state.operator_code)
            self.screen.say(f"\nr runs these {len(self.batch)} drafts. Other keys act on {last}.")
        if self.has_run and evidence and state.verdict != "untested":
            self.screen.outcome(self.number(state.operator_code), state, runs_of(evidence))
        self.unseen, self.has_run = [], False

    def number(self, code: str) -> int:
        if code not in self.drafts:
            self.drafts.append(code)
        return self.drafts.index(code) + 1

    def ask_for_drafts(self) -> None:
        self.unwritten, self.batch, self.next = self.candidates, [], "write"

    def ask_for_change(self, run: Run, wish: str) -> None:
        wish = " ".join(wish.split())
        self.set_feedback(run, [*(old for old in self.feedback if old != wish), wish])
        self.words, self.batch, self.next = wish, [], "rewrite"
        if not run.state.operator_code:
            self.ask_for_drafts()

    def ask_for_run(self, run: Run, codes: list[str] | None = None) -> None:
        self.batch = codes or self.batch or [run.state.operator_code]
        self.ran, self.next = Candidates(), "execute"

    def set_feedback(self, run: Run, feedback: list[str]) -> None:
        """It joins the request, which every later prompt and the saved notes then carry."""
        target = "\n".join([self.goal, *(f"Also: {wish}" for wish in feedback)])
        amend(run, target=bounded_target(target))
        self.feedback = feedback

    def set_examples(self, run: Run, examples: list[Example]) -> None:
        """A verdict is about the examples as they were, so it goes with them."""
        amend(run, examples=examples)
        work_of(run).candidates = Candidates()
        run.set_code(run.state.operator_code)


def amend(run: Run, **fields: Any) -> None:
    work = work_of(run)
    work.state = work.state.model_copy(update=fields)


def evidence_of(run: Run) -> Evidence | None:
    report = work_of(run).context.reports.get(digest(run.state.operator_code))
    return report.evidence if report else None
