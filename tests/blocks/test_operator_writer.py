import traceback

import pytest

from lib.blocks.builtin.operator_writer import OperatorWriter
from opwright import InputError
from tests.helpers import RIGHT
from tests.scripted import fenced


@pytest.fixture
def matched(context, llm):
    llm.says(fenced(RIGHT))
    return context(matched_operators=["measure_text"], available_keys=["id", "text"])


async def test_it_writes_through_the_hosts_model(matched, llm):
    output = await OperatorWriter(model="big", temperature="0.5", max_tokens=99.0).execute(matched)
    sent = llm.acompletion.call_args.kwargs

    assert "class CountWords(MapOperator)" in output["operator_code"]
    assert (output["input_key"], output["verdict"]) == ("text", "untested")
    assert (output["_usage"]["input_tokens"], output["_usage"]["output_tokens"]) == (10, 5)
    assert (sent["temperature"], sent["max_tokens"]) == (0.5, 99)
    assert sent["metadata"] == {"trace_id": matched.trace_id, "tags": ["datagenflow"]}
    llm.manager.get_llm_model.assert_awaited_with("big")


async def test_cleared_options_mean_the_defaults(matched, llm):
    await OperatorWriter(model="", temperature=None, max_tokens="", user_prompt=None).execute(
        matched
    )

    assert not {"temperature", "max_tokens"} & set(llm.acompletion.call_args.kwargs)
    llm.manager.get_llm_model.assert_awaited_with(None)


async def test_a_bare_mock_of_the_manager_is_enough(matched, llm):
    llm.manager.prepare_llm_call.side_effect = None

    assert "def map" in (await OperatorWriter().execute(matched))["operator_code"]


async def test_an_unexpected_exception_carries_no_key_in_its_frames_or_message(matched, llm):
    def fail(config):
        parameters = {"api_key": "dummy-key-123"}
        raise ValueError(parameters)

    llm.manager.prepare_llm_call.side_effect = fail
    with pytest.raises(RuntimeError, match=r"ValueError in a model call \(.*chat.py:") as caught:
        await OperatorWriter().execute(matched)
    # as the host logs it
    logged = traceback.TracebackException.from_exception(caught.value, capture_locals=True)

    assert "dummy-key-123" not in "".join(logged.format())


async def test_the_draft_is_cached_by_trace_id_across_instances(matched, llm):
    first, second = [await OperatorWriter().execute(matched) for _ in range(2)]
    await OperatorWriter().execute(matched.model_copy(update={"trace_id": "another"}))

    assert second["operator_code"] == first["operator_code"]
    assert second["_usage"]["input_tokens"] == 0
    assert llm.acompletion.await_count == 2


async def test_prompts_can_be_replaced(matched, llm):
    await OperatorWriter(system_prompt="Be brief.", user_prompt="Do: {{ target }}").execute(matched)
    messages = llm.acompletion.call_args.kwargs["messages"]

    assert (messages[0]["content"], messages[-1]["content"]) == ("Be brief.", "Do: count the words")


@pytest.mark.parametrize("prompt", ["{{ nothing }}", "{% if", "{{ target.__class__.__mro__ }}"])
async def test_a_bad_prompt_is_explained(matched, llm, prompt):
    with pytest.raises(InputError, match="cannot be rendered"):
        await OperatorWriter(user_prompt=prompt).execute(matched)
    llm.acompletion.assert_not_called()


@pytest.mark.parametrize(
    "prompt, problem",
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "time"),
        ("{{ 'a'.ljust(2 ** 40) }}", "memory"),
        ("{{ target * 10000 }}", "over 100,000 characters"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recursion"),
    ],
)
async def test_a_costly_prompt_is_refused(matched, llm, prompt, problem):
    with pytest.raises(InputError, match=f"cannot be rendered: [^.]*{problem}"):
        await OperatorWriter(user_prompt=prompt).execute(matched)
