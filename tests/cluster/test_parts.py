"""All of the Ray engine that needs no Ray: dividing, the output folder, and what it refuses."""

import fcntl
import gzip
import json
import socket
import subprocess
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright
from opwright.data.readers import DataFile
from opwright.runner.cluster import engine, parts, process
from opwright.runner.cluster.task import node_problem, run_part
from opwright.runner.sources import read_chunks
from tests.helpers import ROOT, edit_unseen, jsonl, overriding, read_jsonl
from tests.scripted import failure

RAY = ("--data", "in.jsonl", "--out", "out", "--engine", "ray")
PLAN = "86ad192abafe48cc8a74d6901229e381"


def divided(files, size):
    return parts.divide(
        files, size, lambda spans: [parts.lines_in(files[s.file], s) for s in spans]
    )


def numbered(chunks):
    return [
        (chunk.source, *pair)
        for chunk in chunks
        for pair in zip(chunk.lines, chunk.body.split(b"\n"), strict=False)
    ]


@pytest.fixture
def no_ray(monkeypatch):
    """Runs the parts here, one after another, and gives the indexes that were run."""
    ran = []

    def run_driver(request, cancel):
        if not (found := request.parts):
            yield (found := divided(request.node_job.files, 20))
        for index, part in enumerate(found):
            if index not in request.finished:
                ran.append(index)
                yield run_part(request.node_job, request.model, index, part)

    monkeypatch.setattr(engine, "run_driver", run_driver)
    return ran


@pytest.fixture
def stopped(tmp_path):
    subprocess.run(["cp", "-R", f"{ROOT}/tests/formats/stopped_on_ray/.", tmp_path], check=True)


def listing():
    return sorted(path.name for path in Path("out").iterdir() if path.name != ".opwright")


LINES = st.lists(st.sampled_from(['{"a": 1}', '{"a": "\u2028"}\r', "", "{", '\ufeff{"b": 22222}']))


@given(st.lists(st.tuples(LINES, st.booleans()), min_size=1, max_size=3), st.integers(1, 60))
def test_parts_hold_every_line_once_with_its_number(contents, size):
    files = [DataFile(f"{index}.jsonl") for index in range(len(contents))]
    for file, (lines, zipped) in zip(files, contents, strict=True):
        body = "\n".join(['{"first": 0}', *lines]).encode()
        file.path.write_bytes(gzip.compress(body) if zipped else body)

    chunks = (
        chunk
        for part in divided(files, size)
        for span in part
        for chunk in parts.chunks_of(files[span.file], span, str(files[span.file]))
    )
    assert numbered(chunks) == numbered(read_chunks(files, [], None, (0, 0)))


def test_a_large_file_is_cut_and_small_ones_are_joined(tmp_path):
    files = [DataFile(jsonl(tmp_path / f"{n}.jsonl", [{"a": 1}] * n)) for n in (1, 2, 9)]
    assert [[span.file for span in part] for part in divided(files, 27)] == [[0, 1], [2], [2], [2]]


