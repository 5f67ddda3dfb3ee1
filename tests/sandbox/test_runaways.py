"""A worker that misbehaves gives `failed` with the cause, and leaves nothing running."""

import asyncio
import signal
import subprocess
import sys
import time

import psutil
import pytest

import opwright
from tests.helpers import ROWS, jsonl, operator, workers

pytestmark = pytest.mark.slow

TOP = """
    import contextlib, ctypes, itertools, os, signal, struct, sys, time
    from opwright.sandbox import channel
    def to_channel(data):
        # wherever it can be written, above stderr
        for fd in range(3, 64):
            with contextlib.suppress(OSError):
                os.write(fd, data)
    def forge(message, body=b""):
        to_channel(b"".join(channel.frame(message, body)))
        time.sleep(60)
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
RUNAWAYS = {
    "endless loop": ("map", "while True: pass", "Timed out after 1 s"),
    "sleep": ("map", "time.sleep(60)", "Timed out"),
    "long sum in C": ("map", "7 ** 900000000", "Timed out"),
    "stops itself": ("map", "os.kill(os.getpid(), signal.SIGSTOP)", "Timed out"),
    "stream that never ends": (
        "transform",
        "while True:\n    time.sleep(0.1)\n    yield {}",
        "Timed out",
    ),
    "endless prints": ("map", "while True: print('x' * 100000)", "printed over 16 MB"),
    "endless rows": ("expand", "while True: yield {'x': 'x' * 1000000}", "over 64 MB of output"),
    "endless stream": ("transform", "while True: yield {'x': 'x' * 100000}", "MB of output rows"),
    "endless files": (
        "map",
        "for n in itertools.count(): open(str(n), 'w').truncate(1 << 26); time.sleep(0.01)",
        "MB of files",
    ),
    "crash in C": ("map", "ctypes.string_at(0)", "Segmentation fault"),
    "garbage": ("map", "to_channel(b'not a frame at all')", "down its channel"),
    "huge frame": ("map", "to_channel(struct.pack('!II', 2**31, 2**31))", "too large"),
    "pickle": ("map", "to_channel(struct.pack('!II', 4, 0) + b'\\x80\\x04N.')", "malformed"),
    "half a frame": ("map", "to_channel(struct.pack('!II', 99, 0)); time.sleep(60)", "Timed out"),
    "too many results": ("map", "forge(channel.Results([0] * 9, []))", "do not fit"),
    "no row for a map": ("map", "forge(channel.Results([0] * 3, []))", "do not fit"),
    "results that are not rows": (
        "map",
        "forge(channel.Results([1] * 3, []), b'1\\n[\\nx\\n')",
        "not rows",
    ),
    "message out of turn": ("map", "forge(channel.Confined(''))", "out of turn"),
    "blames the model": (
        "map",
        "forge(channel.Failed(channel.Fault('model', 'the service is down')))",
        "the service is down",
    ),
    "closes its channel": ("map", "os.closerange(3, 64); time.sleep(60)", "closed channel"),
}


@pytest.mark.parametrize("method, body, cause", RUNAWAYS.values(), ids=RUNAWAYS)
def test_it_fails_with_the_cause(check, method, body, cause):
    result = check(operator(method, body, TOP), timeout=1 if "Timed out" in cause else 30)

    assert result.verdict == "failed"
    assert cause in result.error
    assert len(result.stdout) < 4100
    assert workers() == []


@linux
def test_files_with_no_name_count_too(check):
    body = "files = [tempfile.TemporaryFile() for _ in range(3)]\n"
    body += "[file.truncate(100 << 20) for file in files]\ntime.sleep(60)"

    assert "MB of files" in check(operator("map", body, "import tempfile, time")).error


@linux
def test_memory_is_limited(check):
    source = operator("map", "return {'n': len(bytearray(600 << 20))}")

    assert "more than its 400 MB" in check(source, [{}], memory="400MB").error
    assert check(source, [{}], memory="2GB").success


def test_a_hang_while_loading_times_out(check):
    assert "Timed out" in check(operator("map", "return {}", "while True: pass"), timeout=1).error


def test_the_row_that_hangs_is_named(check):
    rows = [{"n": 2}, {"n": 900000000}, {"n": 3}]
    result = check(operator("map", 'return {"p": 7 ** row["n"] % 10}'), rows, timeout=1)

    assert result.error.startswith("On row 2: Timed out")


def test_the_deadline_is_for_one_row_and_leaves_out_waiting_for_the_model(check, model):
    model.fallback = lambda prompt: time.sleep(1.5) or "late"
    body = "time.sleep(0.3)\nreturn {'k': self.llm_serving.generate('same')}"

    assert check(operator("map", body, "import time"), [{}] * 2, timeout=1).verdict == "ran"


async def test_cancelling_ends_the_worker(tmp_path):
    (tmp_path / "op.py").write_text(operator("map", "while True: pass"))
    checking = asyncio.ensure_future(opwright.acheck("op.py", ROWS, timeout=60))
    while not workers():
        await asyncio.sleep(0.05)
    checking.cancel()
    await asyncio.gather(checking, return_exceptions=True)

    assert workers() == []


@pytest.mark.parametrize("stop", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=linux)])
def test_the_worker_ends_with_the_command(tmp_path, stop):
    (tmp_path / "op.py").write_text(operator("map", "while True: pass"))
    data = jsonl(tmp_path / "rows.jsonl", ROWS)
    line = [sys.executable, "-m", "opwright", "check", "op.py", "--data", data, "--timeout", "60"]
    with subprocess.Popen(
        line, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    ) as parent:
        while not (busy := [w for w in workers(parent.pid) if w.cpu_times().user > 0.6]):
            assert parent.poll() is None
            time.sleep(0.05)
        parent.send_signal(stop)
        assert b"Traceback" not in parent.stderr.read()
    _, alive = psutil.wait_procs(busy, timeout=5)

    assert [w for w in alive if w.status() != psutil.STATUS_ZOMBIE] == []
