"""Jobs in the Ray engine, with its tasks run here."""

import json
from pathlib import Path

import pytest

from tests.cluster.test_parts import RAY
from tests.cluster.test_streams import here  # noqa: F401
from tests.helpers import jsonl, read_jsonl
from tests.jobs.shop import SALES, branching_job, edit, job_file, step_file
from tests.scripted import failure

pytestmark = pytest.mark.usefixtures("here")
ASKS = 'return {"said": self.llm_serving.generate(str(row["id"]))}'


@pytest.fixture(autouse=True)
def sales(here):  # noqa: F811
    with jsonl(Path("in.jsonl"), SALES).open("a") as file:
        file.write("{broken\n")


def rows_in(folder):
    return [row for part in sorted(Path(folder).glob("part-*.jsonl")) for row in read_jsonl(part)]


def counts(summary):
    names = ("name", "rows_in", "rows_out", "dropped", "rejected")
    steps = [[step[name] for name in names] for step in summary["operators"]]
    return steps, [summary[name] for name in (*names[1:], "unreadable")]


def test_a_job_that_branches_gives_the_local_rows_and_counts(cli):
    flags = ("apply", branching_job(), "--json", "--dropped")
    local = cli(*flags, "local.d.jsonl", "--data", "in.jsonl", "--out", "local.jsonl")
    done = cli(*flags, "d.jsonl", *RAY)

    assert counts(done.json) == counts(local.json), done.err
    assert done.json["outputs"] == {name: f"out.{name}" for name in ("large", "shops", "staff")}
    for name, folder in done.json["outputs"].items():
        assert rows_in(folder) == read_jsonl(f"local.{name}.jsonl")
    for ours, theirs in (("out.rejects", "local.rejects"), ("d", "local.d")):
        seen = [
            [(e["step"], e.get("row")) for e in read_jsonl(f"{n}.jsonl")] for n in (ours, theirs)
        ]
        assert sorted(seen[0], key=str) == sorted(seen[1], key=str)
    broken, unlucky = read_jsonl("out.rejects.jsonl")
    assert (broken["file"], broken["line"]) == ("in.jsonl", 14)
    assert (unlucky["file"], unlucky["line"]) == ("the output of dedup_exact", 10)
    assert "totals does not say how its rows can be split" in done.err
    assert json.loads(Path(done.json["record"]).read_text())["steps"][3]["tables"]
    assert not list(Path().glob(".out*"))


def test_an_output_replaces_an_earlier_one_even_if_it_is_empty(cli):
    job = branching_job(outputs={}, length=5)
    cli("apply", "lower_text", "--set", "input_key=shop", *RAY)
    cli("apply", job, *RAY)
    assert len(rows_in("out")) == 8
    nothing = step_file("nothing.py", "keep", "return False")
    table = {"use": "share.py", "tables": {"totals": "nothing"}}
    assert cli("apply", job_file(nothing, table), *RAY, "--json").json["finished"]
    assert rows_in("out") == [] and Path("out/summary.opwright.json").exists()
    cli("apply", nothing, *RAY)
    assert not Path("out.run.opwright.json").exists()


def test_finished_chains_are_not_paid_for_again(cli, model):
    model.fallback = lambda prompt: failure(400) if prompt == "3" else "fine"
    bad = step_file("bad.py", "transform", "return [1 / 0]")
    job = job_file(step_file("asks.py", "map", ASKS), bad, outputs={"a": "asks", "b": "bad"})
    assert cli("apply", job, *RAY).status == 1 and not Path("out.a").exists()

    edit(bad, "[1 / 0]", "rows")
    assert cli("apply", job, *RAY, "--json").json["retryable"] == 1
    model.fallback, paid = lambda prompt: "fine", len(model.requests)
    assert cli("apply", job, *RAY, "--json").json["usage"]["calls"] == 1
    assert len(rows_in("out.b")) == 13 and len(model.requests) == paid + 1
