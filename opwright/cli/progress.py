"""Shows each stage as it runs, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from rich.console import Console
from rich.text import Text

from opwright.cli.isolation import confirm_isolation
from opwright.models.activity import Exchange, Listener, listening
from opwright.state import Step
from opwright.text import count, cut, printable
from opwright.workflows.graph import BaseNode
from opwright.workflows.hooks import BaseHook
from opwright.workflows.run import Run

# any other node gets no spinner, and so has the terminal to itself
_DOING = {
    "match": "reading the data and matching references",
    "write": "the model is writing",
    "execute": "running in the sandbox",
    "rewrite": "the model is repairing",
    "review": "the editor is reading",
}


class ProgressHook(BaseHook):
    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._spinner = self._console.status("")
        self._doing, self._calls = "", 0

    def before_node(self, run: Run, node: BaseNode) -> None:
        self.start(node.name)

    def after_node(self, run: Run, node: BaseNode, step: Step) -> None:
        self.finish(step)

    def on_error(self, run: Run, node: BaseNode, error: BaseException) -> None:
        self.stop()

    def start(self, stage: str) -> None:
        self._doing, self._calls = f"{stage:<8} {_DOING[stage]}" if stage in _DOING else "", 0
        self._spinner.update(Text(self._doing))
        self._spin()

    def finish(self, step: Step) -> None:
        self.stop()
        if step.result != "skipped" or step.stage == "inject":
            result = "no model call to serve" if step.result == "skipped" else step.result
            name, seconds = (f"{step.stage:<8} ", "bold cyan"), (f" ({step.seconds:.1f} s)", "dim")
            self._console.print(Text.assemble(name, printable(cut(result, 240)), seconds))

    def stop(self) -> None:
        self._doing = ""
        self._spinner.stop()

    def notice(self, text: str) -> None:
        self._console.print(Text(printable(text), style="dim"))
        self._spin()

    def pause(self) -> None:
        self._spinner.stop()

    def exchange(self, _: Exchange) -> None:
        self._calls += 1
        self._spinner.update(Text(f"{self._doing}, {count(self._calls, 'model call')}"))

    def _spin(self) -> None:
        if self._console.is_terminal and self._doing:
            self._spinner.start()


@contextmanager
def showing_progress() -> Iterator[ProgressHook]:
    confirm_isolation()
    progress = ProgressHook()
    heard = Listener(progress.notice, progress.exchange, download_started=progress.pause)
    # stdout is for the result alone, whatever a library prints
    with listening(heard), redirect_stdout(sys.stderr):
        try:
            yield progress
        finally:
            progress.stop()
