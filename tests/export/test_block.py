"""Exported blocks in the stand-in host. This also runs the code that all targets share."""

import importlib.util
import inspect
import json
import sys
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock, patch

import pytest

import opwright
from lib.entities.block_execution_context import BlockExecutionContext
from lib.errors import BlockExecutionError
from opwright.serving import Serving
from tests.export.cases import COUNTED, ROWS, SWALLOWS, WRITTEN, Case, library_cases
from tests.helpers import operator
from tests.scripted import completion, failure

# the frameworks' suite runs every example; here one for each operator is enough
CASES = {name: case for name, case in library_cases().items() if name.endswith("-0")} | WRITTEN


@pytest.fixture
def block(tmp_path, monkeypatch, model):
    def block_class(case):
        path, name = case.export("datagenflow", tmp_path)
        spec = importlib.util.spec_from_file_location("exported", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "exported", module)
        spec.loader.exec_module(module)
        assert inspect.getmembers(module, inspect.isclass) == [(name, getattr(module, name))]
        return getattr(module, name)

    config = MagicMock(provider="openai", endpoint=model.url)
    with patch("app.llm_config_manager") as manager:
        manager.get_llm_model = AsyncMock(return_value=config)
        address = f"{model.url}/chat/completions"
        call = {"model": "my-7b", "api_base": address, "api_key": "secret-key", "max_retries": 0}
        manager.prepare_llm_call.return_value = call
        yield block_class


async def execute(instance, state, seed=None):
    """With a seed it is part of a job, in which an earlier block has made the state."""
    context = BlockExecutionContext(trace_id="t", pipeline_id=1, accumulated_state=state)
    if seed is not None:
        context.job_id, context.accumulated_state = 1, seed | state
        context.trace = [SimpleNamespace(input=seed, accumulated_state=seed | state)]
    result = await instance.execute(context)
    assert set(result.pop("_usage")) == {"input_tokens", "output_tokens", "cached_tokens"}
    assert "*" in instance.outputs or set(result) <= set(instance.outputs)
    return context.accumulated_state | result


class Answers(Serving):
    def __init__(self, answers):
        self.left = list(answers)

    def ask(self, prompts, system_prompt):
        return [self.left.pop(0) for _ in prompts]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
async def test_it_gives_opwrights_rows(case, block, model, tmp_path):
    expected = case.expected
    if expected is None:
        options = case.options | case.files_in(tmp_path)
        loaded = opwright.load(case.operator, llm_serving=Answers(case.answers), **options)
        expected = list(loaded(case.rows))
    model.replies, before, cls = list(case.answers), json.dumps(case.rows), block(case)

    state = await execute(cls(rows_field="in", result_field="out"), {"in": case.rows})

    assert json.dumps(state["out"]) == json.dumps(expected)
    assert json.dumps(case.rows) == before
    schema = json.loads(json.dumps(cls.get_config_schema(), allow_nan=False))
    assert not schema["required"]
    assert all(option["description"] for option in schema["properties"].values())


async def test_a_map_works_on_the_record(block):
    counts, renames = block(WRITTEN["no constructor"]), block(WRITTEN["deletes a field"])

    assert (counts.inputs, counts.outputs) == (["text"], ["n"])
    assert await execute(counts(), ROWS[0]) == COUNTED[0]
    assert await execute(renames(), ROWS[0]) == {"id": 1, "body": "One two"}


async def test_a_filter_marks_the_record_and_an_expand_gives_it_a_list(block):
    keeps, splits = block(Case("drop_empty", [])), block(WRITTEN["future, docstring and helper"])

    assert keeps.category == "validators"
    assert (await execute(keeps(), {"text": " "}))["drop_empty_kept"] is False
    assert (await execute(keeps(), {"text": "x"}))["drop_empty_kept"] is True
    assert (await execute(splits(), ROWS[1]))["op_rows"] == [{"word": "Three"}]


RAW = {"id": 1, "text": "Write to ann@example.com"}
MASKS_A_PIECE = operator("expand", 'yield row | {"text": "[EMAIL]"}')


@pytest.mark.parametrize(
    ("case", "config", "values", "field"),
    [
        (Case("mask_contacts", []), {}, RAW, "text"),
        (Case("pick_fields", [], options={"drop": ["text"]}), {}, RAW, "text"),
        (Case(MASKS_A_PIECE, []), {}, RAW, "text"),
        (Case("mask_contacts", []), {"rows_field": "rows"}, {"rows": [RAW]}, "rows"),
        (Case(operator("map", "raise RejectRow(row['text'])"), []), {"rows_field": "rows"},
         {"rows": [RAW]}, "rows"),
    ],
    ids=["masked", "removed", "expanded", "in a list", "set aside"],
)  # fmt: skip
async def test_a_job_leaves_no_raw_value_for_an_export(case, config, values, field, block):
    instance = block(case)(**config)

    with pytest.raises(BlockExecutionError, match=f"the seed's {field}, .* Job Runner"):
        await execute(instance, {}, seed=values)
    assert "ann@" not in json.dumps(await execute(instance, values, seed={"topic": "mail"}))


