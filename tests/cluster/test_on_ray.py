"""A real Ray of two nodes on loopback. `.ci/ray` runs these, cut off from the network."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import opwright
from tests.cluster.isolation import why_not_ray
from tests.helpers import ROOT, command, jsonl, needs_kernel, overriding, read_jsonl, workers
from tests.jobs.shop import branching_job, job_file, step_file
from tests.scripted import completion, failure

pytestmark = [pytest.mark.skipif(bool(why_not_ray()), reason=why_not_ray()), needs_kernel]

KEY = "sk-0123456789-never-in-a-file"
EXPAND = "return [{**row, 'q': k / (row['n'] % 97)} for k in range(row['n'] % 3)]"
SLOW = f"time.sleep(0.002)\n{EXPAND}"
HELD = f"if row['n'] in (1250, 1750):\n    self.llm_serving.generate(str(row['n']))\n{EXPAND}"
ODD = [
    b'{"n": 1.0, "big": 123456789012345678901234567890, "nan": NaN, "day": "2024-01-02"}',
    '{"n": 2, "text": "a\u2028b\u0085c", "nested": {"x": [1, "two", null]}}'.encode(),
    b'{"n": 4, "lone": "\\ud800"}\r',
    b"",
    b'{"n": broken',
    b'{"other": true}',
]
ONE_NODE = """
import sys
from ray.cluster_utils import Cluster
head = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=head)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    cluster.second = cluster.add_node(**node)
    yield cluster
    cluster.shutdown()


@pytest.fixture
def slow(op, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"n": n, "text": "x" * 600} for n in range(1, 4001)])
    # named after a module that Ray imports, which must not bring it out of the sandbox
    name = op("pandas", "expand", SLOW, "import time")
    command("apply", name, "--data", "in.jsonl", "--out", "local.jsonl")
    return name


@pytest.fixture
def held(op, model, tmp_path):
    """The third and fourth of eight parts wait midway for `go`, however fast Ray is."""
    jsonl(tmp_path / "in.jsonl", [{"n": n, "text": "x" * 600} for n in range(1, 4001)])
    gate = SimpleNamespace(go=threading.Event(), waiting=set())
    model.fallback = str
    command("apply", op("op", "expand", HELD), "--data", "in.jsonl", "--out", "local.jsonl")

    def answer(prompt):
        gate.waiting.add(prompt)
        gate.go.wait()
        return prompt

    model.fallback = answer
    yield gate
    gate.go.set()


def on(cluster):
    return ["--out", "out", "--engine", "ray", "--address", cluster.address]


def start(*arguments):
    line = [sys.executable, "-m", "opwright", "apply", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # a shell has Ctrl-C ignored in what it starts in the background
    return subprocess.Popen(line, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL), **pipes)


def wait_until(condition, run):
    deadline = time.monotonic() + 150
    while not (found := condition()):
        assert run.poll() is None, run.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def parts(suffix=""):
    return sorted(Path("out").glob(f"part-?????{suffix}.jsonl"))


def joined(suffix=""):
    return b"".join(path.read_bytes() for path in parts(suffix))


def assert_same_as_local():
    assert joined() == Path("local.jsonl").read_bytes()
    assert joined(".rejects") == Path("local.rejects.jsonl").read_bytes()


def busy():
    """Ray's workers that hold a sandbox, by the process of their node."""
    found = {}
    for sandbox in workers():
        with suppress(psutil.Error, AttributeError):
            worker = sandbox.parent().parent()
            # one that has just been killed has no command line
            if "".join(worker.cmdline()).startswith("ray::Map"):
                found[worker.ppid()] = worker
    return found


def files_of_ray():
    return [path for path in Path(os.environ["RAY_TMPDIR"]).rglob("*") if path.is_file()]


