"""Finds the fenced blocks of the manual, and runs those in shell."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from tests.helpers import ROOT

MANUAL = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SHELL = ("sh", "bash", "shell", "")

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.M | re.S)
_PRELUDE = """set -eo pipefail
python() {{ {python} "$@"; }}
opwright() {{
  case " $* " in *" --data - "*) python -m opwright "$@"; return;; esac
  local call=$(mktemp -d "{folder}/XXXXXX") status
  printf '%s\\0' "$PWD" "$@" >"$call/line"
  for name in $(compgen -e); do printf '%s=%s\\0' "$name" "${{!name}}"; done >"$call/env"
  mkfifo "$call/status"
  echo "$call" >&{asking}
  read -r status <"$call/status"
  cat "$call/err" >&2
  cat "$call/out" || true
  return "$status"
}}
"""


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    # of its first line, in the page
    number: int

    def commands(self):
        """In shell, each line with its continuations; otherwise the whole block."""
        return re.findall(r"(?:.*\\\n)*.*\n", self.text) if self.language in SHELL else [self.text]


def blocks_of(text):
    return [
        Block(found[2], textwrap.dedent(found[3]), text.count("\n", 0, found.start(3)) + 1)
        for found in _FENCE.finditer(text)
    ]


def words_of(command):
    """The first command of a line, without its comment, pipe or redirection."""
    words = shlex.split(command.replace("\\\n", " "), comments=True)
    ends = [place for place, word in enumerate(words) if re.match(r"[|&;]+$|\d?[<>]", word)]
    return words[: min(ends, default=None)]


def run_shell(script, cli):
    """Runs it in bash, whose `opwright` hands each call to `cli` in this process.

    A process for each call would spend seconds on importing litellm. One that reads standard
    input does get its own.
    """
    asked, asking = os.pipe()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as printed:
        prelude = _PRELUDE.format(python=shlex.quote(sys.executable), folder=folder, asking=asking)
        streams = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
        line = ["bash", "-c", prelude + script]
        with subprocess.Popen(line, pass_fds=[asking], **streams) as shell:
            os.close(asking)
            with os.fdopen(asked) as calls:
                for call in calls:
                    _serve(Path(call.strip()), cli)
        printed.seek(0)
        return shell.returncode, printed.read()


def _serve(call, cli):
    folder, *arguments = (call / "line").read_text().split("\0")[:-1]
    environment = dict(pair.split("=", 1) for pair in (call / "env").read_text().split("\0")[:-1])
    here, status = Path.cwd(), 99
    try:
        os.chdir(folder)
        with patch.dict(os.environ, environment, clear=True):
            done = cli(*arguments)
        (call / "out").write_text(done.out)
        (call / "err").write_text(done.err)
        status = done.status
    finally:
        os.chdir(here)
        # also after a crash, or the shell would wait for ever
        (call / "status").write_text(f"{status}\n")
