"""Every command refuses a path that it cannot use, in words, before it does any work."""

import os
from pathlib import Path

import pytest

import opwright
from tests.helpers import ROOT, ROWS, jsonl, operator

LONG = "n" * 300
DATA = ("--data", "rows.jsonl")


@pytest.fixture(autouse=True)
def rows(clean_environment):
    return jsonl(Path("rows.jsonl"), ROWS)


@pytest.mark.parametrize(
    "line",
    [
        ("write", "x", *DATA, "--log", "twin.html"),
        ("write", "x", *DATA, "--out", "twin.py"),
        ("write", "x", *DATA, "--log", "missing/../rows.jsonl"),
        ("check", "lower_text", *DATA, "--report", "twin.html"),
        ("fix", "lower_text", *DATA, "--out", "twin.py"),
        ("apply", "lower_text", *DATA, "--out", "twin.jsonl"),
        ("export", "strip_stopwords", "--to=awel", "--file=words=rows.jsonl", "--out=twin.py"),
        ("run", "operator_write", "--seeds", "seeds.json", "--log", "seeds.log"),
        ("run", "operator_write", "--seeds", "seeds.json", "--log", "twin.jsonl"),
        ("check", "op.py", "--log", "op.opwright.json"),
        ("fix", "op.py", "--out", "new.py", "--log", "op.py"),
    ],
    ids=" ".join,
)
def test_an_input_under_another_name_is_not_written_to(cli, model, rows, line):
    seeds = Path("seeds.json")
    seeds.write_text('[{"repetitions": 1, "metadata": {"target": "x", "json_file": "rows.jsonl"}}]')
    Path("op.py").write_text(operator("map", "return {}"))
    os.link(seeds, "seeds.log")
    for ending in ("html", "py", "jsonl"):
        os.link(rows, f"twin.{ending}")
    before = rows.read_bytes(), seeds.read_bytes()
    done = cli(*line)

    assert (done.status, "already used" in done.err) == (2, True)
    assert (rows.read_bytes(), seeds.read_bytes(), model.requests) == (*before, [])


@pytest.mark.parametrize(
    "line",
    [
        ("write", "x", "--out", f"{LONG}.py"),
        ("write", "x", "--out", f"new/{LONG}.py"),
        # the operator's name fits, and that of its notes does not
        ("write", "x", "--out", f"{LONG[:250]}.py"),
        ("write", "x", "--log", LONG),
        ("write", "x", "--report", f"{LONG}.html"),
        ("write", "x", "--data", LONG),
        ("write", "x", "--examples", LONG),
        ("write", "x", "--file", f"words={LONG}"),
        ("check", LONG),
        ("fix", "lower_text", "--out", f"{LONG}.py"),
        ("apply", LONG, *DATA, "--out", "out.jsonl"),
        ("apply", "lower_text", "--data", LONG, "--out", "out.jsonl"),
        ("apply", "lower_text", *DATA, "--out", f"{LONG}.jsonl"),
        ("export", "lower_text", "--to", "awel", "--out", f"{LONG}.py"),
        ("export", "strip_stopwords", "--to", "awel", "--out", "o.py", "--file", f"words={LONG}"),
        ("eval", LONG),
        ("eval", ROOT / "benchmarks/tasks.jsonl", "--out", f"{LONG}.json"),
        ("run", "operator_write", "--seeds", LONG),
        ("run", LONG, "--seeds", "seeds.json"),
        ("install", LONG),
    ],
    ids=lambda line: " ".join(str(word).replace(LONG[:240], "…")[:12] for word in line),
)
def test_a_name_too_long_for_a_file_is_bad_input(cli, model, line):
    done = cli(*line)

    assert (done.status, LONG[:50] in done.err, model.requests) == (2, True, [])


def test_a_nul_in_an_output_is_bad_input(model):
    with pytest.raises(opwright.InputError, match="not a path"):
        opwright.write("x", ROWS, out="a\0.py")
