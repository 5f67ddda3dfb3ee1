import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

import opwright
from opwright.sandbox import fork_server
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program, Worker
from tests.helpers import workers

OPERATOR = """
import builtins, os, random
from opwright import MapOperator
class Looks(MapOperator):
    def map(self, row):
        was_marked, builtins.mark = hasattr(builtins, "mark"), True
        found = []
        for number in range(1000):
            try:
                os.fstat(number)
                found.append(number)
            except OSError:
                pass
        return {"marked": was_marked, "open": len(found), "drawn": random.random()}
"""


def look(_=None):
    (row,) = opwright.apply("looks.py", [{"text": "a"}])
    return row


@pytest.fixture(autouse=True)
def operator(tmp_path):
    (tmp_path / "looks.py").write_text(OPERATOR)


def test_a_worker_inherits_nothing_from_the_one_before_or_beside_it():
    first = look()
    with Worker(Program(""), Limits()), Worker(Program(""), Limits()):
        second = look()
    assert not first["marked"] and not second["marked"]
    assert first["open"] == second["open"] and first["drawn"] != second["drawn"]
    assert not workers()


def test_a_server_that_was_killed_is_replaced():
    look()
    server = fork_server._servers[0]._popen
    server.kill()
    server.wait()
    assert look()["text"] == "a"


def test_a_forked_process_leaves_its_parent_the_server():
    look()
    server = psutil.Process(fork_server._servers[0]._popen.pid)
    assert in_a_forked_process(look) == 0 and look()["text"] == "a"
    assert server.is_running() and server.ppid() == os.getpid()


def test_a_broken_installation_is_named(monkeypatch):
    monkeypatch.setattr(fork_server, "_servers", {})
    monkeypatch.setattr(fork_server, "_import_path", lambda: [str(Path(os.__file__).parent)])
    with pytest.raises(opwright.OpwrightError, match="(?s)did not start.*No module named"):
        look()


def in_a_forked_process(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(20)
    child.kill()
    return child.exitcode


def test_a_process_that_was_forked_while_a_worker_started_does_not_hang():
    def check():
        assert opwright.check("looks.py", [{"text": "a"}]).verdict != "untested"

    check()
    with fork_server._lock:
        assert in_a_forked_process(check) == 0


def test_the_server_ends_with_its_owner_though_a_process_forked_from_that_lives_on():
    script = """
import os, sys, opwright
from opwright.sandbox import fork_server
opwright.apply("looks.py", [{"text": "a"}])
if os.fork():
    print(fork_server._servers[0]._popen.pid, flush=True)
sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=PIPE, stdout=PIPE) as owner:
        server = psutil.Process(int(owner.stdout.readline()))
        owner.kill()
        with suppress(psutil.NoSuchProcess):
            deadline = time.monotonic() + 10
            while server.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.02)


@pytest.mark.parametrize(
    "as_a_daemon", ["signal.signal(signal.SIGCHLD, signal.SIG_IGN)", "os.closerange(0, 3)"]
)
def test_it_serves_a_daemon(as_a_daemon):
    script = f"""
import os, signal, opwright
from opwright.sandbox import fork_server
{as_a_daemon}
opwright.apply("looks.py", [{{"text": "a"}}])
server = fork_server._servers[0]
assert opwright.apply("looks.py", [{{"text": "a"}}])[0]["text"] == "a"
os._exit(fork_server._servers[0] is not server)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
