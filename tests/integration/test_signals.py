"""`kill` and a closed terminal end a command as Ctrl-C does."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.helpers import ROWS, jsonl, operator
from tests.scripted import fenced

pytestmark = pytest.mark.slow

# it marks its scratch folder, so that a test can tell when it is under way
HANGS = "open('started', 'w').close()\ntime.sleep(60)"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    jsonl(tmp_path / "rows.jsonl", ROWS)
    (tmp_path / "op.py").write_text(operator("map", HANGS, "import time"))
    return folder


@contextmanager
def hanging(scratch, *arguments, on_hang_up=signal.SIG_DFL):
    line = [sys.executable, "-m", "opwright", *arguments, "--data", "rows.jsonl", "--timeout", "60"]
    with subprocess.Popen(
        line,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, on_hang_up),
    ) as run:
        try:
            while not list(scratch.glob("*/started")):
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.02)
            children = psutil.Process(run.pid).children(recursive=True)
            yield run
            assert children and not any(child.is_running() for child in children)
            assert list(scratch.iterdir()) == []
        finally:
            run.kill()


@pytest.mark.parametrize(
    "arguments, stop, status",
    [
        (["check", "op.py"], signal.SIGTERM, 143),
        (["fix", "op.py"], signal.SIGTERM, 143),
        (["apply", "op.py", "--out", "-"], signal.SIGHUP, 129),
    ],
)
def test_it_says_so_and_leaves_no_worker_or_scratch_folder(scratch, arguments, stop, status):
    with hanging(scratch, *arguments) as run:
        run.send_signal(stop)
        said = run.communicate(timeout=8)[1]

    assert (run.returncode, said.splitlines()[-1]) == (status, f"interrupted by {stop.name}")


def test_a_write_keeps_its_draft_however_many_signals_come(scratch, model):
    model.replies = [fenced(Path("op.py").read_text())]
    with hanging(scratch, "write", "wait", "--out", "new.py") as run:
        for _ in range(5):
            run.terminate()
            time.sleep(0.005)
        said = run.communicate(timeout=8)[1]

    assert run.returncode == 143 and "The draft so far is in new.draft.py" in said
    assert "time.sleep(60)" in Path("new.draft.py").read_text()


def test_under_nohup_a_hang_up_is_still_ignored(scratch):
    with hanging(scratch, "apply", "op.py", "--out", "-", on_hang_up=signal.SIG_IGN) as run:
        run.send_signal(signal.SIGHUP)
        run.terminate()

        assert run.wait(8) == 143


def test_a_program_that_calls_opwright_keeps_its_own_handlers():
    script = (
        "import opwright, signal; opwright.apply('lower_text', [{'text': 'A'}]); "
        "assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL"
    )

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
