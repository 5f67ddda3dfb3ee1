"""`--report`: listens to a session, and writes its page however it ends."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opwright.authoring.draft import Check
from opwright.authoring.events import Event, Step, StepEnded, StepFailed, StepStarted
from opwright.authoring.session import Session
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.reports.about import About
from opwright.storage import require_writable, write_atomically

# their work shows as a draft or its check, or elsewhere on the page
_SILENT = {"match", "inject", "execute", "cache"}


@contextmanager
def reporting_to(path: Path | None, session: Session, about: About) -> Iterator[None]:
    if path is None:
        yield
        return
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so {path} must end in .html.")
    require_writable(path)
    # Pygments is loaded only for a page
    from opwright.reports.page import render_page

    recorder = _Recorder(session)
    session.timeline.listeners.append(recorder.hear)
    try:
        yield
    finally:
        try:
            page = render_page(session, about, recorder.remarks, recorder.stopped)
            write_atomically(path, page)
        except InputError as error:
            # raising would lose the operator, or hide the error that ended the run
            session.warn(f"There is no report. {error}")
            if recorder.stopped:
                listener.get().notice(f"There is no report. {error}")


class _Recorder:
    """A session holds each draft's last check. The page also shows the earlier, and each remark."""

    def __init__(self, session: Session) -> None:
        # by the number of the draft that they are about
        self.remarks: dict[int, list[Check | Step]] = defaultdict(list)
        self.stopped = ""
        self._session = session
        self._checks_seen: set[tuple[int, str]] = set()

    def hear(self, event: Event) -> None:
        history = self._session.history
        match event:
            case StepStarted():
                self._current, self._drafts = history.current, len(history.drafts)
            case StepEnded(step, skipped):
                self.stopped = ""
                made_a_draft = len(history.drafts) > self._drafts
                if not (skipped or made_a_draft or step.stage in _SILENT):
                    self.remarks[self._current].append(step)
                self._note_new_checks()
            case StepFailed(stage, OpwrightError() as error):
                self.stopped = f"It stopped in {stage}. {error}"
            case StepFailed(stage, Exception() as error):
                self.stopped = f"It stopped in {stage}. {type(error).__name__}: {error}"
            case StepFailed(stage):
                self.stopped = f"It was interrupted in {stage}."

    def _note_new_checks(self) -> None:
        for draft in self._session.drafts:
            if draft.check and (draft.number, draft.check.key) not in self._checks_seen:
                self._checks_seen.add((draft.number, draft.check.key))
                self.remarks[draft.number].append(draft.check)
