import pytest

from lib.blocks.builtin.debug_rewriter import DebugRewriter
from tests.helpers import ASKS, operator
from tests.scripted import fenced

FAILED = {"operator_code": operator("map", "1 / 0"), "verdict": "failed", "error": "Boom in row 2"}


async def test_one_call_gives_a_diagnosis_and_injected_code(context, llm):
    llm.says(fenced(ASKS, "It divides by zero."))
    output = await DebugRewriter().execute(context(**FAILED))
    prompt = llm.acompletion.call_args.kwargs["messages"][-1]["content"]

    assert (output["debug_reason"], output["debug_rounds"]) == ("It divides by zero.", 1)
    assert (output["verdict"], output["error"]) == ("untested", None)
    assert "uses_llm = True" in output["operator_code"]
    assert output["_usage"]["calls"] == 1
    assert all(part in prompt for part in ("count the words", "1 / 0", "Boom in row 2"))


@pytest.mark.parametrize(
    "change", [{"verdict": "ran", "success": True}, {"need_debug": False}, {"debug_rounds": 3}]
)
async def test_it_skips_when_no_repair_is_due(context, llm, change):
    assert list(await DebugRewriter().execute(context(**FAILED | change))) == ["_usage"]
    llm.acompletion.assert_not_called()


async def test_the_reply_is_cached_per_code_fault_and_round(context, llm):
    llm.says(fenced(ASKS))
    for change in ({}, {}, {"debug_rounds": 1}, {"error": "Another"}):
        await DebugRewriter().execute(context("one trace", **FAILED | change))

    assert llm.acompletion.await_count == 3


async def test_a_custom_prompt_also_serves_a_fresh_start(context, llm):
    llm.says(fenced(FAILED["operator_code"]))
    block = DebugRewriter(user_prompt="{{ verdict }}: {{ fault }}")
    same_again = await block.execute(context(**FAILED))
    afresh = await block.execute(context(**same_again))

    assert afresh["debug_reason"].startswith("Started afresh")
    assert llm.acompletion.call_args.kwargs["messages"][-1]["content"] == "failed: Boom in row 2"
