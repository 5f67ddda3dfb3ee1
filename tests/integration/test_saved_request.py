"""What `write` saves, and what `check` and `fix` then make of it."""

import asyncio
import json
from pathlib import Path

import pytest

import opwright
from opwright.authoring.events import StepEnded
from opwright.commands.fix import fix
from opwright.commands.setup import Setup
from tests.helpers import CRASHES, RIGHT, ROWS, jsonl, operator
from tests.scripted import fenced


def notes(name="op"):
    return json.loads(Path(f"{name}.opwright.json").read_text())


def test_the_category_is_saved_and_outlasts_a_fix(cli, model):
    model.replies = [fenced(RIGHT), fenced(RIGHT.replace("split()", "split(None)"))]
    data = jsonl(Path("rows.jsonl"), ROWS)
    cli("write", "count the words", "--data", data, "--category", "mapper", "--out", "op.py")
    assert notes()["category"] == "mapper"

    assert cli("fix", "op.py", "--feedback", "say None").status == 0
    assert (notes()["category"], notes()["data"]) == ("mapper", "rows.jsonl")


@pytest.mark.parametrize(
    "code", [RIGHT, 'def map(self, row):\n    return {"n": len(dict(row)["text"])}']
)
def test_check_asks_for_the_rows_that_were_only_in_memory(cli, model, code):
    model.replies = [fenced(code)]
    assert opwright.write("count the words", [*ROWS, {"text": "", "other": 1}], out="op.py").success
    done = cli("check", "op.py")

    assert (done.status, "--data" in done.err, done.out) == (2, True, "")


def test_check_names_the_data_file_that_is_gone(cli, model):
    model.replies = [fenced(RIGHT)]
    opwright.write("count the words", jsonl(Path("rows.jsonl"), ROWS), out="op.py")
    Path("rows.jsonl").unlink()
    done = cli("check", "op.py")

    assert done.status == 2 and "rows.jsonl, which is missing" in done.err


def test_an_operator_written_on_the_built_in_rows_is_checked_on_them(model):
    model.replies = [fenced(RIGHT.replace("text", "raw_content"))]
    opwright.write("count the words", out="op.py")

    assert opwright.check("op.py").verdict == "ran"


def test_fix_takes_up_a_draft_with_its_request(cli, model):
    model.replies = [fenced(CRASHES), fenced(RIGHT)]
    data = jsonl(Path("rows.jsonl"), ROWS)
    cli("write", "count the words", "--data", data, "--no-debug", "--out", "op.py")

    assert cli("fix", "op.draft.py", "--out", "op.py").status == 0
    assert "Task: count the words" in model.prompt(1)


@pytest.mark.parametrize("stage", ["execute", "apply"])
async def test_an_interruption_after_a_repair_has_passed_keeps_it(model, capsys, stage):
    source = operator("map", 'return {"n": len(row["text"].split())}')
    Path("op.py").write_text(source)
    data = jsonl(Path("rows.jsonl"), [*ROWS, {"text": None, "ssn": "078-05-1120"}])
    model.replies = [fenced(RIGHT.replace('row["text"]', '(row["text"] or "")'))]

    async def interrupt(event):
        if isinstance(event, StepEnded) and event.step.stage == stage and model.requests:
            asyncio.current_task().cancel()
            await asyncio.sleep(5)

    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(fix("op.py", Setup(data, listeners=[interrupt]), "", None, 3))

    assert 'or ""' in Path("op.draft.py").read_text() and Path("op.py").read_text() == source
    assert "The draft so far is in op.draft.py" in capsys.readouterr().err
    assert "078" not in json.dumps(notes("op.draft"))
