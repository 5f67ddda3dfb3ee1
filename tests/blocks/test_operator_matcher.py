from types import SimpleNamespace
from unittest.mock import AsyncMock, patch

import pytest

from lib.blocks.builtin.operator_matcher import OperatorMatcher
from opwright import InputError
from opwright.store.catalog import references
from tests.helpers import jsonl


async def test_it_matches_four_operators_with_no_model(context, llm):
    output = await OperatorMatcher().execute(context())

    assert output["matched_operators"][0] == "measure_text"
    assert len(output["matched_operators"]) == 4
    assert output["available_keys"] == ["id", "text"]
    assert output["_usage"]["input_tokens"] == 0
    llm.acompletion.assert_not_called()


async def test_a_category_limits_the_matches(context):
    output = await OperatorMatcher().execute(context(category="Filter"))

    assert all("filter" in references()[name].categories for name in output["matched_operators"])


async def test_a_seed_cannot_bring_a_verdict_along(context):
    output = await OperatorMatcher().execute(context(success=True, verdict="splendid"))

    assert (output["success"], output["verdict"]) == (False, "untested")


async def test_a_repeated_trace_id_never_gets_another_seeds_data(context):
    await OperatorMatcher().execute(context("same"))
    output = await OperatorMatcher().execute(context("same", samples=[{"other": 1}]))

    assert output["available_keys"] == ["other"]


async def test_the_cache_is_bounded(context):
    for _ in range(70):
        await OperatorMatcher().execute(context())

    assert len(OperatorMatcher._cache) == 64


@pytest.mark.parametrize(
    "seed, message",
    [
        ({"target": None}, "is empty"),
        ({"samples": []}, "no rows"),
        ({"samples": "/some/path"}, "must be a list of rows"),
        ({"json_file": "a.jsonl"}, "both samples and json_file"),
        ({"language": "fr"}, "'en' or 'zh'"),
    ],
)
async def test_a_bad_seed_is_explained(context, seed, message):
    with pytest.raises(InputError, match=message):
        await OperatorMatcher().execute(context(**seed))


async def test_a_large_file_is_read_in_another_process(context, tmp_path, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("opwright.data.sources.read_rows", None)
    path = jsonl(tmp_path / "large.jsonl", [{"text": "word " * 1000}] * 300)
    seed = context(samples=None, json_file=path.name)

    assert (await OperatorMatcher().execute(seed))["available_keys"] == ["text"]
    path.write_text(path.read_text() + "{")
    with pytest.raises(InputError, match="line 301, is not valid JSON"):
        await OperatorMatcher().execute(seed)


async def test_a_job_refuses_a_seed_that_its_record_cannot_hold(context):
    job = context(samples=[{"text": "\ud800"}]).model_copy(update={"job_id": 1})

    with pytest.raises(InputError, match="samples holds NaN, Infinity or half"):
        await OperatorMatcher().execute(job)


async def test_the_hosts_embedding_model_is_used_and_counted(context, llm):
    async def embed(input, **_):
        vectors = [
            {"embedding": [float("xyzzy" in t or "a row of its own" in t), 0.1]} for t in input
        ]
        return SimpleNamespace(data=vectors, usage=SimpleNamespace(prompt_tokens=len(input)))

    llm.manager.get_embedding_model = AsyncMock()
    llm.manager._prepare_embedding_call.return_value = {"model": "vectors", "input": ""}
    with patch("litellm.aembedding", embed):
        output = await OperatorMatcher(embedding_model="mine").execute(context(target="xyzzy"))

    assert "a row of its own" in references()[output["matched_operators"][0]].description
    assert output["_usage"]["input_tokens"] == len(references()) + 1
    llm.manager.get_embedding_model.assert_awaited_with("mine")


async def test_an_unknown_embedding_model_costs_only_a_warning(context):
    output = await OperatorMatcher(embedding_model="gone").execute(context())

    assert output["matched_operators"][0] == "measure_text"
    assert "no such model" in output["warnings"][0]


@pytest.mark.parametrize("name, message", [("in", "must lie under"), ("in/*", "a pattern")])
async def test_a_link_in_a_folder_does_not_lead_out(context, tmp_path, monkeypatch, name, message):
    (tmp_path / "data/in").mkdir(parents=True)
    (tmp_path / "data/in/a.jsonl").symlink_to(jsonl(tmp_path / "outside.jsonl", [{"a": 1}]))
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(tmp_path / "data"))

    with pytest.raises(InputError, match=message):
        await OperatorMatcher().execute(context(samples=None, json_file=name))


async def test_a_wide_file_leaves_the_state_small(context):
    output = await OperatorMatcher().execute(
        context(samples=[{f"field {n}": n for n in range(900)}])
    )

    assert len(str(output["available_keys"])) < 3100
    assert output["available_keys"][-1].endswith("fields cut]")
