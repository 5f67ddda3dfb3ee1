from lib.blocks.builtin.operator_executor import OperatorExecutor
from tests.helpers import operator

ASKS = operator("map", 'return {"v": self.llm_serving.generate(str(row["id"]))}')


async def test_a_failure_is_a_result(context, llm):
    output = await OperatorExecutor().execute(context(operator_code=operator("map", "1 / 0")))

    assert (output["success"], output["verdict"]) == (False, "failed")
    assert "ZeroDivisionError" in output["error"]
    llm.manager.get_llm_model.assert_not_called()


async def test_the_operators_calls_use_the_hosts_model_and_count(context, llm):
    llm.says("fine")
    host = context(operator_code=ASKS)
    output = await OperatorExecutor(model="small").execute(host)

    assert output["preview"][0]["after"] == [{"id": 1, "text": "One two", "v": "fine"}]
    assert output["_usage"]["input_tokens"] == 10 * llm.acompletion.await_count > 0
    assert llm.acompletion.call_args.kwargs["metadata"]["trace_id"] == host.trace_id
    llm.manager.get_llm_model.assert_awaited_with("small")


async def test_a_cached_result_costs_nothing_and_still_writes(context, llm, tmp_path, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_DATA_DIR", str(tmp_path))
    llm.says("fine")
    host = context(operator_code=ASKS, output_path="op.py")
    await OperatorExecutor().execute(host)
    (tmp_path / "op.py").unlink()
    output = await OperatorExecutor().execute(host)

    assert (output["verdict"], output["_usage"]["calls"]) == ("ran", 0)
    assert (tmp_path / "op.py").read_text() == ASKS


async def test_an_option_cannot_raise_the_servers_limit(context, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_TIMEOUT", "0.5")
    code = operator("map", "while True: pass")
    output = await OperatorExecutor(timeout=9999).execute(context(operator_code=code))

    assert "Timed out after 0.5 s" in output["error"]
