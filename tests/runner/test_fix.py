import json
from pathlib import Path

import pytest

from tests.helpers import jsonl, read_jsonl
from tests.scripted import fenced

FRAGILE = 'def map(self, row):\n    return {"t": row["t"].lower()}'
STURDY = 'def map(self, row):\n    return {"t": row["t"] and row["t"].lower()}'
GIVES_UP = 'def map(self, row):\n    return {"t": str(row["t"])[:0]}'
ROWS = [{"t": f"A{n}"} for n in range(300)] + [{"t": None}]


@pytest.fixture
def saved(cli, model, tmp_path):
    jsonl(tmp_path / "all.jsonl", ROWS)
    jsonl(tmp_path / "examples.jsonl", [{"input": {"t": "Q"}, "output": {"t": "q"}}])
    model.replies = [fenced(FRAGILE)]
    cli("write", "lower-case t", "--examples", "examples.jsonl", "--out", "op.py")
    model.requests.clear()
    return Path("op.py").read_text()


@pytest.mark.parametrize("data", ["all.jsonl", "out.rejects.jsonl"])
def test_it_repairs_on_the_failing_rows_and_keeps_them(cli, model, saved, data):
    cli("apply", "op.py", "--data", "all.jsonl", "--out", "out.jsonl")
    model.replies = [fenced(STURDY, "t can be null.")]
    done = cli("fix", "op.py", "--data", data)

    assert (done.status, len(model.requests)) == (0, 1)
    assert 'The failing row: {"t": null}' in model.prompt(0)
    assert "lower-case t" in model.prompt(0)
    assert '+        return {"t": row["t"] and' in done.out
    assert json.loads(Path("op.opwright.json").read_text())["regressions"] == [{"t": None}]
    assert [path.read_text() for path in Path("opwright-home").rglob("*.before.py")] == [saved]
    cli("apply", "op.py", "--data", "out.rejects.jsonl", "--out", "rest.jsonl")
    assert read_jsonl("rest.jsonl") == [{"t": None}]

    Path("op.py").write_text(saved)
    assert "On a row that failed before" in cli("check", "op.py", "--json").json["error"]


def test_a_repair_that_breaks_an_earlier_example_changes_nothing(cli, model, saved):
    model.fallback = lambda _: fenced(GIVES_UP)
    done = cli("fix", "op.py", "--data", "all.jsonl", "--json")

    assert (done.status, done.json["verdict"], Path("op.py").read_text()) == (1, "failed", saved)
    assert 'expected "q"' in model.prompt(1)


def test_an_operator_written_by_hand_is_fixed_from_its_rejects_alone(cli, model, op, tmp_path):
    op("op", "map", 'return {"t": row["t"].lower()}')
    cli("apply", "op.py", "--data", jsonl(tmp_path / "all.jsonl", ROWS), "--out", "out.jsonl")
    model.replies = [fenced(STURDY)]

    assert cli("fix", "op.py", "--data", "out.rejects.jsonl", "--json").json["verdict"] == "ran"


def test_a_stream_is_fixed_on_the_row_that_stopped_it(cli, model, op, tmp_path):
    op("op", "transform", "for row in rows:\n    yield {'i': 1 / (row['n'] - 777)}")
    model.replies = [fenced("def transform(self, rows):\n    return [{'i': r['n']} for r in rows]")]
    data = jsonl(tmp_path / "n.jsonl", [{"n": n} for n in range(1, 2000)])

    assert cli("fix", "op.py", "--data", data).status == 0
    assert '{"n": 777}' in model.prompt(0)


def test_with_nothing_to_fix_no_model_is_called(cli, model, saved):
    done = cli("fix", "op.py")

    assert (done.status, model.requests, Path("op.py").read_text()) == (0, [], saved)
    assert "Nothing to fix" in done.out


