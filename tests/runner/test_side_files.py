"""A run removes or replaces only the rejects and dropped rows of its own output."""

import json
import shutil
from pathlib import Path

import pytest

import opwright
from opwright.storage import home
from tests.helpers import ROOT, jsonl, read_jsonl


@pytest.fixture
def apply(cli, op):
    op("op", "keep", 'return 1 / row["n"] > 0')

    def run(numbers, out, *flags, data="in.jsonl"):
        jsonl(Path(data), [{"n": n} for n in numbers])
        return cli("apply", "op.py", "--data", data, "--out", out, "--workers", 1, *flags)

    return run


def rejects():
    return {p.name: [e["line"] for e in read_jsonl(p)] for p in Path().glob("*.rejects.jsonl")}


def test_two_outputs_of_one_stem_each_keep_their_own(apply, cli):
    apply([1, 0], "u.jsonl")
    assert apply([1], "u.csv").status == 0
    assert rejects() == {"u.rejects.jsonl": [2]}

    assert "kept in u.csv.rejects.jsonl" in apply([0, 1], "u.csv").out
    apply([1, 1, 0], "u.jsonl")
    assert rejects() == {"u.rejects.jsonl": [3], "u.csv.rejects.jsonl": [1]}

    again = cli("apply", "op.py", "--data", "u.csv.rejects.jsonl", "--out", "u.csv")
    assert again.status == 2 and "already used" in again.err

    apply([1], "u.csv")
    assert rejects() == {"u.rejects.jsonl": [3]}


def test_its_own_are_known_in_another_folder_with_no_record_and_no_output(apply, monkeypatch):
    apply([1, 0, -1], "a/u.jsonl", "--dropped", "a/d.jsonl")
    shutil.copytree("a", "b")
    shutil.rmtree(home())
    Path("b/u.jsonl").unlink()

    assert apply([1], "b/u.jsonl", "--dropped", "b/d.jsonl").status == 0
    assert {p.name: p.stat().st_size for p in Path("b").iterdir()} == {
        "u.jsonl": len('{"n": 1}\n'),
        "d.jsonl": 0,
    }


@pytest.mark.parametrize("ours_once", [False, True])
def test_a_file_that_the_user_wrote_or_edited_stays(apply, ours_once):
    if ours_once:
        apply([1, 0], "u.jsonl")
    with Path("u.rejects.jsonl").open("a") as file:
        file.write('{"line": 9}\n')
    mine = Path("u.rejects.jsonl").read_text()
    apply([1], "u.jsonl")
    apply([0, 1], "u.jsonl")

    assert Path("u.rejects.jsonl").read_text() == mine
    assert rejects()["u.jsonl.rejects.jsonl"] == [1]


@pytest.mark.parametrize("flag", ["--rejects", "--dropped"])
def test_a_named_file_of_another_output_is_refused_not_replaced(apply, flag):
    Path("x.jsonl").touch()
    assert [apply([1, 0, -1], "a.jsonl", flag, "x.jsonl").status for _ in range(2)] == [1, 1]
    before = Path("x.jsonl").read_text()
    refused = apply([0, -1], "b.jsonl", flag, "x.jsonl")

    assert refused.status == 2 and "x.jsonl was not written for this output" in refused.err
    assert not Path("b.jsonl").exists()
    apply([1], "b.jsonl", flag, "x.jsonl")
    assert Path("x.jsonl").read_text() == before != ""


def test_standard_output_replaces_only_the_same_commands(apply):
    apply([0, 1], "-")
    apply([1, 0], "-")
    apply([1, 1, 0], "-", data="other.jsonl")

    assert rejects() == {"stdout.rejects.jsonl": [2], "stdout.2.rejects.jsonl": [3]}


def test_rejects_that_version_1_left_are_replaced_by_the_same_output(apply):
    apply([1], "u.jsonl")
    shutil.copy(ROOT / "tests/formats/rows.rejects.jsonl", "u.rejects.jsonl")
    (record,) = home().glob("cache/applied/*.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"version": 1}))
    apply([1], "u.csv")
    assert rejects() == {"u.rejects.jsonl": [2, 3]}

    apply([0, 1], "u.jsonl")
    assert rejects() == {"u.rejects.jsonl": [1]}


def test_python_warns_of_each_batchs_rejects(apply, recwarn):
    for _ in range(2):
        rows = opwright.apply("op.py", [{"n": 0}, {"n": 1}], rejects="r.jsonl", workers=1)

    assert [(w.filename, "see r.jsonl" in str(w.message)) for w in recwarn] == [
        (__file__, True)
    ] * 2
    assert rows.rejects == read_jsonl("r.jsonl")


def test_a_run_that_stops_says_that_standard_output_is_incomplete(apply, cli, op):
    stream = op("half", "transform", "for row in rows:\n    yield row\nraise ValueError")
    jsonl(Path("in.jsonl"), [{"n": 1}])
    done = cli("apply", stream, "--data", "in.jsonl", "--out", "-")

    assert (done.status, done.out) == (1, '{"n":1}\n')
    assert "standard output are incomplete" in done.err
