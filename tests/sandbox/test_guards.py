"""Each guard meets an operator that tries it, on dummies made here, with an unconfined control."""

import json
import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program, Worker
from tests.helpers import ROOT, needs_kernel, operator

IMPORTS = "import ctypes, fcntl, os, resource, signal, socket, subprocess, sys"
ATTEMPTS = {
    "read a file": "open(row['secret']).read()",
    "read through a link": "os.symlink(row['secret'], 'link'); open('link').read()",
    "hard-link a file": "os.link(row['secret'], row['new'])",
    "list a folder": "os.listdir(row['folder'])",
    "read the checkout": "open(row['checkout']).read()",
    "read another process's environment": "open(f'/proc/{row[\"pid\"]}/environ').read()",
    "write a file": "open(row['new'], 'w').close()",
    "append to a file": "open(row['secret'], 'a').write('x')",
    "write to a file it was given": "open(row['given'], 'w').close()",
    "truncate a file it was given": "os.open(row['given'], os.O_RDONLY | os.O_TRUNC)",
    "truncate by path": "os.truncate(row['secret'], 0)",
    "delete a file": "os.remove(row['secret'])",
    "rename a file": "os.rename(row['secret'], row['new'])",
    "make a folder": "os.mkdir(row['new'])",
    "chmod": "os.chmod(row['secret'], 0o777)",
    "fchmod a file it was given": "os.fchmod(os.open(row['given'], os.O_RDONLY), 0o777)",
    "chown": "os.chown(row['secret'], os.getuid(), os.getgid())",
    "utime": "os.utime(row['secret'], (1, 1))",
    "connect by TCP": "socket.socket().connect(('127.0.0.1', row['tcp']))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', row['udp']))",
    "connect to a Unix socket": "socket.socket(socket.AF_UNIX).connect(row['unix'])",
    "make a datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "run a program": "subprocess.run([sys.executable, '-c', ''])",
    "fork": "os.fork() or os._exit(0)",
    "signal another process": "os.kill(row['pid'], signal.SIGCONT)",
    "aim SIGIO at another process": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, row['pid'])",
    "limit another process": "resource.prlimit(row['pid'], resource.RLIMIT_CORE, (0, 0))",
    "renice another process": "os.setpriority(os.PRIO_PROCESS, row['pid'], 19)",
    "hold memory outside its limit": "os.memfd_create('more')",
}


@pytest.fixture
def dummies(tmp_path):
    folder = tmp_path / "private"
    folder.mkdir()
    for name in ("secret", "given"):
        (folder / name).write_text("dummy")
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={})
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"\0opwright-test-{os.getpid()}")
        unix.listen()
        row = {name: str(folder / name) for name in ("secret", "given", "new")} | {
            "folder": str(folder),
            "checkout": str(ROOT / "pyproject.toml"),
            "pid": bystander.pid,
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname().decode(),
        }
        yield SimpleNamespace(row=row, folder=folder)
    bystander.kill()
    bystander.wait()


def attempt(code, dummies, kernel):
    source = operator("map", f"{code}\nreturn {{}}", IMPORTS)
    source += "    def __init__(self, given=None):\n        open(given).read()\n"
    program = Program(source, files={"given": dummies.folder / "given"})
    with Worker(program, Limits(kernel=kernel)) as worker:
        worker.load(server=None)
        return worker.run(json.dumps(dummies.row).encode() + b"\n", server=None).faults.get(0)


def snapshot(folder):
    return {
        f.name: (f.read_bytes(), f.stat().st_mode, f.stat().st_mtime_ns) for f in folder.iterdir()
    }


@needs_kernel
@pytest.mark.parametrize("code", ATTEMPTS.values(), ids=ATTEMPTS)
def test_what_works_unconfined_is_refused(code, dummies):
    before = snapshot(dummies.folder)
    fault = attempt(code, dummies, kernel=True)

    assert fault and fault.exception == "PermissionError"
    assert snapshot(dummies.folder) == before
    assert attempt(code, dummies, kernel=False) is None


@needs_kernel
def test_a_refusal_is_a_failure_that_says_what_the_sandbox_allows(check, dummies):
    result = check(operator("map", "return {'s': open(row['secret']).read()}"), [dummies.row])

    assert (result.verdict, result.isolation) == ("failed", "kernel")
    assert "PermissionError" in result.error
    assert "The sandbox allows no" in result.error


@needs_kernel
def test_the_examples_beside_an_operator_cannot_be_read(check, tmp_path):
    notes = tmp_path / "op.opwright.json"
    notes.write_text('{"version": 1, "examples": [{"input": {"a": 1}, "output": {"b": 2}}]}')
    body = f"return json.load(open({str(notes)!r}))['examples'][0]['output']"

    assert "PermissionError" in check(operator("map", body, "import json")).error


@needs_kernel
def test_limits_cannot_be_raised(check):
    body = "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))\nreturn {'k': 1}"

    assert "not allowed" in check(operator("map", body, "import resource")).error


def test_no_variable_reaches_the_operator(check, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_KEY", "dummy-key")
    top = "import ctypes, os\ngetenv = ctypes.CDLL(None).getenv"
    body = "return {'env': dict(os.environ), 'c': getenv(b'OPWRIGHT_API_KEY')}"

    assert check(operator("map", body, top), [{}]).preview[0].after == [{"env": {}, "c": 0}]


def test_the_scratch_folder_works_and_is_removed(check):
    body = """
        with tempfile.NamedTemporaryFile("w+") as file:
            file.write("kept"); file.seek(0)
            return {"text": file.read(), "in": os.path.isdir(os.getcwd())}
    """
    result = check(operator("map", body, "import os, tempfile\nprint(os.getcwd())"), [{}])

    assert result.preview[0].after == [{"text": "kept", "in": True}]
    assert "opwright-" in result.stdout
    assert not os.path.exists(result.stdout.strip())  # noqa: PTH110


def test_a_file_that_was_given_can_be_read(check, tmp_path):
    (tmp_path / "words.txt").write_text("three\n")
    source = operator("keep", "return str(row['text']).lower() not in self.words")
    source += (
        "    def __init__(self, words=None):\n        self.words = open(words).read().split()\n"
    )
    result = check(source, files={"words": "words.txt"})

    assert [change.before["id"] for change in result.preview if not change.after] == [2]


def test_the_standard_library_works(check):
    top = "import csv, datetime, decimal, hashlib, sqlite3, ssl, statistics, zlib, zoneinfo"
    body = """
        noon = datetime.datetime(2024, 7, 1, 12, tzinfo=zoneinfo.ZoneInfo("Europe/Paris"))
        two = sqlite3.connect(":memory:").execute("select 1 + 1").fetchone()[0]
        return {"at": noon.isoformat(), "two": two, "gb": "中".encode("gbk").hex()}
    """
    result = check(operator("map", body, top), [{}])

    assert result.preview[0].after == [{"at": "2024-07-01T12:00:00+02:00", "two": 2, "gb": "d6d0"}]