@pytest.mark.parametrize(
    "flags, said",
    [
        (["--limit", "5"], "--limit does not work on Ray"),
        (["--max-calls", "0"], "--max-calls does not work on Ray"),
        (["--log", "log.jsonl"], "--log does not work on Ray"),
        (["--estimate"], "Leave out --engine ray"),
        (["--out", "-"], "Give --out a folder"),
        (["--out", "out.jsonl"], "names a file"),
        (["--out", "s3://bucket/out"], "mounted"),
        (["--out", "."], "would hold"),
        (["--data", "data", "--out", "data/out"], "would be read as data"),
        (["--data", "data/**/*.jsonl", "--out", "data/x/out"], "would be read as data"),
        (["--data", "dat*", "--out", "data2"], "would be read as data"),
        (["--data", "link.jsonl", "--out", "data"], "would hold link.jsonl"),
        (["--dropped", "out/dropped.jsonl"], "would hold"),
        (["--out", "spark"], "no known run wrote"),
        (["--data", "-"], "must be files"),
        (["ask.py"], "embedded model"),
        (["--engine", "local", "--address", "127.0.0.1:1"], "Give --engine ray"),
    ],
)
def test_what_ray_cannot_honour_is_refused(cli, op, tmp_path, no_ray, flags, said):
    for path in ("in.jsonl", "data/a.jsonl", "spark/part-00000.jsonl"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        jsonl(tmp_path / path, [{"text": "a"}])
    Path("link.jsonl").symlink_to("data/a.jsonl")
    op("ask", "map", "return {'a': self.llm_serving.generate('x')}")
    chain, flags = ([], flags) if flags[0].startswith("-") else (flags, [])
    run = cli("apply", "lower_text", *chain, *overriding(RAY, *flags))

    assert run.status == 2 and said in run.err
    assert not no_ray and not Path("out").exists()


def test_a_pattern_that_cannot_match_a_part_may_lie_beside_the_output(cli, tmp_path, no_ray):
    jsonl(tmp_path / "in.jsonl", [{"text": "a"}])
    for pattern in ("*.jsonl", "**/in*.jsonl"):
        assert (
            cli("apply", "lower_text", *overriding(RAY, "--data", pattern), "--resume").status == 0
        )


def test_python_refuses_rows_in_memory_and_unknown_engines():
    with pytest.raises(opwright.InputError, match="must be files"):
        opwright.apply("lower_text", [{"text": "A"}], "out", engine="ray")
    with pytest.raises(opwright.InputError, match="local or ray"):
        opwright.apply("lower_text", [{"text": "A"}], engine="spark")


def test_a_missing_extra_and_a_wrong_address_are_one_message(cli, tmp_path, monkeypatch):
    jsonl(tmp_path / "in.jsonl", [{"text": "a"}])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("RAY_ADDRESS", address)
        # whatever goes wrong, Ray must not start outside its isolation
        monkeypatch.setattr(process, "_START", "")
        for installed, tried, said in (
            (False, address, "pip install 'opwright[ray]'"),
            (True, address, f"Cannot reach a Ray cluster at {address}"),
            (True, f"ray://{address}", "HOST:PORT"),
            (True, "", "HOST:PORT"),
            (True, "auto", f"Cannot reach a Ray cluster at {address}"),
        ):
            monkeypatch.setattr(process, "find_spec", lambda name, found=installed: found)
            run = cli("apply", "lower_text", *RAY, "--address", tried)

            assert run.status == 2 and said in run.err and len(run.err.splitlines()) == 1
            assert not Path("out").exists()


def test_a_ray_of_our_own_is_kept_quiet_whatever_the_user_has_set(tmp_path, monkeypatch):
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    for name in (*quiet, "OPWRIGHT_API_KEY", "DF_API_KEY"):
        monkeypatch.setenv(name, "1")
    environment = process._environment(tmp_path, local=True)

    assert quiet.items() <= environment.items()
    assert not {"OPWRIGHT_API_KEY", "DF_API_KEY"} & environment.keys()


def test_a_node_says_what_it_cannot_see(tmp_path):
    file = jsonl(tmp_path / "in.jsonl", [{}])
    assert node_problem({file: 3}, tmp_path) == ""
    assert "another file" in node_problem({file: 4}, tmp_path)
    assert f"write {tmp_path}/out." in node_problem({}, tmp_path / "out/.opwright/attempts")


@pytest.mark.parametrize(
    "theirs, said",
    [
        (lambda node_job: {"version": "99"}, "Install 99 on every node"),
        (
            lambda node_job: {"sizes": dict.fromkeys(node_job.sizes, 1)},
            "has another file at",
        ),
    ],
)
def test_a_node_that_joins_late_is_checked_too(cli, stopped, monkeypatch, theirs, said):
    def run_driver(request, cancel):
        yield run_part(
            replace(request.node_job, **theirs(request.node_job)), None, 1, request.parts[1]
        )

    monkeypatch.setattr(engine, "run_driver", run_driver)
    run = cli("apply", "op.py", *RAY, "--resume")

    assert run.status == 2 and said in run.err and "part-00001.jsonl" not in listing()


def test_an_input_that_changes_midway_stops_the_run(cli, stopped, monkeypatch):
    def run_driver(request, cancel):
        time.sleep(0.02)
        edit_unseen("in.jsonl", b"4", b"8")
        yield run_part(request.node_job, None, 1, request.parts[1])

    monkeypatch.setattr(engine, "run_driver", run_driver)
    run = cli("apply", "op.py", *RAY, "--resume")

    assert run.status == 1 and "in.jsonl changed during the run" in run.err
    assert listing() == ["part-00000.jsonl", "part-00000.rejects.jsonl"]


def test_a_later_part_does_not_replace_an_output_before_the_first_is_judged(
    cli, op, tmp_path, monkeypatch
):
    def last_first(request, cancel):
        yield (found := divided(request.node_job.files, 400))
        for index in reversed(range(len(found))):
            yield run_part(request.node_job, None, index, found[index])

    def output():
        return [row for path in sorted(Path("out").glob("part-*")) for row in read_jsonl(path)]

    monkeypatch.setattr(engine, "run_driver", last_first)
    jsonl(tmp_path / "in.jsonl", [{"n": n} for n in range(100)])
    cli("apply", op("first", "map", "return {'by': 1}"), *RAY)

    assert "rows failed" in cli("apply", op("bad", "map", "return 1 / 0"), *RAY).err
    assert output() == [{"n": n, "by": 1} for n in range(100)]
    assert cli("apply", op("second", "map", "return {'by': 2}"), *RAY).status == 0
    assert output() == [{"n": n, "by": 2} for n in range(100)]


def test_version_1_of_a_finished_run_keeps_its_answers_and_dropped_rows(cli, model, no_ray):
    subprocess.run(["cp", "-R", f"{ROOT}/tests/formats/finished_on_ray/.", "."], check=True)
    summary = Path("out/summary.opwright.json")
    kept = json.loads(summary.read_text())
    model.fallback = lambda prompt: "yes"
    flags = ["apply", "op.py", *RAY, "--dropped", "dropped.jsonl", "--resume", "--json"]

    assert cli(*flags).json["usage"]["calls"] == 1 and no_ray == [1]
    assert [row["line"] for row in read_jsonl("dropped.jsonl")] == [2, 4]
    written = json.loads(summary.read_text())
    assert written.keys() >= kept.keys() and written["parts"] == kept["parts"]
    # resuming what has finished must not wipe the record of what it cost
    assert "finished already" in cli(*flags).err
    assert json.loads(summary.read_text()) == written

    summary.write_text(json.dumps(kept | {"version": 2}))
    assert "newer Opwright" in cli(*flags).err


def test_version_1_resumes_and_a_missing_part_is_made_again(cli, stopped, no_ray):
    assert cli("apply", "op.py", *RAY, "--resume", "--json").json["rows_out"] == 3
    assert "finished already" in cli("apply", "op.py", *RAY, "--resume").err
    Path("out/part-00000.jsonl").unlink()
    cli("apply", "op.py", *RAY, "--resume")

    assert no_ray == [1, 0]
    assert cli("apply", "op.py", "--data", "out", "--out", "x.jsonl", "--json").json["rows_in"] == 3


@pytest.mark.parametrize(
    "path, old, new, said",
    [
        ("op.py", "// 2", "// 3", "an operator or one of its options has changed"),
        ("in.jsonl", "4", "8", "the input has changed"),
        ("out/.opwright/plan.json", '"version":1', '"version":3', "newer Opwright"),
        ("out/.opwright/plan.json", "{", "", "damaged"),
        ("out/.opwright/plan.json", PLAN, "../..", "damaged"),
        (f"out/.opwright/{PLAN}/0.json", '"version":1', '"version":2', "newer Opwright"),
    ],
)
def test_resume_refuses_another_run(cli, stopped, no_ray, path, old, new, said):
    before = listing()
    Path(path).write_text(Path(path).read_text().replace(old, new))
    run = cli("apply", "op.py", *RAY, "--resume")

    assert run.status == 2 and said in run.err and listing() == before


def test_an_earlier_output_stays_until_a_part_replaces_it(cli, op, stopped, no_ray, tmp_path):
    cli("apply", "op.py", *RAY, "--resume")
    Path("out/notes.txt").write_text("mine")
    before = listing()
    jsonl(tmp_path / "in.jsonl", [{"n": 2}])

    assert "does not load" in cli("apply", op("bad", "map", "pass", "1 / 0"), *RAY).err
    assert listing() == before
    assert cli("apply", "op.py", *RAY).status == 0
    assert listing() == ["notes.txt", "part-00000.jsonl", "summary.opwright.json"]
    assert json.loads(Path("out/summary.opwright.json").read_text())["version"] == 1


def test_an_earlier_output_outlasts_a_model_that_is_down(cli, op, model, no_ray, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"text": letter * 20} for letter in "abc"])
    cli("apply", op("same", "map", "return {}"), *RAY)
    before = {name: Path("out", name).read_bytes() for name in listing()}
    ask = "return row['text'][0] == 'b' and self.llm_serving.generate(row['text']) == 'yes'"

    assert cli("apply", op("ask", "keep", ask), *RAY).status == 3
    assert {name: Path("out", name).read_bytes() for name in listing()} == before

    # a run that needs no call, and keeps no row, is a result all the same
    assert cli("apply", op("none", "keep", ask.replace("'b'", "'z'")), *RAY).status == 0
    assert [path.read_text() for path in Path("out").glob("part-*")] == ["", "", ""]


