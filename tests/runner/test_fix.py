import json
from pathlib import Path

import pytest

from opwright.runner.failures import find_failures
from opwright.runner.job import Settings, prepare
from tests.helpers import ROOT, jsonl, read_jsonl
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
    assert "+        return {self.t_field: row[self.t_field] and" in done.out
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

    assert '{"t": null, "by": "Zoë"}' in model.prompt(0)
    assert read_jsonl("rest.jsonl") == [{"t": None, "by": "Zoë"}]
    assert notes["regressions"] == [{"t": None}]
    assert ("of 301 rows" in result["proof"]) == bool(flags)
    assert any("could not be read" in warning for warning in result["warnings"]) != bool(flags)


def test_no_real_value_is_saved(cli, model, op, tmp_path):
    op("op", "map", "return {'cents': int(row['price']) * 100}")
    people = [
        {"ssn": f"078-05-{4320 + n}", "name": "Grace", "price": price, "unit": "Euro"}
        for n, price in enumerate(["12", "7", "4,95", "38,25"])
    ]
    cli("apply", "op.py", "--data", jsonl(tmp_path / "all.jsonl", people), "--out", "out.jsonl")
    reads_more = "{'cents': round(float(row['price'].replace(',', '.')) * 100), 'in': row['unit']}"
    model.replies = [fenced(f"def map(self, row):\n    return {reads_more}")]

    assert cli("fix", "op.py", "--data", "out.rejects.jsonl").status == 0
    notes = json.loads(Path("op.opwright.json").read_text())
    assert notes["regressions"] == [{"price": "1,11", "unit": "Xxxx"}]
    kept = [*Path().glob("op.*"), *Path("opwright-home").rglob("*.*")]
    assert [path for path in kept if "078-05" in path.read_text()] == []
    assert cli("check", "op.py", "--data", "all.jsonl").status == 0


def test_cases_that_are_saved_already_stay_as_they_are(cli, model, saved):
    notes, earlier = Path("op.opwright.json"), {"t": "Kept", "by": "Ann"}
    notes.write_text(json.dumps(json.loads(notes.read_text()) | {"regressions": [earlier]}))
    model.replies = [fenced(STURDY)]
    cli("fix", "op.py", "--data", "all.jsonl")

    assert json.loads(notes.read_text())["regressions"] == [earlier, {"t": None}]


@pytest.mark.parametrize(
    "name, times", [("clean (1)", 1), ("clean (1)", 2), ("clean", 2), ("清理 [new] v1.2 (é", 1)]
)
def test_any_file_name_works(cli, model, op, tmp_path, name, times):
    file = op(name, "map", 'return {"t": row["t"].lower()}')
    data = jsonl(tmp_path / f"{name}.jsonl", ROWS)
    cli("apply", *[file] * times, "--data", data, "--out", f"{name} out.jsonl")
    model.replies = [fenced(STURDY)]
    done = cli("fix", file, "--data", f"{name} out.rejects.jsonl", "--json")

    assert (done.status, len(model.requests)) == (0, 1)
    assert "of 301 rows" in done.json["proof"]
    assert json.loads(Path(f"{name}.opwright.json").read_text())["regressions"] == [{"t": None}]


def test_a_copy_in_the_same_chain_keeps_its_own_rejects(cli, model, op, tmp_path):
    chain = [
        op("op (1)", "map", "return {'k': 1 / row['n']}"),
        op("op", "map", "return {'k': 1 / row['n'] / (row['n'] - 1)}"),
    ]
    data = jsonl(tmp_path / "n.jsonl", [{"n": n} for n in range(5)])
    cli("apply", *chain, "--data", data, "--out", "out.jsonl")
    model.replies = [fenced("def map(self, row):\n    return {'k': 2 / row['n']}")]

    assert cli("fix", "op.py", "--data", "out.rejects.jsonl").status == 0
    assert len(model.requests) == 1


def test_rejects_of_version_1_can_be_fixed(cli, model, op):
    op("clean", "map", 'return {"low": row["text"].lower()}')
    model.replies = [fenced('def map(self, row):\n    return {"low": (row["text"] or "").lower()}')]

    assert cli("fix", "clean.py", "--data", ROOT / "tests/formats/rows.rejects.jsonl").status == 0
    assert json.loads(Path("clean.opwright.json").read_text())["regressions"] == [{"text": None}]


def test_a_rare_fault_is_found_among_many_whose_messages_all_differ(op, tmp_path):
    body = "if row['n'] < 500:\n    raise ValueError(row['n'])\nreturn {'k': 1 / (row['n'] - 555)}"
    data = jsonl(tmp_path / "n.jsonl", [{"n": n} for n in range(2000, 0, -1)])
    failures = find_failures(prepare(op("op", "map", body), data, Settings()))

    assert failures.rows[:2] == [{"n": 555}, {"n": 499}]


def test_a_wide_failing_row_shows_the_field_that_the_code_reads(op, tmp_path):
    row = {f"question_{n}": "an answer" for n in range(80)} | {"price": "$3"}
    operator = op("op", "map", "return {'amount': float(row['price'])}")
    failures = find_failures(prepare(operator, jsonl(tmp_path / "wide.jsonl", [row]), Settings()))

    assert 'The failing row: {"price": "$3"' in failures.fault
