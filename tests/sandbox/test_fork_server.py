import multiprocessing
import os
from pathlib import Path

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
    child = multiprocessing.get_context("fork").Process(target=look)
    child.start()
    child.join()
    assert child.exitcode == 0 and look()["text"] == "a"
    assert server.is_running() and server.ppid() == os.getpid()


def test_a_broken_installation_is_named(monkeypatch):
    monkeypatch.setattr(fork_server, "_servers", {})
    monkeypatch.setattr(fork_server, "_import_path", lambda: [str(Path(os.__file__).parent)])
    with pytest.raises(opwright.OpwrightError, match="(?s)did not start.*No module named"):
        look()