def test_a_field_that_no_row_has_is_refused_before_ray_starts(cli, no_ray, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"body": "A"}] * 9)
    run = cli("apply", "lower_text", *RAY)

    assert run.status == 2 and "nearest that it can read is 'body'" in run.err
    assert not no_ray and not Path("out").exists()


def test_a_later_operators_field_is_judged_on_all_the_parts(cli, no_ray, tmp_path):
    rows = [{"payload": "{}"}] * 5 + [{"payload": '{"text": "A"}'}]
    jsonl(tmp_path / "in.jsonl", rows)
    chain = ["apply", "parse_json", "lower_text", *RAY, "--set"]

    refused = cli(*chain, "2.input_key=payload.txt")
    assert refused.status == 2 and "'payload.text'" in refused.err
    assert len(no_ray) > 1 and not Path("out").exists()
    assert cli(*chain, "2.input_key=payload.text", "--json").json["rows_out"] == 6


def test_an_earlier_output_stays_until_the_new_one_is_whole(cli, op, no_ray, monkeypatch):
    jsonl(Path("in.jsonl"), [{"n": n} for n in range(9)])
    cli("apply", op("first", "map", "return {'by': 1 / row['n']}"), *RAY)
    before = {name: Path("out", name).read_bytes() for name in listing()}
    flags = ["apply", op("second", "keep", "return row['n'] != 1"), *RAY, "--dropped", "d.jsonl"]
    whole = engine.run_driver

    with monkeypatch.context() as patch:
        patch.setattr(engine, "run_driver", lambda *given: (e for e in islice(whole(*given), 3)))
        assert cli(*flags).status == 1
    assert {name: Path("out", name).read_bytes() for name in listing()} == before

    no_ray.clear()
    assert (cli(*flags, "--resume").status, no_ray) == (0, [2])
    rows = [row for name in listing()[:-1] for row in read_jsonl(f"out/{name}")]
    assert rows == [{"n": n} for n in range(9) if n != 1]
    assert [entry["line"] for entry in read_jsonl("d.jsonl")] == [2]


