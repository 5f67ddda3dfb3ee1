"""Where the kernel offers no confinement."""

import json
import os
import pty
import subprocess
import sys

import pytest

from opwright.sandbox.preflight import confinement_problem
from tests.helpers import ROOT, ROWS, command, jsonl, needs_kernel

CHECK = ("check", "lower_text", "--data", "rows.jsonl", "--json")


@pytest.fixture
def unconfinable(tmp_path, monkeypatch):
    jsonl(tmp_path / "rows.jsonl", ROWS)
    monkeypatch.delenv("OPWRIGHT_ALLOW_UNCONFINED", raising=False)
    prefix = [] if confinement_problem() else [sys.executable, ROOT / "tests/without_landlock.py"]

    def run(*arguments, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams
        line = [*prefix, sys.executable, "-m", "opwright", *arguments]
        return subprocess.run(line, stdout=subprocess.PIPE, text=True, timeout=60, **streams)

    return run


@pytest.mark.parametrize("arguments", [CHECK, ("write", "count words", "--data", "rows.jsonl")])
def test_it_refuses_before_any_model_call(unconfinable, model, arguments):
    done = unconfinable(*arguments)

    assert done.returncode == 2
    assert "OPWRIGHT_ALLOW_UNCONFINED=1" in done.stderr
    assert model.requests == []


def test_once_allowed_it_runs_and_says_how(unconfinable, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_ALLOW_UNCONFINED", "1")
    result = json.loads(unconfinable(*CHECK).stdout)

    assert (result["verdict"], result["isolation"]) == ("ran", "process")


@pytest.mark.parametrize("answer, status", [(b"y\n", 0), (b"\n", 2)])
def test_at_a_terminal_it_asks(unconfinable, answer, status):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    done = unconfinable(*CHECK, stdin=theirs, stderr=theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)

    assert b"Run it unconfined? [y/N]" in shown
    assert done.returncode == status


def problem_after(start_up, *prefix):
    """What a worker says of its confinement, if this code ran as its Python started."""
    code = (
        f"{start_up}\nimport os\nfrom opwright.sandbox.channel import Confine\n"
        "from opwright.sandbox.child.confine import confine\n"
        "print(confine(Confine([], 2 << 30, 0, 1 << 20, None, True), os.getppid()))"
    )
    return subprocess.check_output([*prefix, sys.executable, "-c", code], text=True).strip()


@needs_kernel
def test_a_kernel_with_an_odd_version_and_no_landlock_is_reported():
    odd = "import platform; platform.release = lambda: '6.1.85+'"
    without_landlock = (sys.executable, ROOT / "tests/without_landlock.py")

    assert problem_after(odd) == ""
    assert "refused Landlock" in problem_after(odd, *without_landlock)


@needs_kernel
def test_a_thread_that_the_rules_would_miss_is_reported():
    thread = "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()"

    assert "starts a thread" in problem_after(thread)


@needs_kernel
@pytest.mark.parametrize("inside", ["the project", "OPWRIGHT_HOME"])
def test_a_folder_of_the_users_among_the_packages_is_refused(tmp_path, monkeypatch, inside):
    (folder := tmp_path / "site-packages" / "mine").mkdir(parents=True)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(folder.parent)]))
    data = jsonl(tmp_path / "rows.jsonl", ROWS)
    if inside == "the project":
        monkeypatch.chdir(folder)
    else:
        monkeypatch.setenv(inside, str(folder))
    done = command("apply", "lower_text", "--data", data, "--out", "-", stdin=subprocess.DEVNULL)

    assert (done.returncode, done.stdout) == (2, "")
    assert f"could read your files in {folder}" in done.stderr
