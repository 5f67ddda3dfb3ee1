"""The template on the stand-in host, against the loop that it unrolls."""

import json
import subprocess

import pytest

import opwright
from lib.errors import BlockExecutionError
from lib.workflow import Pipeline, block_types
from opwright.authoring.result import Outcome
from opwright.datagenflow.templates import read_template
from tests.helpers import ASKS, CRASHES, EXAMPLES, NO_EFFECT, RIGHT, ROWS, WRONG, command, jsonl
from tests.scripted import fenced

BLOCKS = [block.model_dump() for block in read_template("operator_write").blocks]
SEED = {"target": "count the words", "samples": ROWS}


async def execute(seed, blocks=BLOCKS):
    return await Pipeline("test", blocks).execute(seed)


@pytest.mark.parametrize(
    "drafts, extra",
    [
        ([RIGHT], {}),
        ([WRONG, CRASHES, RIGHT], {"examples": EXAMPLES, "language": "zh"}),
        ([CRASHES, CRASHES, CRASHES, CRASHES], {}),
        ([NO_EFFECT, CRASHES, "", WRONG.replace("text", "t")], {"category": "MAPPER"}),
        ([NO_EFFECT, NO_EFFECT], {}),
        ([CRASHES], {"need_debug": False}),
        ([CRASHES, ASKS], {"max_debug_rounds": 1}),
    ],
)
async def test_the_template_and_the_loop_send_and_give_the_same(model, drafts, extra):
    model.fallback = lambda prompt: prompt[::-1]
    model.replies = list(map(fenced, drafts))
    result = await opwright.awrite(SEED["target"], ROWS, **extra)
    from_loop, model.requests = model.requests, []
    model.replies = list(map(fenced, drafts))
    execution = await execute(SEED | extra)

    assert sorted(map(json.dumps, model.requests)) == sorted(map(json.dumps, from_loop))
    assert {name: execution.result[name] for name in Outcome.model_fields} == result.model_dump(
        include=set(Outcome.model_fields)
    )
    assert execution.usage.input_tokens == result.usage.input_tokens == 10 * len(from_loop)


async def test_pairs_after_a_success_cost_no_call_and_no_process(model, monkeypatch):
    model.replies = [fenced(RIGHT)]
    state = (await execute(SEED, BLOCKS[:4])).result
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a process was started"))
    rest = await execute(state, BLOCKS[4:])

    assert [entry.output for entry in rest.trace] == [{}] * 6
    assert len(model.requests) == 1


async def test_every_state_on_the_way_is_truthful_and_small(model):
    model.replies = [fenced(CRASHES), fenced(RIGHT)]
    states = [entry.accumulated_state for entry in (await execute(SEED)).trace]

    assert [s["verdict"] for s in states[:6]] == ["untested"] * 3 + ["failed", "untested", "ran"]
    assert [s["success"] for s in states[:6]] == [False] * 5 + [True]
    assert max(len(json.dumps(state)) for state in states) < 6500


async def test_running_out_of_pairs_is_said(model):
    model.replies = [fenced(CRASHES.replace("txt", f"t{n}")) for n in range(4)]
    result = (await execute(SEED | {"max_debug_rounds": 5})).result

    assert result["debug_rounds"] == 3
    assert "ran out of DebugRewriter and OperatorExecutor pairs" in result["warnings"][-1]


@pytest.mark.parametrize(
    "positions, missing",
    [([1], "OperatorMatcher"), ([0, 3], "OperatorWriter"), ([0, 1, 4], "OperatorExecutor")],
)
async def test_a_missing_block_is_named(model, positions, missing):
    model.replies = [fenced(RIGHT)]

    with pytest.raises(BlockExecutionError, match=f"Add an {missing} block"):
        await execute(SEED, [BLOCKS[position] for position in positions])


async def test_paths_stay_under_the_data_folder(model, monkeypatch, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    jsonl(data / "rows.jsonl", ROWS)
    (data / "link.jsonl").symlink_to(jsonl(tmp_path / "outside.jsonl", ROWS))
    seed = {"target": "count", "json_file": "rows.jsonl", "output_path": "ops/op.py"}

    with pytest.raises(BlockExecutionError, match="OPWRIGHT_DATA_DIR is not set"):
        await execute(seed)
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(data))
    for escape in (
        {"json_file": "../outside.jsonl"},
        {"json_file": "link.jsonl"},
        {"output_path": "/op.py"},
    ):
        with pytest.raises(BlockExecutionError, match="must lie under OPWRIGHT_DATA_DIR"):
            await execute(seed | escape)
    model.replies = [fenced(RIGHT)]

    assert (await execute(seed)).result["operator_code"] == (data / "ops/op.py").read_text()


@pytest.mark.parametrize("block", block_types().values())
def test_the_hosts_conventions(block):
    schema = block.get_config_schema()

    assert "__init__" in vars(block)
    assert "_cache" in vars(block)
    assert schema["required"] == []
    assert set(block._config_descriptions) == set(schema["properties"])
    assert block.category in ("seeders", "generators", "validators", "metrics")
    assert not {"*", "target", "samples", "examples", "output_path"} & set(block.outputs)
    assert all(
        p["type"] != "string"
        for n, p in schema["properties"].items()
        if n in ("timeout", "max_tokens")
    )


def test_run_keeps_the_draft_when_the_model_fails_in_a_repair(model, tmp_path):
    model.replies = [fenced(CRASHES)]
    jsonl(tmp_path / "seeds.jsonl", [{"metadata": SEED | {"output_path": "op.py"}}])
    done = command("run", "operator_write", "--seeds", "seeds.jsonl")

    assert (done.returncode, "op.draft.py" in done.stderr) == (3, True)
    assert 'row["txt"]' in (tmp_path / "op.draft.py").read_text()
