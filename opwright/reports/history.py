"""The drafts of a run in order, each with where it came from and what became of it."""

from dataclasses import dataclass, field

from opwright.checking.report import Report
from opwright.state import State, Step
from opwright.text import digest

# their work shows as a draft, or elsewhere on the page
_SILENT = {"match", "inject", "execute", "cache"}


@dataclass(frozen=True)
class Event:
    """A check of the draft, or what a node such as the editor said of it."""

    stage: str
    text: str
    verdict: str = ""
    error: str = ""


@dataclass
class Round:
    number: int
    code: str
    stage: str = ""
    # the draft that it was made from, and the reason given for the change
    parent: "Round | None" = None
    diagnosis: str = ""
    events: list[Event] = field(default_factory=list)


class History:
    def __init__(self, state: State) -> None:
        self.rounds = [Round(1, state.operator_code)] * bool(state.operator_code)
        self._current = next(iter(self.rounds), None)
        self._state = state
        self._reports: dict[str, Report] = {}

    def follow(self, step: Step, state: State, reports: dict[str, Report]) -> None:
        before, self._state = self._state, state
        known = next((r for r in reversed(self.rounds) if r.code == state.operator_code), None)
        # a reply with no code in it is a round too
        is_new = state.write_state.tried != before.write_state.tried and state.verdict == "untested"
        if step.stage == "inject" and self._current:
            self._current.code = state.operator_code
        elif (state.operator_code and not known) or (is_new and step.stage in ("write", "rewrite")):
            parent = None if step.stage == "write" else self._current
            diagnosis = state.debug_reason * (state.debug_rounds > before.debug_rounds)
            if step.stage == "execute":
                # a check that adds a plain step to the code says so in its first warning
                diagnosis = next(iter(state.warnings), "")
            number = len(self.rounds) + 1
            self._current = Round(number, state.operator_code, step.stage, parent, diagnosis)
            self.rounds.append(self._current)
        else:
            if self._current and step.stage not in _SILENT and step.result != "skipped":
                self._current.events.append(Event(step.stage, step.result))
            self._current = known or self._current
        self._note_checks(reports)

    def _note_checks(self, reports: dict[str, Report]) -> None:
        """Not from the state, which goes back to the best draft when the last one fails."""
        latest = {digest(entry.code): entry for entry in self.rounds}
        for key, report in reports.items():
            if report is not self._reports.get(key) and key in latest:
                ruling = report.ruling
                check = Event("check", ruling.proof, ruling.verdict, ruling.error or "")
                latest[key].events.append(check)
        self._reports = dict(reports)
