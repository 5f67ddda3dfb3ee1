"""Real processes, stopped at any moment."""

import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.helpers import ROOT, command, jsonl, read_jsonl

pytestmark = pytest.mark.slow

NAMES = ("{}.jsonl", "{}.rejects.jsonl", "{}.dropped.jsonl")
SLOW = """
    time.sleep(0.0005)
    return [{**row, "k": k, "q": 1 / (row["n"] % 97)} for k in range(row["n"] % 3)]
"""


def arguments(name, *chain):
    files = ("--data", "in.jsonl", "--out", f"{name}.jsonl", "--dropped", f"{name}.dropped.jsonl")
    return ["apply", *chain, *files, "--resume"]


def start(name, *chain, **options):
    line = [sys.executable, "-m", "opwright", *arguments(name, *chain)]
    return subprocess.Popen(
        line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def contents(name):
    return [Path(pattern.format(name)).read_bytes() for pattern in NAMES]


def spooled():
    spool = Path(".out.jsonl.opwright/rows")
    try:
        return spool.stat().st_size
    except FileNotFoundError:
        return 0


@pytest.fixture
def slow(op, tmp_path):
    rows = [{"n": n, "text": "a\u2028b" + "x" * 700} for n in range(1, 6001)]
    jsonl(tmp_path / "in.jsonl", rows)
    (tmp_path / "out.jsonl").write_text("old")
    name = op("op", "expand", SLOW, "import time")
    command(*arguments("whole", name))
    return name


def test_kills_at_random_points_lose_and_repeat_no_row(slow):
    whole, chance = contents("whole"), random.Random(5)
    # by progress rather than by the clock, so that a slow machine is killed at the same points
    points = [0, *sorted(chance.randrange(len(whole[0])) for _ in range(5)), len(whole[0])]
    resumed_from = []
    for point in points:
        with start("out", slow) as run:
            while run.poll() is None and spooled() < point:
                time.sleep(0.002)
            time.sleep(chance.random() * 0.5)
            run.kill()
        assert Path("out.jsonl").read_bytes() in (b"old", whole[0])
        if (state := Path(".out.jsonl.opwright/checkpoint.json")).exists():
            resumed_from += read_jsonl(state)[0]["reached"][1:]
    summary = command(*arguments("out", slow), "--json").stdout

    assert contents("out") == whole
    assert '"rows_in": 6000' in summary
    assert any(resumed_from)
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_ctrl_c_or_kill_leaves_the_old_output_and_a_run_to_resume(slow, stop, status):
    with start("out", slow, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        while not spooled():
            time.sleep(0.01)
        run.send_signal(stop)
        said = run.stderr.read()

    assert (run.returncode, Path("out.jsonl").read_text()) == (status, "old")
    assert "--resume" in said
    command(*arguments("out", slow))
    assert contents("out") == contents("whole")


def test_a_full_disk_leaves_the_old_output_and_a_run_to_resume(slow):
    def fill_at_3_mb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

    failed = command(*arguments("out", slow), preexec_fn=fill_at_3_mb)

    assert (failed.returncode, Path("out.jsonl").read_text()) == (1, "old")
    assert "File too large" in failed.stderr
    assert "Traceback" not in failed.stderr
    command(*arguments("out", slow))
    assert contents("out") == contents("whole")


def test_a_kill_pays_again_only_for_calls_in_flight(op, model, tmp_path, cli):
    jsonl(tmp_path / "in.jsonl", [{"n": n} for n in range(50)])
    name = op("op", "map", "return {'a': self.llm_serving.generate(str(row['n']))}")
    model.fallback = lambda prompt: time.sleep(0.05) or f"<{prompt}>"
    with start("out", name, "--concurrency", "3") as run:
        while len(model.requests) < 20:
            assert run.poll() is None
            time.sleep(0.005)
        run.kill()
    cli(*arguments("out", name))
    asked = Counter(request["messages"][0]["content"] for request in model.requests)

    assert read_jsonl("out.jsonl") == [{"n": n, "a": f"<{n}>"} for n in range(50)]
    assert asked.total() <= 50 + 3


def test_two_runs_cannot_write_one_output(op, tmp_path, cli):
    jsonl(tmp_path / "in.jsonl", [{}])
    name = op("op", "map", "time.sleep(60)", "import time")
    with start("out", name, "--timeout", "60") as run:
        while not Path(".out.jsonl.opwright/rows").exists():
            time.sleep(0.01)
        second = cli(*arguments("out", name))
        run.kill()

    assert second.status == 2
    assert "Another run is writing" in second.err


@pytest.mark.parametrize("sample", ["stopped_run", "stopped_run_2"])
def test_each_version_of_a_stopped_run_resumes(tmp_path, cli, model, sample):
    subprocess.run(["cp", "-R", f"{ROOT}/tests/formats/{sample}/.", tmp_path], check=True)
    model.fallback = lambda prompt: "new"
    cli("apply", "op.py", "--data", "in.jsonl", "--out", "out.jsonl", "--resume")

    assert [row["a"] for row in read_jsonl("out.jsonl")] == ["paid", "paid", "new"]
