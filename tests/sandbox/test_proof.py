"""A worker counts as confined only once it has been refused. Seatbelt itself needs a Mac."""

import socket
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from opwright.sandbox import fork_server
from opwright.sandbox.bait import Bait
from opwright.sandbox.child import seatbelt
from opwright.sandbox.child.proof import unproved
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program, Worker
from tests.helpers import ROOT, needs_kernel

ACTS = ("read a planted file", "write outside its folder", "connect to a listener")
CONFINED_WITH = """
import os, sys, types
from pathlib import Path
from opwright.sandbox.channel import Confine
from opwright.sandbox.child import confine, proof, seatbelt
{change}
settings = Confine([], 2 << 30, 0, 1 << 20, None, True)
problem = confine.confine(settings, os.getppid())
print(problem or proof.unproved(Path(sys.argv[1]), int(sys.argv[2])))
"""
A_MAC = """
sys.platform = "darwin"
def library(name):
    return types.SimpleNamespace(sandbox_init_with_parameters=lambda *_: {status})
seatbelt.ctypes.CDLL = library
"""


def problem_with(change, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with closing(Bait()) as bait:
        line = [
            sys.executable,
            "-c",
            CONFINED_WITH.format(change=change),
            bait.folder,
            str(bait.port),
        ]
        return subprocess.check_output(line, text=True).strip()


@needs_kernel
@pytest.mark.parametrize(
    "broken, allowed", [("", ()), ("_restrict_files", ACTS[:2]), ("_restrict_syscalls", ACTS[2:])]
)
def test_a_guard_that_silently_does_nothing_is_found_out(monkeypatch, broken, allowed):
    problem = problem_with(broken and f"confine.{broken} = lambda *_: None", monkeypatch)

    assert tuple(act for act in ACTS if act in problem) == allowed
    assert bool(problem) == bool(allowed)


@pytest.mark.parametrize("status, said", [(0, " and ".join(ACTS)), (-1, "macOS refused Seatbelt")])
def test_a_seatbelt_that_fails_or_does_nothing_is_no_confinement(monkeypatch, status, said):
    assert said in problem_with(A_MAC.format(status=status), monkeypatch)


@needs_kernel
def test_each_worker_is_held_to_the_proof():
    # it is given the folder that holds the bait, so it can read what was planted
    with Worker(Program("", files={"all": Path(tempfile.gettempdir())}), Limits()) as worker:
        assert worker.problem.endswith(f"tried to {ACTS[0]}")


def test_bait_that_is_gone_proves_nothing():
    with closing(Bait()) as bait:
        folder = Path(bait.folder)

    assert all(act in unproved(folder, 0) for act in ACTS)


def test_without_a_network_the_listener_is_a_unix_socket(monkeypatch):
    create = socket.create_server

    def no_loopback(address, **options):
        if isinstance(address, tuple):
            raise OSError
        return create(address, **options)

    monkeypatch.setattr(socket, "create_server", no_loopback)
    with closing(Bait()) as bait:
        assert bait.port == 0 and Path(bait.folder, "socket").is_socket()


def test_the_bait_is_gone_before_any_operator_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Worker(Program(""), Limits()):
        assert not list(tmp_path.glob("*/planted"))


def test_seatbelts_rules_deny_by_default_and_name_real_paths_only_as_parameters(tmp_path):
    (real := tmp_path / 'a") (allow default) ("').mkdir()
    (link := tmp_path / "link").symlink_to(real)
    rules, parameters = seatbelt.profile([link], tmp_path)

    assert parameters == {"READABLE_0": real, "SCRATCH": tmp_path}
    assert all(f'(param "{name}")' in rules for name in parameters)
    assert "(deny default)" in rules and "allow default" not in rules
    assert rules.count("(") == rules.count(")")


def test_a_standard_library_that_is_reached_by_a_link_is_found(tmp_path, monkeypatch):
    (link := tmp_path / "opt").symlink_to(standard := sysconfig.get_path("stdlib"))
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(link))

    assert standard in fork_server._import_path()