def test_both_dedups_are_shuffled_and_a_sort_runs_on_one_node(cluster, tmp_path):
    texts = [
        hashlib.sha512(bytes([n % 251, n % 2])).hexdigest() + "!" * (n % 3) for n in range(6000)
    ]
    jsonl(tmp_path / "in.jsonl", [{"text": text, "value": -n} for n, text in enumerate(texts)])
    chain = ["apply", "dedup_exact", "dedup_similar", "sort_rows", "--data", "in.jsonl"]
    command(*chain, "--out", "local.jsonl")
    done = command(*chain, *on(cluster))

    assert joined() == Path("local.jsonl").read_bytes(), done.stderr
    assert len(read_jsonl("local.jsonl")) == 502 and len(parts()) > 1
    assert done.stderr.count("runs on one node") == 1


def test_a_chain_over_mixed_files_gives_the_local_engines_bytes(cluster, op, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    plain = [json.dumps({"n": n, "text": "x" * 300}).encode() for n in range(1000)]
    (data / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + b"\n".join((plain + ODD) * 4))
    (data / "b.csv").write_text("n,text\n7,seven\n8,eight\n")
    (data / "c.json").write_text('[\n{"n": 10},\n{"n": 11}\n]')
    (tmp_path / "secret").write_text("hidden")
    peek = f"if row['n'] == 500:\n    open({str(tmp_path / 'secret')!r})\nreturn {{'seen': True}}"
    chain = [
        op("peek", "map", peek),
        op("keep", "keep", "return int(row['n']) % 5 != 3"),
        op("twice", "expand", "return [row] * (1 + int(row['n']) % 2)"),
    ]
    with pytest.warns(UserWarning, match="rejected"):
        local = opwright.apply(chain, "data", "local.jsonl", dropped="local.dropped.jsonl")
    with pytest.warns(UserWarning, match="see all.jsonl"):
        summary = opwright.apply(
            chain, "data", "out", dropped="dropped.jsonl", rejects="all.jsonl",
            engine="ray", address=cluster.address,
        )  # fmt: skip

    assert len(parts()) > 3
    assert_same_as_local()
    assert Path("all.jsonl").read_bytes() == joined(".rejects")
    assert Path("dropped.jsonl").read_bytes() == Path("local.dropped.jsonl").read_bytes()
    assert sum("PermissionError" in row["reason"] for row in read_jsonl("all.jsonl")) == 4
    differing = {name for name, value in vars(local).items() if getattr(summary, name) != value}
    assert differing == {"out", "rejects_file", "seconds"}
    written = json.loads(Path("out/summary.opwright.json").read_text())
    assert (written["rows_out"], written["isolation"]) == (local.rows_out, "kernel")
    assert written["parts"] == [path.name for path in parts()]


def sales():
    rows = [
        {"id": n % 3500, "shop": "ABC"[n % 3], "amount": n, "x": "x" * 300} for n in range(4000)
    ]
    return jsonl(Path("in.jsonl"), rows)


def test_a_straight_job_gives_the_local_engines_bytes(cluster):
    Path("shops.csv").write_text("shop,town\nA,Ayr\nB,Bath\n")
    job = job_file(
        step_file("rate.py", "map", 'return {"rate": 1 / (row["id"] % 1000)}'),
        {"use": "dedup_exact", "set": {"input_key": "id"}},
        {"use": "join_tables", "set": {"on": "shop"}, "files": {"other": "shops.csv"}},
    )
    command("apply", job, "--data", sales(), "--out", "local.jsonl")
    done = command("apply", job, "--data", "in.jsonl", *on(cluster))

    assert len(parts()) > 1, done.stderr
    assert_same_as_local()
    assert json.loads(Path("out.run.opwright.json").read_text())["summary"]["rows_out"] == 3496


def test_a_job_that_branches_gives_the_local_engines_bytes(cluster):
    job = branching_job({"shares": "share", "shops": "totals", "staff": "join_tables"})
    with pytest.warns(UserWarning, match="rejected"):
        local = opwright.apply(job, sales(), "local.jsonl")
    with pytest.warns(UserWarning, match="see out.rejects.jsonl"):
        summary = opwright.apply(job, "in.jsonl", "out", engine="ray", address=cluster.address)

    assert (summary.rows_out, summary.rejected) == (local.rows_out, 1) == (3499 + 3 + 2, 1)
    for name, folder in summary.outputs.items():
        found = sorted(Path(folder).glob("part-*"))
        assert b"".join(map(Path.read_bytes, found)) == Path(local.outputs[name]).read_bytes()
        assert len(found) > 1 or name != "shares"


def test_a_killed_command_resumes_and_leaves_finished_parts_alone(cluster, slow):
    run = start(slow, "--data", "in.jsonl", *on(cluster))
    wait_until(lambda: len(parts()) > 1, run)
    run.send_signal(signal.SIGKILL)
    run.communicate()
    first = {path: path.stat().st_ino for path in parts()}
    assert not Path("out/summary.opwright.json").exists()

    resumed = command("apply", slow, "--data", "in.jsonl", *on(cluster), "--resume", "--json")

    assert json.loads(resumed.stdout)["rows_in"] == 4000, resumed.stderr
    assert_same_as_local()
    # the last may have had its name, but not yet its receipt
    assert sum(path.stat().st_ino != inode for path, inode in first.items()) <= 1
    assert len(first) < len(parts())


def test_model_calls_are_shared_out_summed_and_paid_once(cluster, op, model, tmp_path, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_KEY", KEY)
    jsonl(tmp_path / "in.jsonl", [{"n": n, "text": "x" * 300} for n in range(150)])
    name = op("ask", "map", "return {'a': self.llm_serving.generate(str(row['n']))}")
    running, peaks, shared = [], [], threading.Event()

    def answer(prompt):
        running.append(prompt)
        peaks.append(len(running))
        # one worker has three calls at a time, and must not finish before Ray starts the other
        if len(running) > 3 or not shared.wait(100):
            shared.set()
        time.sleep(0.2)
        running.remove(prompt)
        return failure(400, f"no, {KEY}") if prompt == "140" else f"re {prompt}"

    model.fallback = answer
    flags = [name, "--data", "in.jsonl", *on(cluster), "--concurrency", "6", "--json"]
    flags += ["--model-option", f"user={KEY}"]
    first = command("apply", *flags)

    summary = json.loads(first.stdout)
    assert summary["usage"] == {
        "calls": 149, "input_tokens": 1490, "output_tokens": 745, "cached_tokens": 0,
    }  # fmt: skip
    assert (first.returncode, summary["retryable"], set(model.keys)) == (1, 1, {KEY})
    assert 3 < max(peaks) <= 6
    ours = [path for path in Path("out").rglob("*") if path.is_file()]
    assert len(files_of_ray()) > 10
    assert not [path for path in files_of_ray() + ours if KEY.encode() in path.read_bytes()]

    model.fallback = lambda prompt: f"re {prompt}"
    second = command("apply", *flags, "--resume")

    assert (second.returncode, json.loads(second.stdout)["usage"]["calls"]) == (0, 1)
    assert [row["a"] for path in parts() for row in read_jsonl(path)] == [
        f"re {n}" for n in range(150)
    ]
    assert not parts(".rejects")


def test_all_workers_keep_to_one_cost_limit_and_the_run_resumes(cluster, op, model, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"n": n, "text": "x" * 300} for n in range(150)])
    name = op("ask", "map", "return {'a': self.llm_serving.generate(str(row['n']))}")
    model.fallback = lambda prompt: time.sleep(0.1) or f"re {prompt}"
    # a call costs 6 cents, so the limit is met in a later part
    flags = [name, "--data", "in.jsonl", *on(cluster), "--model-option", "max_tokens=5"]
    flags += ["--model-option", "input_cost_per_token=0.001"]
    flags += ["--model-option", "output_cost_per_token=0.01"]
    stopped = command("apply", *flags, "--max-cost", "6")

    assert stopped.returncode == 1 and "Traceback" not in stopped.stderr
    assert "cost limit of $6.00" in stopped.stderr and "--resume" in stopped.stderr
    assert 5.8 < 0.06 * len(model.requests) <= 6

    resumed = command("apply", *flags, "--max-cost", "6", "--resume")

    assert (resumed.returncode, len(model.requests)) == (0, 150), resumed.stderr
    assert len([row for path in parts() for row in read_jsonl(path)]) == 150