async def test_a_job_may_add_fields_to_a_seed(block):
    counts = block(WRITTEN["no constructor"])

    assert await execute(counts(), {}, seed=ROWS[0]) == COUNTED[0]
    listed = await execute(counts(rows_field="in", result_field="out"), {}, seed={"in": ROWS})
    assert listed == {"in": ROWS, "out": COUNTED}


SHOWS_OPTIONS = """
from opwright import MapOperator
class Op(MapOperator):
    def __init__(self, size: int = 3, share: float | None = None, words=("a",), on=True,
                 label="x", words_file=None):
        self.given = [size, share, words, on, label]
    def map(self, row):
        return {"given": repr(self.given)}
"""


@pytest.mark.parametrize(
    ("config", "given"),
    [
        ({"size": None, "share": "", "words": "", "label": ""}, "[3, None, ('a',), True, 'x']"),
        ({"size": "4", "share": 1, "words": '["b"]'}, "[4, 1, ('b',), True, 'x']"),
        ({"size": 5.0, "on": False, "label": "7"}, "[5, None, ('a',), False, '7']"),
    ],
)
async def test_options_are_taken_as_the_form_sends_them(config, given, block):
    assert await execute(block(Case(SHOWS_OPTIONS, []))(**config), {}) == {"given": given}


async def test_the_form_is_typed_and_offers_no_path_on_the_server(block):
    cls = block(Case(SHOWS_OPTIONS, []))
    options = cls.get_config_schema()["properties"]

    assert [option["type"] for option in options.values()][:5] == [
        *("integer", "number", "array", "boolean", "string")
    ]
    assert "words_file" not in options
    with pytest.raises(BlockExecutionError, match="size takes a value of type int"):
        await execute(cls(size=2.5), {})


async def test_a_list_that_may_be_a_file_is_only_a_list_in_the_form(block, tmp_path):
    (words := tmp_path / "words.txt").write_text("three")
    offered = block(Case("drop_listed_words", []))
    fixed = block(Case("drop_listed_words", [], options={"words": str(words)}))

    assert (await execute(offered(words='["one"]'), ROWS[0]))["drop_listed_words_kept"] is False
    with pytest.raises(BlockExecutionError, match="words takes a value of type list"):
        await execute(offered(words=str(words)), ROWS[0])
    assert "words" not in fixed.get_config_schema()["properties"]
    assert (await execute(fixed(), ROWS[1]))["drop_listed_words_kept"] is False


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('raise RejectRow("too odd")', "set aside: too odd"),
        ("raise SystemExit", "called exit"),
        ("return next(iter([]))", "raised StopIteration"),
        ("return None", "map returned None"),
        ('return {"n": {1}}', "set, which is not JSON"),
        ('return {"n": float("nan")}', "not JSON compliant"),
    ],
)
async def test_a_faulty_operator_fails_only_its_record(body, message, block):
    with pytest.raises(Exception, match=message):
        await execute(block(Case(operator("map", body), []))(), {})


@pytest.mark.parametrize("name", ["dedup_exact", "mask_contacts", "llm_summarise"])
async def test_rows_without_the_field_are_refused(name, block):
    with pytest.raises(ValueError, match="reads the field 'bdy'.* can read is 'body'"):
        instance = block(Case(name, []))(input_key="bdy", rows_field="rows")
        await execute(instance, {"rows": [{"body": "a"}, {"body": "b"}]})


async def test_a_stream_names_the_field_that_it_needs(block):
    cls = block(Case("dedup_exact", []))

    assert cls.get_required_fields({"rows_field": "items"}) == ["items"]
    with pytest.raises(BlockExecutionError, match="'rows' must hold a list of objects"):
        await execute(cls(), {"rows": "text"})


@pytest.mark.parametrize("source", SWALLOWS, ids=["except Exception", "bare except"])
@pytest.mark.parametrize(
    "reply",
    [failure(401, "bad secret-key"), completion(""), completion("ca", "length"), "<think>hm"],
    ids=["refused", "empty", "cut off", "still reasoning"],
)
async def test_a_failed_call_never_becomes_a_value(source, reply, block, model):
    cls = block(Case(source, []))
    model.fallback = lambda prompt: "calm" if prompt == "Three" else reply

    state = await execute(cls(rows_field="rows"), {"rows": ROWS})

    assert state["op_rows"] == [{**ROWS[1], "mood": "calm"}]
    assert [entry["row"] for entry in state["op_rows_rejects"]] == ROWS[:1]
    assert "secret-key" not in str(state)
    with pytest.raises(RuntimeError, match="the model call failed") as raised:
        await execute(cls(), ROWS[0])
    assert "secret-key" not in str(raised.value)


async def test_a_model_that_is_down_stops_the_run_early(block, model):
    with pytest.raises(RuntimeError, match="The model is not answering"):
        await execute(block(Case(SWALLOWS[0], []))(rows_field="rows"), {"rows": ROWS * 100})

    assert len(model.requests) <= 32
