import json

import pytest

from lib.blocks.builtin.operator_executor import OperatorExecutor
from lib.blocks.builtin.row_reviewer import RowReviewer
from opwright import InputError
from tests.review.prices import EXAMPLE, MENDED, NAIVE, ROWS, SETS_ASIDE


async def reviewed(context, code, **seed):
    seed = {"operator_code": code, "samples": ROWS, "examples": [EXAMPLE]} | seed
    seed |= await OperatorExecutor().execute(context(**seed))
    return seed | await RowReviewer().execute(context(**seed))


async def test_its_questions_show_in_review(context, llm):
    output = await reviewed(context, NAIVE)

    assert output["coverage"]["kinds"] == 2 and output["questions"][0]["input"] == ROWS[16]
    assert "Is this right? Line 17" in output["assistant"] and "`answers`" in output["assistant"]
    llm.manager.get_llm_model.assert_not_called()


async def test_answers_go_back_in_through_the_seed(context, llm):
    [question] = (await reviewed(context, NAIVE))["questions"]
    corrected, set_aside = question | {"output": {"amount": 1299}}, question | {"set_aside": True}

    for answer, right in ((corrected, MENDED), (set_aside, SETS_ASIDE)):
        assert (await reviewed(context, NAIVE, answers=[answer]))["verdict"] == "failed"
        output = await reviewed(context, right, answers=[answer])
        assert (output["verdict"], output["questions"]) == ("verified", [])


async def test_a_huge_row_does_not_fill_the_record(context, llm):
    output = await reviewed(context, NAIVE, samples=[row | {"page": "x" * 10**5} for row in ROWS])

    assert output["questions"][0]["input"] == {"price": "1.299,00"}
    assert len(json.dumps(output["write_state"])) < 20_000


@pytest.mark.parametrize(
    "answers", ["yes", [{"set_aside": True}], [EXAMPLE | {"output": {"amount": 1}}]]
)
async def test_a_bad_answer_is_refused(context, llm, answers):
    with pytest.raises(InputError, match="answer"):
        await reviewed(context, NAIVE, answers=answers)