def test_cut_off_replies_are_paid_once_until_a_limited_run_has_ended(cluster, op, model, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"n": n} for n in range(30)])
    name = op("ask", "map", "return {'a': self.llm_serving.generate(str(row['n']))}")
    model.fallback = lambda prompt: completion("and", "length") if int(prompt) < 3 else prompt
    flags = [name, "--data", "in.jsonl", *on(cluster), "--model-option", "max_tokens=5"]
    flags += ["--model-option", "input_cost_per_token=0.001", "--max-cost", "1.5"]
    flags += ["--model-option", "output_cost_per_token=0.01", "--resume"]
    assert "cost limit" in command("apply", *flags).stderr
    assert "tries those again" in command("apply", *flags).stdout and len(model.requests) == 30

    model.fallback = str
    assert (command("apply", *flags).returncode, len(model.requests)) == (0, 33)


def test_a_path_that_only_this_command_sees_is_named(cluster, op, tmp_path):
    (tmp_path / "private").mkdir()
    hide = 'mount -t tmpfs none private && echo "{}" > private/in.jsonl && exec "$@"'
    line = [sys.executable, "-m", "opwright", "apply", op("op", "keep", "return True")]
    run = subprocess.run(
        ["unshare", "--mount", "sh", "-c", hide, "sh", *line, "--data", "private", *on(cluster)],
        capture_output=True,
        text=True,
    )

    assert run.returncode == 2
    (message,) = run.stderr.splitlines()
    assert f"cannot read {tmp_path}/private/in.jsonl" in message and "shared storage" in message
    assert not Path("out").exists()