def test_feedback_asks_for_a_change(cli, model, saved):
    model.replies = [fenced(FRAGILE.replace("lower()", "lower().strip()"), "I strip it.")]
    result = cli("fix", "op.py", "--feedback", "strip it too", "--json").json

    assert (result["verdict"], result["debug_reason"]) == ("verified", "I strip it.")
    assert "strip it too" in model.prompt(0)
    assert "It failed" not in model.prompt(0)
    assert ".strip()" in Path("op.py").read_text()
    assert json.loads(Path("op.opwright.json").read_text())["target"].endswith("Also: strip it too")


def test_the_old_code_does_not_pass_for_the_change(cli, model, saved):
    model.fallback = lambda _: fenced(saved)
    done = cli("fix", "op.py", "--feedback", "strip it too", "--json")

    assert (done.status, done.json["success"]) == (1, False)
    assert "still to be made" in done.json["error"]


def test_a_library_operator_needs_somewhere_to_go(cli):
    assert "Give --out" in cli("fix", "lower_text", "--feedback", "x").err


@pytest.mark.parametrize(
    "method, body, numbers",
    [
        ("map", "return {'k': 1 // (row['n'] // 100)}", [100, *range(1, 3000)]),
        ("transform", "return [{'k': 1 / (r['n'] - 250)} for r in list(rows)]", range(100, 400)),
        ("map", "return {'k': (", [1]),
    ],
)
def test_a_fault_that_a_sample_misses_is_still_a_fault(
    cli, model, op, tmp_path, method, body, numbers
):
    op("op", method, body)
    model.fallback = lambda _: fenced(Path("op.py").read_text())
    done = cli("fix", "op.py", "--data", jsonl(tmp_path / "n.jsonl", [{"n": n} for n in numbers]))

    assert done.status == 1
    assert "Error" in model.prompt(0)


def test_a_repair_must_get_through_all_the_data(cli, model, op, tmp_path):
    op("op", "map", "return {'k': int(row['t'])}")
    texts = [*map(str, range(300)), *(f"{n}a" for n in range(100, 500)), "150b", "499a"]
    partial = "def map(self, row):\n    return {'k': int(row['t'].rstrip('a'))}"
    model.replies = [fenced(partial), fenced(partial.replace("'a'", "'ab'"))]
    data = jsonl(tmp_path / "t.jsonl", [{"t": t} for t in texts])

    assert cli("fix", "op.py", "--data", data).status == 0
    assert "'ab'" in Path("op.py").read_text()


def test_another_operators_rejects_are_refused(cli, model, saved, op):
    cli("apply", "op.py", "--data", "all.jsonl", "--out", "out.jsonl")
    done = cli("fix", op("other", "map", "return {'k': 1}"), "--data", "out.rejects.jsonl")

    assert (done.status, model.requests) == (2, [])
    assert "failed in op, not in other" in done.err


@pytest.mark.parametrize("flags", [["--encoding", "cp1252"], []])
def test_the_datas_encoding_reaches_the_data_and_never_its_rejects(cli, model, saved, flags):
    lines = [json.dumps({**row, "by": "Zoë"}, ensure_ascii=False) for row in ROWS]
    Path("all.jsonl").write_text("\n".join(lines), encoding="cp1252")
    cli("apply", "op.py", "--data", "all.jsonl", "--encoding", "cp1252", "--out", "out.jsonl")
    model.replies = [fenced(STURDY)]
    result = cli("fix", "op.py", "--data", "out.rejects.jsonl", "--json", *flags).json
    cli("apply", "op.py", "--data", "out.rejects.jsonl", "--out", "rest.jsonl", *flags)
    notes = json.loads(Path("op.opwright.json").read_bytes())

    assert notes["regressions"] == read_jsonl("rest.jsonl") == [{"t": None, "by": "Zoë"}]
    assert ("of 301 rows" in result["proof"]) == bool(flags)
    assert any("could not be read" in warning for warning in result["warnings"]) != bool(flags)
