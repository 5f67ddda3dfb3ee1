"""Steps that share a pass give just what they give one at a time."""

from pathlib import Path

import pytest

from opwright.pipelines import passes
from tests.helpers import jsonl, read_jsonl
from tests.jobs.shop import job_file, step_file

APPLY = ("apply", "job.yaml", "--data", "rows.jsonl", "--json", "--workers", 1)
BODIES = {
    "tuple": 'return {"pair": (row["n"], 1), "same": SHARED}',
    "sees_a_list": 'row["same"].append(1)\nreturn {"kind": type(row["pair"]).__name__}',
    "in_place": 'row["t"] = (1,)\ndel row["gone"]\nreturn {}',
    "picky": 'if row["n"] % 50 == 7:\n    raise RejectRow("seven")\nreturn {"k": str(row["t"])}',
    "not_json": 'return {"x": float("inf") if row["n"] == 120 else row["price"]}',
    "overwrites": 'return {"x": 1 / (row["n"] - 300)}',
    "swaps": 'return {"k": row["kind"], "kind": row["k"]}',
    "rebinds": 'row = {"n": -row["n"]}\nreturn {"minus": row["n"]}',
    "spreads": 'return {**{"a": (1,)}, "b": 2}',
    "no_dict": 'if row["n"] == 400:\n    return []\nreturn {str(row["n"] % 3): row["a"] + [2]}',
    "appends": 'row["a"].append((1, 2))\nreturn {}',
    "sees_inside": 'return {"inside": repr(row["a"])}',
    "odd_space": "return {'s': f\"{row['inside'].replace('\u00a0', '')}\"}",
    "calls_itself": 'return {"r": self.map({"n": -1}) if row["n"] >= 0 else row["n"]}',
}


@pytest.fixture
def rows():
    lines = [f'{{"n": {n}, "price": 1.50, "gone": 0}}' for n in range(700)]
    lines[200:200] = ["broken", ""]
    Path("rows.jsonl").write_text("\n".join(lines))


def in_one_pass(monkeypatch):
    monkeypatch.setattr(passes, "LARGE_BYTES", 0)
    monkeypatch.setattr(passes, "_SLOW_SECONDS_A_BYTE", 1)


def test_rows_rejects_and_counts_are_the_same(cli, rows, monkeypatch):
    steps = [step_file(f"{name}.py", "map", body, "SHARED = []") for name, body in BODIES.items()]
    job_file(*steps[:4], step_file("even.py", "keep", 'return row["n"] % 2 == 0'), *steps[4:])

    def run(name):
        flags = ("--out", f"{name}.jsonl", "--dropped", f"{name}.dropped.jsonl", "--fresh")
        steps = cli(*APPLY, *flags).json["operators"]
        files = [
            sorted(Path(f"{name}.{end}.jsonl").read_text().splitlines())
            for end in ("rejects", "dropped")
        ]
        return [step | {"seconds": 0} for step in steps], Path(f"{name}.jsonl").read_text(), files

    singly = run("a")
    in_one_pass(monkeypatch)
    assert run("b") == singly
    assert '"price":1.50' in singly[1] and len(read_jsonl("b.rejects.jsonl")) == 18


@pytest.mark.parametrize("key", ["text", "meta.text"])
def test_a_field_or_a_path_is_edited_within_a_pass(cli, monkeypatch, key):
    in_one_pass(monkeypatch)
    jsonl(Path("rows.jsonl"), [{"text": "A", "meta": {"text": "A"}}])
    lower = "return {self.input_key: row[self.input_key].lower()}"
    source = Path(step_file("lower.py", "map", lower)).read_text()
    Path("lower.py").write_text(
        source.replace("    def map", f"    input_key = {key!r}\n    def map")
    )
    job_file(
        "lower.py", step_file("both.py", "map", 'return {"b": row["text"] + row["meta"]["text"]}')
    )
    cli(*APPLY, "--out", "o.jsonl")

    assert read_jsonl("o.jsonl")[0]["b"] == {"text": "aA", "meta.text": "Aa"}[key]


def test_a_slow_step_is_kept_and_a_quick_one_is_not(cli, rows, monkeypatch):
    in_one_pass(monkeypatch)
    monkeypatch.setattr(passes, "_SLOW_SECONDS_A_BYTE", 4e-6)
    slow = step_file("slow.py", "map", 'time.sleep(0.002)\nreturn {"a": 1}', "import time")
    quick = step_file("quick.py", "map", 'return {"b": 1}')
    job_file(slow, quick, {"use": "keep_in_range", "set": {"input_key": "n"}})
    cli(*APPLY, "--out", "o.jsonl")
    steps = cli(*APPLY, "--out", "o.jsonl", "--set", "maximum=5").json["operators"]
    assert (steps[0]["kept"], steps[2]["kept"], len(read_jsonl("o.jsonl"))) == (True, False, 6)


def test_a_misspelt_field_is_refused_within_a_pass(cli, rows, monkeypatch):
    in_one_pass(monkeypatch)
    job_file(
        step_file("a.py", "map", 'return {"text": "A"}'),
        {"use": "lower_text", "set": {"input_key": "txet"}},
    )
    done = cli(*APPLY, "--out", "o.jsonl")
    assert done.status == 2 and "txet" in done.err