def test_a_node_with_another_version_is_named(cluster, op, tmp_path):
    newer = shutil.copytree(ROOT / "opwright", tmp_path / "newer" / "opwright") / "__init__.py"
    newer.write_text(newer.read_text() + '__version__ = "99"\n')
    flags = [op("op", "keep", "return True"), "--data", jsonl(tmp_path / "in.jsonl", [{}])]
    run = command("apply", *flags, *on(cluster), env=os.environ | {"PYTHONPATH": "newer"})

    assert run.returncode == 2
    assert f"has Opwright {opwright.__version__}. Install 99 on every node" in run.stderr


def test_an_operator_that_fails_every_row_stops_the_run(cluster, op, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"n": n} for n in range(200)])
    run = command("apply", op("op", "map", "return 1 / 0"), "--data", "in.jsonl", *on(cluster))

    assert run.returncode == 1 and "100 of the first 100 rows failed" in run.stderr
    assert "Traceback" not in run.stderr and not list(Path("out").glob("*.json*"))


def test_version_1_of_a_stopped_run_resumes(cluster, tmp_path):
    subprocess.run(["cp", "-R", f"{ROOT}/tests/formats/stopped_on_ray/.", tmp_path], check=True)
    flags = overriding(on(cluster), "--address", "auto", "--resume")
    run = command("apply", "op.py", "--data", "in.jsonl", *flags)

    assert "Running 1 part " in run.stderr
    assert [row["half"] for path in parts() for row in read_jsonl(path)] == [1, 2, 3]
    assert [row["line"] for path in parts(".rejects") for row in read_jsonl(path)] == [2, 5]


def test_a_part_that_kills_every_worker_ends_the_run(cluster, op, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{}])
    name = op("op", "map", "time.sleep(5)\nreturn {}", "import time")
    run, killed = start(name, "--data", "in.jsonl", *on(cluster)), set()
    while run.poll() is None and len(killed) < 10:
        for worker in set(busy().values()) - killed:
            killed.add(worker)
            worker.kill()
        time.sleep(0.1)
    _, err = run.communicate(timeout=60)

    assert (run.returncode, len(killed)) == (1, 6), err
    assert "Ray gave up" in err and "Traceback" not in err and not parts()


