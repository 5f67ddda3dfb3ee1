import pytest

from lib.blocks.builtin.operator_reviewer import OperatorReviewer
from tests.helpers import operator

PASSED = {"operator_code": operator("map", 'return {"n": 1}'), "verdict": "ran", "success": True}


async def test_its_own_model_and_prompt_send_a_draft_back(context, llm):
    llm.says('{"reason": "It is always 1.", "approved": false}')
    block = OperatorReviewer(model="second", user_prompt="Judge: {{ target }}")
    output = await block.execute(context(**PASSED))
    prompt = llm.acompletion.call_args.kwargs["messages"][-1]["content"]

    assert (output["success"], output["_usage"]["calls"]) == (False, 1)
    assert "It is always 1." in output["error"] and prompt.startswith("Judge: count the words")
    llm.manager.get_llm_model.assert_awaited_with("second")


async def test_an_approval_leaves_the_verdict_and_is_cached(context, llm):
    llm.says('{"reason": "Fine.", "approved": true, "verdict": "verified"}')
    for _ in range(2):
        output = await OperatorReviewer().execute(context("one trace", **PASSED))

    assert output.get("verdict", "ran") == "ran"
    assert "Editor: approved: Fine." in output["assistant"] and llm.acompletion.await_count == 1


@pytest.mark.parametrize("verdict", ["failed", "inconclusive"])
async def test_it_reads_only_what_has_passed(context, llm, verdict):
    state = context(**PASSED | {"verdict": verdict, "success": False})

    assert list(await OperatorReviewer().execute(state)) == ["_usage"]
    llm.acompletion.assert_not_called()
