"""What a seed may say, where its operator goes, and what the record says of that."""

import json
from pathlib import Path

import pytest

import opwright
from lib.blocks.builtin.operator_executor import OperatorExecutor
from lib.blocks.builtin.operator_matcher import OperatorMatcher
from lib.blocks.builtin.operator_writer import OperatorWriter
from opwright import InputError
from tests.helpers import EXAMPLES, RIGHT, ROWS, jsonl, operator
from tests.scripted import fenced

COUNTS = operator("map", 'return {"n": len(row["text"].split())}')
LOOKS_UP = operator("map", 'return {"n": self.tables["sizes"][0]["n"] + row["id"]}').replace(
    "    def map", "    def __init__(self, sizes=None):\n        self.sizes = sizes\n\n    def map"
)
SIZES = {"sizes": [{"n": 40}]}


@pytest.fixture
def data(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


async def executed(context, code=COUNTS, **seed):
    return await OperatorExecutor().execute(context(operator_code=code, **seed))


@pytest.mark.parametrize("given", [ROWS, "rows.jsonl"])
async def test_the_command_lines_names_work(context, data, given):
    jsonl(data / "rows.jsonl", ROWS)
    output = await executed(context, samples=None, data=given, out="op.py")

    assert (output["preview"][0]["before"], output["saved_as"]) == (ROWS[0], "op.py")
    assert (data / "op.py").read_text() == COUNTS


async def test_a_near_miss_is_in_the_first_words(context):
    output = await OperatorMatcher().execute(context(example=EXAMPLES, author="x"))

    assert output["assistant"].startswith("UNTESTED, but the seed's example was ignored: count")
    assert output["warnings"] == ["The seed's example was ignored. Did you mean examples?"]


@pytest.mark.parametrize(
    "seed, message",
    [
        ({"data": ROWS}, "both data and samples"),
        ({"Private": True}, "is not private"),
        ({"tables": ["a.csv"]}, "must give a name"),
        ({"tables": {"a b": ROWS}}, "cannot name a table"),
        ({"tables": {"a": [1]}}, "must be a path, or rows"),
        ({"tables": {"a": "none.csv"}}, "none.csv"),
        ({"tables": {"a": "../a.csv"}}, "must lie under"),
    ],
)
async def test_a_bad_seed_is_quoted_in_a_job(context, data, seed, message):
    job = context(**seed).model_copy(update={"job_id": 1})

    with pytest.raises(InputError, match=f'^The seed "count the words": .*{message}'):
        await OperatorMatcher().execute(job)


async def test_no_file_is_replaced(context, data):
    (data / "op.py").write_text("mine")
    seeds = [{}, {"examples": EXAMPLES}, {}]
    outputs = [await executed(context, output_path="op.py", **seed) for seed in seeds]

    assert [output["saved_as"] for output in outputs] == ["op_2.py", "op_3.py", "op_2.py"]
    assert "It is saved as op_3.py, because op.py was taken." in outputs[1]["assistant"]
    assert (data / "op.py").read_text() == "mine"


@pytest.mark.parametrize("table", [SIZES["sizes"], "sizes.jsonl"])
async def test_a_side_table_is_read_and_stays_with_the_saved_operator(context, data, table):
    jsonl(data / "sizes.jsonl", SIZES["sizes"])
    output = await executed(context, LOOKS_UP, tables={"sizes": table}, output_path="op.py")

    assert output["preview"][0]["after"][0]["n"] == 41
    assert next(opwright.load(data / "op.py")(ROWS))["n"] == 41


@pytest.mark.parametrize("private", [False, True])
async def test_the_writer_is_told_of_a_table_and_of_its_values_unless_private(
    context, llm, private
):
    llm.says(fenced(RIGHT))
    seed = {"tables": {"wards": [{"ward": "Oncology"}]}, "samples": [{"text": "Zyxwv ailment"}]}
    host = context(matched_operators=["measure_text"], **seed)
    await OperatorWriter(private=private).execute(host)
    sent = json.dumps(llm.acompletion.call_args.kwargs["messages"])

    assert "wards" in sent
    assert ("Oncology" in sent, "Zyxwv" in sent) == (not private, not private)


@pytest.fixture
async def export(context, data):
    jsonl(data / "examples.jsonl", EXAMPLES)
    seeds = [
        {"target": "look it up", "tables": SIZES, "operator_code": LOOKS_UP},
        {"target": "count", "examples": "examples.jsonl", "operator_code": COUNTS},
        {"target": "divide", "operator_code": operator("map", "1 / 0")},
    ]
    records = []
    for number, seed in enumerate(seeds, 7):
        state = await OperatorExecutor().execute(host := context(**seed))
        records.append(
            {"id": number, "metadata": host.accumulated_state, "accumulated_state": state}
        )
    return jsonl(Path("export.jsonl"), records)


def test_save_takes_the_chosen_record_with_its_notes(cli, export, monkeypatch):
    def save(*flags):
        return cli("save", export, "--out", "op.py", *flags)

    assert "8: verified, count" in save().err
    assert "no operator in a record 1" in save("--id", 1).err
    assert "Record 9 is failed" in save("--id", 9).err
    assert save("--id", 8).status == 0
    assert opwright.check("op.py").verdict == "verified"
    assert "hold something else" in save("--id", 7).err
    assert Path("op.py").read_text() == COUNTS

    monkeypatch.delenv("OPWRIGHT_DATA_DIR")
    assert "Set OPWRIGHT_DATA_DIR" in save("--id", 8).err
    assert cli("save", export, "--id", 7, "--out", "table.py").status == 0
    assert next(opwright.load("table.py")(ROWS))["n"] == 41


def test_save_refuses_a_file_that_is_no_export(cli):
    done = cli("save", jsonl(Path("rows.jsonl"), ROWS), "--out", "op.py")

    assert (done.status, "Choose Export All" in done.err) == (2, True)
