"""A run that is killed, or loses its terminal, while it waits at the prompt."""

import os
import pty
from pathlib import Path

import pytest

from tests.helpers import RIGHT, ROWS, jsonl
from tests.interactive.terminals import in_its_own_process, start_at
from tests.scripted import fenced

pytestmark = pytest.mark.slow

WRITE = ("write", "count words", "--workflow", "interactive", "--data", "d.jsonl", "--out", "n.py")


@pytest.fixture(autouse=True)
def desk(monkeypatch, model):
    monkeypatch.setenv("TERM", "xterm")
    jsonl(Path("d.jsonl"), ROWS)
    model.replies = [fenced(RIGHT)]


def test_kill_keeps_the_draft_and_restores_the_terminal():
    with in_its_own_process(*WRITE) as person:
        person.look()
        assert not person.sees_own_typing()
        person.kill()

        assert person.end() == 143
        assert person.sees_own_typing()
    assert "split()" in Path("n.draft.py").read_text()


def test_a_closed_terminal_keeps_the_draft_and_the_report():
    ours, theirs = pty.openpty()
    with start_at(theirs, *WRITE, "--report", "run.html") as run:
        os.close(theirs)
        shown = b""
        # bracketed paste is switched on as the prompt starts
        while b"\x1b[?2004h" not in shown:
            shown += os.read(ours, 4096)
        os.close(ours)

        assert run.wait(30) == 129
    assert "split()" in Path("n.draft.py").read_text() and Path("run.html").exists()