@pytest.mark.parametrize("name", ["part-00077.jsonl", "part-00001.rejects.jsonl"])
def test_a_file_that_is_only_named_like_a_part_is_not_removed(cli, stopped, no_ray, name):
    Path("out", name).write_text("mine")
    run = cli("apply", "op.py", *RAY)

    assert run.status == 2 and f"holds {name}, which no known run wrote" in run.err
    assert Path("out", name).read_text() == "mine"


def test_other_files_in_and_beside_the_folder_stay(cli, stopped, no_ray):
    Path("out/.opwright/library").mkdir()
    Path("mine.jsonl").write_text("mine")

    assert cli("apply", "op.py", *RAY, "--rejects", "mine.jsonl").status == 2
    assert cli("apply", "op.py", *RAY, "--rejects", "r.jsonl", "--resume").status == 1
    assert [entry["line"] for entry in read_jsonl("r.jsonl")] == [2, 5]
    assert Path("mine.jsonl").read_text() == "mine" and Path("out/.opwright/library").exists()


def test_resume_refuses_a_large_input_edited_unseen(cli, no_ray, monkeypatch):
    monkeypatch.setattr("opwright.runner.checkpoint._HASHED_BYTES", 0)
    jsonl(Path("in.jsonl"), [{"text": "A"}] * 3)
    cli("apply", "lower_text", *RAY)
    edit_unseen("in.jsonl", b"A", b"A")
    assert "finished already" in cli("apply", "lower_text", *RAY, "--resume").err

    edit_unseen("in.jsonl", b"A", b"B")
    assert "Cannot resume: the input" in cli("apply", "lower_text", *RAY, "--resume").err


def test_version_2_resumes_with_a_part_that_waits_for_its_name(cli, no_ray):
    subprocess.run(["cp", "-R", f"{ROOT}/tests/formats/stopped_on_ray_2/.", "."], check=True)
    cli("apply", "op.py", *RAY, "--resume")

    assert no_ray == [1]
    assert [row["half"] for n in (0, 1) for row in read_jsonl(f"out/part-0000{n}.jsonl")] == [
        1,
        2,
        3,
    ]


def test_two_runs_cannot_share_a_folder(cli, stopped, no_ray):
    with Path("out/.opwright/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is writing" in cli("apply", "op.py", *RAY).err


def test_the_service_is_judged_on_the_whole_run_not_on_a_part(cli, op, model, no_ray, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"text": letter * 20} for letter in "ab"])
    name = op("ask", "map", "return {'a': self.llm_serving.generate(row['text'])}")
    assert cli("apply", name, *RAY).status == 3
    assert not Path("out/summary.opwright.json").exists()

    model.fallback = lambda prompt: "fine" if "a" in prompt else failure(400)
    assert cli("apply", name, *RAY, "--resume", "--json").json["retryable"] == 1

    # even without --resume, what an unfinished run has paid for is not asked again
    model.fallback = lambda prompt: "late"
    assert cli("apply", name, *RAY, "--json").json["usage"]["calls"] == 1
    assert [read_jsonl(f"out/part-0000{n}.jsonl")[0]["a"] for n in (0, 1)] == ["fine", "late"]


@pytest.mark.parametrize("data", ["out", "out/*.jsonl"])
def test_an_unfinished_output_is_not_taken_for_the_data(cli, stopped, data):
    flags = ["apply", "sample_rows", "--data", data, "--out", "next.jsonl"]

    done = cli(*flags)
    assert done.status == 2 and "has not finished" in done.err
    Path("out/summary.opwright.json").write_text("{}")
    assert cli(*flags).status == 0
