import pytest

from lib.blocks.builtin.operator_matcher import OperatorMatcher
from opwright import InputError
from opwright.library.catalog import references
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
