from lib.blocks.builtin.serving_injector import ServingInjector
from tests.helpers import operator

NO_USAGE = {"calls": 0, "input_tokens": 0, "output_tokens": 0, "cached_tokens": 0}


async def test_it_declares_serving_once_with_no_model(context, llm):
    code = operator("map", 'return {"v": self.llm_serving.generate("hi")}')
    output = await ServingInjector().execute(context(operator_code=code))
    again = await ServingInjector().execute(context(operator_code=output["operator_code"]))

    assert "uses_llm = True" in output["operator_code"]
    assert "llm_serving=None" in output["operator_code"]
    assert again == {"_usage": NO_USAGE}
    llm.acompletion.assert_not_called()


async def test_a_plain_operator_is_left_alone(context):
    output = await ServingInjector().execute(context(operator_code=operator("map", "return {}")))

    assert output == {"_usage": NO_USAGE}
