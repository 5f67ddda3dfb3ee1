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
from opwright.workflows.steps import Watcher

_DOING = {
    "match": "reading the data and matching references",
    "write": "the model is writing",
    "execute": "running in the sandbox",
    "rewrite": "the model is repairing",
}


@contextmanager
def showing_progress() -> Iterator[Watcher]:
    confirm_isolation()
    console = Console(stderr=True, soft_wrap=True)
    spinner = console.status("")
    doing, calls = "", 0

    def started(stage: str) -> None:
        nonlocal doing, calls
        doing, calls = f"{stage:<8} {_DOING.get(stage, '')}", 0
        spinner.update(Text(doing))
        if console.is_terminal:
            spinner.start()

    def finished(step: Step) -> None:
        spinner.stop()
        if step.result != "skipped" or step.stage == "inject":
            result = "no model call to serve" if step.result == "skipped" else step.result
            name, seconds = (f"{step.stage:<8} ", "bold cyan"), (f" ({step.seconds:.1f} s)", "dim")
            console.print(Text.assemble(name, printable(cut(result, 240)), seconds))

    def notice(text: str) -> None:
        console.print(Text(printable(text), style="dim"))
        # a download draws a progress bar of its own
        if text.startswith("Downloading"):
            spinner.stop()
        elif console.is_terminal and doing:
            spinner.start()

    def exchange(_: Exchange) -> None:
        nonlocal calls
        calls += 1
        spinner.update(Text(f"{doing}, {count(calls, 'model call')}"))

    # stdout is for the result alone, whatever a library prints
    with listening(Listener(notice, exchange)), redirect_stdout(sys.stderr):
        try:
            yield Watcher(started, finished)
        finally:
            spinner.stop()
