"""`--report`: watches a run, and writes its page however it ends."""

from pathlib import Path

from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.reports.history import History
from opwright.state import Step
from opwright.storage import require_writable, write_atomically
from opwright.text import digest
from opwright.workflows.graph import BaseNode
from opwright.workflows.hooks import BaseHook
from opwright.workflows.run import Run, work_of


class ReportHook(BaseHook):
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, so {path} must end in .html.")
        require_writable(path)
        self._path, self._stopped = path, ""

    def before_run(self, run: Run) -> None:
        self._history = History(run.state)

    def after_node(self, run: Run, node: BaseNode, step: Step) -> None:
        self._stopped = ""
        self._history.follow(step, run.state, work_of(run).context.reports)

    def on_error(self, run: Run, node: BaseNode, error: BaseException) -> None:
        if isinstance(error, Exception):
            kind = f"{type(error).__name__}: " * (not isinstance(error, OpwrightError))
            self._stopped = f"It stopped in {node.name}. {kind}{error}"
        else:
            self._stopped = f"It was interrupted in {node.name}."

    def after_run(self, run: Run) -> None:
        # Pygments is loaded only for a page
        from opwright.reports.page import render_page

        work = work_of(run)
        checked = work.context.reports.get(digest(work.state.operator_code))
        evidence = checked.evidence if checked and work.state.verdict != "untested" else None
        page = render_page(work.state, work.result(), evidence, self._history.rounds, self._stopped)
        try:
            write_atomically(self._path, page)
        except InputError as error:
            # raising would lose the operator, or hide the error that ended the run
            run.warn(f"There is no report. {error}")
            if self._stopped:
                listener.get().notice(f"There is no report. {error}")
