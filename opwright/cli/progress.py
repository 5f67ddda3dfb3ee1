"""Shows each stage as it runs, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from rich.console import Console
from rich.text import Text

from opwright.authoring.events import Event, Step, StepEnded, StepStarted
from opwright.cli.isolation import confirm_isolation
from opwright.models.activity import Exchange, Listener, listening
from opwright.text import count, cut, printable

# any other step gets no spinner, and so has the terminal to itself
_DOING = {
    "plan": "the model is planning",
    "match": "reading the data and matching references",
    "write": "the model is writing",
    "execute": "running in the sandbox",
    "rewrite": "the model is repairing",
    "apply": "running over all the data",
    "review": "the editor is reading",
}


class Progress:
    """A listener of a session, and of the models."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self.spinner = self._console.status("")
        self._doing, self._calls = "", 0

    def __call__(self, event: Event) -> None:
        self.stop()
        match event:
            case StepStarted(stage) if stage in _DOING:
                self._doing, self._calls = f"{stage:<8} {_DOING[stage]}", 0
                self.spinner.update(Text(self._doing))
                self._spin()
            case StepEnded(step, skipped=False):
                self._print(step, step.result)
            case StepEnded(step) if step.stage == "inject":
                self._print(step, "no model call to serve")

    def stop(self) -> None:
        self._doing = ""
        self.spinner.stop()

    def notice(self, text: str) -> None:
        self._console.print(Text(printable(text), style="dim"))
        self._spin()

    def status(self, text: str) -> None:
        self.spinner.update(Text(text or self._doing))

    def exchange(self, _: Exchange) -> None:
        self._calls += 1
        self.spinner.update(Text(f"{self._doing}, {count(self._calls, 'model call')}"))

    def _print(self, step: Step, result: str) -> None:
        name, seconds = (f"{step.stage:<8} ", "bold cyan"), (f" ({step.seconds:.1f} s)", "dim")
        self._console.print(Text.assemble(name, printable(cut(result, 240)), seconds))

    def _spin(self) -> None:
        if self._console.is_terminal and self._doing:
            self.spinner.start()


@contextmanager
def showing_progress() -> Iterator[Progress]:
    confirm_isolation()
    progress = Progress()
    heard = Listener(progress.notice, progress.exchange, progress.spinner.stop, progress.status)
    # stdout is for the result alone, whatever a library prints
    with listening(heard), redirect_stdout(sys.stderr):
        try:
            yield progress
        finally:
            progress.stop()