def test_a_node_with_no_sandbox_is_refused_whatever_the_command_allows(op, tmp_path):
    flags = [op("op", "keep", "return True"), "--data", jsonl(tmp_path / "in.jsonl", [{}])]
    allowed = os.environ | {"OPWRIGHT_ALLOW_UNCONFINED": "1"}
    bare = [sys.executable, ROOT / "tests/without_landlock.py", sys.executable, "-c", ONE_NODE]
    with subprocess.Popen(bare, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        cluster = SimpleNamespace(address=node.stdout.readline().strip())
        run = command("apply", *flags, *on(cluster), env=allowed)
        node.communicate()

    assert run.returncode == 2 and "(127.0.0.1) has no sandbox" in run.stderr
    assert not Path("out").exists()


def test_a_killed_driver_is_reported_and_its_run_resumes_on_both_nodes(cluster, held):
    run = start("op.py", "--data", "in.jsonl", *on(cluster))
    wait_until(lambda: len(held.waiting) == 2, run)
    # the other child is the sandbox's fork server
    children = psutil.Process(run.pid).children()
    (driver,) = (child for child in children if "boot.py" not in " ".join(child.cmdline()))
    driver.kill()
    _, err = run.communicate(timeout=60)
    assert run.returncode == 1 and "Ray ended before the run did" in err

    held.waiting.clear()
    run = start("op.py", "--data", "in.jsonl", *on(cluster), "--resume")
    wait_until(lambda: len(held.waiting) == 2, run)
    held.go.set()
    run.communicate(timeout=150)

    assert_same_as_local()


def test_a_killed_worker_and_a_lost_node_lose_and_repeat_no_row(cluster, held):
    run = start("op.py", "--data", "in.jsonl", *on(cluster), "--json")
    both = wait_until(lambda: len(held.waiting) == 2 and len(found := busy()) == 2 and found, run)
    wait_until(parts, run)
    second = cluster.second.all_processes["raylet"][0].process.pid
    (worker,) = (process for node, process in both.items() if node != second)
    worker.kill()
    cluster.remove_node(cluster.second, allow_graceful=False)
    held.go.set()
    out, err = run.communicate(timeout=150)

    assert json.loads(out)["rows_in"] == 4000, err
    assert_same_as_local()
    assert not workers()


def test_with_no_address_a_quiet_ray_starts_and_ends_with_the_run(slow, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}-either")
    # the other cluster has set it
    monkeypatch.delenv("RAY_AUTH_MODE", raising=False)
    run = start(slow, "--data", "in.jsonl", "--out", "out", "--engine", "ray")
    wait_until(parts, run)
    processes = psutil.Process(run.pid).children(recursive=True)
    (head,) = (p for p in processes if p.name() == "gcs_server")
    environment = head.environ()
    home = Path(environment["HOME"])
    assert home != Path.home() and (home / "ray_bootstrap_config.yaml").exists()
    assert KEY not in environment.values()
    assert (home / ".ray/auth_token").exists()
    ports = []
    for process in processes:
        with suppress(psutil.Error):
            ports += [c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert {port.ip.removeprefix("::ffff:") for port in ports} == {"127.0.0.1"}

    run.send_signal(signal.SIGINT)
    _, err = run.communicate(timeout=60)

    assert run.returncode == 130 and "--resume" in err, err
    _, left = psutil.wait_procs(processes, timeout=10)
    assert not [p.cmdline() for p in left if p.status() != psutil.STATUS_ZOMBIE]
    assert parts()[0].read_bytes() in Path("local.jsonl").read_bytes()
    assert not [path for path in files_of_ray() if KEY.encode() in path.read_bytes()]
