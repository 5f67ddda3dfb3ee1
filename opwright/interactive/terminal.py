"""Questions to the person at the terminal, and their editor. It all goes through stderr."""

import asyncio
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.output.vt100 import Vt100_Output

from opwright.blocking import in_daemon_thread
from opwright.code.syntax import MAX_SOURCE_CHARACTERS
from opwright.errors import InputError
from opwright.text import encodable, printable


class Terminal:
    def __init__(self) -> None:
        self._input, self._output = create_input(sys.stdin), Vt100_Output.from_pty(sys.stderr)
        # one line needs no cursor reports, and a terminal that sends none would hold up each prompt
        self._output.enable_cpr = False
        self._history = InMemoryHistory()

    async def ask(self, question: str, start: str = "") -> str:
        """`start` is there to be edited. Raises EOFError for Ctrl-D."""
        session: PromptSession[str] = PromptSession(
            history=self._history, input=self._input, output=self._output
        )
        try:
            answer = await session.prompt_async(
                printable(question), default=start, handle_sigint=False, set_exception_handler=False
            )
        except KeyboardInterrupt:
            # here Ctrl-C is only a key; as a signal, it ends the run as it does at any other time
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(2)
            raise EOFError from None
        return encodable(answer).strip()

    async def confirm(self, question: str) -> bool:
        return (await self.ask(f"{question} [y/N] ")).lower() in ("y", "yes")

    async def edit(self, text: str, name: str) -> str:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with tempfile.TemporaryDirectory(prefix="opwright-") as folder:
            path = Path(folder, name)
            path.write_text(text, encoding="utf-8")
            if status := await in_daemon_thread(_run_editor, editor, path):
                raise InputError(f"{editor} ended with status {status}, so nothing was changed.")
            try:
                edited = path.read_text(encoding="utf-8-sig")
            except (OSError, UnicodeError):
                raise InputError("The edited file is gone, or is not UTF-8 text.") from None
        if len(edited) > max(MAX_SOURCE_CHARACTERS, 2 * len(text)):
            raise InputError(f"The edited file is over {MAX_SOURCE_CHARACTERS:,} characters.")
        return edited


def _run_editor(editor: str, path: Path) -> int:
    try:
        # stdout may be a pipe that waits for the result
        return subprocess.run([*shlex.split(editor), path], stdout=sys.stderr).returncode
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot start the editor {editor}: {problem}. Set EDITOR to one that is installed."
        ) from None
