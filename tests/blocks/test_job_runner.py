import json

import pytest

from lib.blocks.builtin.job_runner import JobRunner
from lib.entities.block_execution_context import BlockExecutionContext
from lib.entities.pipeline import TraceEntry
from opwright import InputError, OpwrightError
from tests.helpers import ROWS, jsonl, operator, read_jsonl

RAW = "Write to ann@example.com"
MASK, MEASURE = {"steps": [{"use": "mask_contacts"}]}, {"steps": [{"use": "measure_text"}]}
PICK = {"steps": [{"use": "pick_fields", "set": {"drop": ["text"]}}]}
LONG = {"steps": [{"use": "keep_by_word_count", "set": {"min_words": 4}}]}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch, llm):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


async def run(seed, made=None, trace_id="t", **options):
    """The record's final state. `made` are the fields that an earlier block has added."""
    state = seed | (made or {})
    earlier = (
        TraceEntry(
            block_type="Earlier", input=seed, output=made, accumulated_state=state, execution_time=0
        )
        if made
        else None
    )
    context = BlockExecutionContext(
        trace_id=trace_id, pipeline_id=1, accumulated_state=state, trace=[earlier] if made else []
    )
    output = await JobRunner(**options).execute(context)
    return context.accumulated_state | output


async def test_a_job_adds_its_fields_to_the_record_and_needs_no_model(llm):
    llm.manager.get_llm_model.side_effect = LookupError("none is set up")
    record = await run({"job": MEASURE, "text": RAW}, job="", rows_field=None, max_calls="")

    assert (record["text"], record["word_count"]) == (RAW, 3)
    assert record["job_summary"] == "1 row in, 1 out.\n1. measure_text: 1 in, 1 out"


@pytest.mark.parametrize(
    "seed",
    [
        {"job": MASK, "text": RAW},
        {"job": PICK, "text": RAW, "id": 1},
        {"job": MASK, "samples": [{"text": RAW}]},
        {"job": LONG, "samples": ROWS},
    ],
)
async def test_a_seeds_field_that_the_job_changes_or_removes_is_refused(seed):
    with pytest.raises(InputError, match="would export that as it came.*json_file") as refusal:
        await run(seed)
    assert "ann@" not in str(refusal.value)


@pytest.mark.parametrize(("seed", "options"), [({"private": True}, {}), ({}, {"private": True})])
async def test_private_rows_go_to_no_model_that_was_not_named_for_them(seed, options):
    with pytest.raises(OpwrightError, match="the data is private"):
        await run({"job": {"steps": [{"use": "llm_label"}]}, "text": RAW} | seed, **options)


async def test_what_an_earlier_block_made_leaves_no_raw_value():
    masked = await run({"job": MASK}, {"text": RAW})
    picked = await run({"job": PICK, "id": 1}, {"text": RAW})
    listed = await run({"job": MASK}, {"items": [{"text": RAW}]}, rows_field="items")

    assert masked["text"] == listed["job_rows"][0]["text"] == "Write to [EMAIL]"
    assert "ann@" not in json.dumps([masked, picked, listed])


async def test_a_seeds_rows_may_gain_fields_but_a_dropped_record_is_not_made():
    record = await run({"job": MEASURE, "samples": ROWS})

    assert [row["word_count"] for row in record["job_rows"]] == [2, 1, 4]
    with pytest.raises(InputError, match="the step keep_by_word_count dropped it"):
        await run({"job": LONG}, {"text": RAW})


async def test_a_saved_job_runs_on_a_file_and_replaces_nothing(data):
    picky = 'if row["id"] == 2:\n    raise RejectRow(row["text"])\nreturn {}'
    (data / "picky.py").write_text(operator("map", picky))
    (data / "job.yaml").write_text("version: 1\nsteps:\n- use: picky.py\n- use: mask_contacts\n")
    jsonl(data / "rows.jsonl", [{"id": 1, "text": RAW}, {"id": 2, "text": RAW}])
    (data / "out.jsonl").write_text("someone else's")
    plan = {"job_files": {}, "job_path": "job.yaml", "questions": [RAW], "assistant": RAW}
    inline = await run({"json_file": "rows.jsonl"}, plan)
    saved = await run({"json_file": "rows.jsonl", "rows_path": "out.jsonl"}, job="job.yaml")

    assert inline["job_rejects"] == [{"line": 2, "step": "picky", "kind": "rejected"}]
    assert saved["job_output"] == ["out_2.jsonl"] and "ann@" not in json.dumps([inline, saved])
    assert read_jsonl(data / "out_2.jsonl") == inline["job_rows"]
    assert (data / "out.jsonl").read_text() == "someone else's"


async def test_a_step_calls_the_hosts_model_once_for_a_trace(llm):
    llm.says("short")
    seed = {"job": {"steps": [{"use": "llm_summarise"}]}, "text": RAW}
    first, again, other = [await run(seed, trace_id=name, model="big") for name in "aab"]

    assert first["summary"] == again["summary"] == "short"
    assert [each["_usage"]["input_tokens"] for each in (first, again, other)] == [10, 0, 10]
    assert llm.acompletion.call_args.kwargs["metadata"]["trace_id"] == "b"
    llm.manager.get_llm_model.assert_awaited_with("big")


@pytest.mark.parametrize(
    "job",
    [
        {"steps": [{"use": "../outside.py"}]},
        {"steps": [{"use": "link.py"}]},
        {"steps": [{"use": "noted.py"}]},
        {"steps": [{"use": "Hostfile"}]},
        {"steps": [{"use": "keep_by_value", "files": {"values": "../outside.jsonl"}}]},
        {"steps": [{"use": "lower_text", "data": "linked"}]},
        MEASURE | {"data": "../outside.jsonl"},
        MEASURE | {"expect": "../outside.jsonl"},
    ],
)
async def test_every_path_in_a_job_lies_under_the_data_folder(data, job):
    outside = jsonl(data.parent / "outside.jsonl", ROWS)
    for path in (data.parent / "outside.py", data.parent / "Hostfile", data / "noted.py"):
        path.write_text(operator("map", "return {}"))
    (data / "noted.opwright.json").write_text('{"files": {"words": "../outside.jsonl"}}')
    (data / "link.py").symlink_to(data.parent / "outside.py")
    (data / "linked").mkdir()
    (data / "linked/rows.jsonl").symlink_to(outside)
    (data / "job.yaml").write_text(json.dumps({"version": 1} | job))

    with pytest.raises(InputError, match="must lie under OPWRIGHT_DATA_DIR"):
        await run({"job": "job.yaml", "text": RAW})


@pytest.mark.parametrize(
    "seed, message",
    [
        ({}, "No job is named"),
        ({"job": "missing.yaml"}, "There is no job missing.yaml"),
        ({"job": "../job.yaml"}, "must lie under"),
        ({"job": {"steps": [{"use": "../outside.py"}]}}, "must lie under"),
        ({"job": MEASURE, "job_rows": []}, "Rename job_rows"),
        ({"job": MEASURE, "rows_path": "out.csv"}, "json_file"),
    ],
)
async def test_a_bad_seed_is_explained(seed, message):
    with pytest.raises(InputError, match=message):
        await run(seed | {"text": RAW})
