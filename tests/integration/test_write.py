"""The loop, against a scripted model over HTTP."""

import json
import textwrap

import pytest

import opwright
from tests.helpers import ASKS, CRASHES, EXAMPLES, NO_EFFECT, RIGHT, ROWS, WRONG
from tests.scripted import completion, fenced


def write(model, /, *replies, target="count the words in text", data=ROWS, **options):
    model.replies = [fenced(r) if isinstance(r, str) and r[:3] == "def" else r for r in replies]
    return opwright.write(target, data, **options)


def stages(result):
    return [step.stage for step in result.steps]


@pytest.mark.parametrize(
    "target", ["count the words", "label the sentiment", "dedupe on text", "split text into chunks"]
)
def test_a_first_time_success_costs_one_call_and_under_6000_characters(model, target):
    rows = [{"text": f"{number:03} words ".ljust(300, "x")} for number in range(20)]
    result = write(model, RIGHT, target=target, data=rows)

    assert (result.verdict, result.usage.calls, len(model.requests)) == ("ran", 1, 1)
    assert len(model.prompt(0)) <= 6000
    assert stages(result) == ["match", "write", "inject", "execute"]


def test_the_prompt_holds_the_request_fields_rows_examples_and_references(model):
    result = write(model, RIGHT, examples=EXAMPLES)
    messages = model.requests[0]["messages"]

    assert [m["role"] for m in messages] == ["system", *["user", "assistant"] * 4, "user"]
    for part in (
        "count the words in text",
        '"id": integer',
        '"One two"',
        '{"text": "x y z"} -> {"n": 3}',
    ):
        assert part in messages[-1]["content"]
    assert (result.matched_operators[0], len(result.matched_operators)) == ("measure_text", 4)
    assert (result.input_key, result.available_keys) == ("text", ["id", "text"])


def test_without_examples_the_worked_answers_are_the_two_best_matches(model):
    write(model, RIGHT)
    messages = model.requests[0]["messages"]

    assert len(messages) == 6 and '"word_count"' in messages[-2]["content"]


def test_the_examples_shape_decides_the_proposed_base(model):
    write(model, RIGHT, examples=[{"input": {"text": "a"}, "output": True}], need_debug=False)

    assert model.prompt(0).endswith("Write keep.")


def test_a_repair_costs_one_more_call_and_sees_the_fault(model):
    result = write(model, CRASHES, fenced(RIGHT, "Diagnosis: The field is text. Here is the fix:"))

    assert (result.verdict, result.debug_rounds, len(model.requests)) == ("ran", 1, 2)
    assert (result.debug_reason, result.error) == ("The field is text.", None)
    for part in ("count the words", 'row["txt"]', "Traceback", "KeyError", 'failing row: {"id": 1'):
        assert part in model.prompt(1)


V = 'def map(self, row):\n    return {"v": %s}'


@pytest.mark.parametrize(
    "reply",
    [
        fenced("from math import floor\nK = 2.5") + fenced(V % "floor(K)", "\nThen:"),
        fenced(V.replace("row)", "row: Dict[str, Any])") % 'Counter("aa")["a"]'),
        fenced(V % 'datetime.strptime("02", "%d").day'),
        fenced("import re\n\n" + textwrap.indent(V % 'len(re.split(" ", "a b"))', "    ")),
        fenced("@staticmethod\ndef two():\n    return 2\n" + V % "self.two()"),
        fenced("TWO = 2\n" + V % "self.TWO"),
        fenced("class Op:\n" + textwrap.indent(V % 2, "    ")),
        fenced("class Op(MapOperator):\n" + textwrap.indent(V % 2, "    ") + "\nOp().map()"),
    ],
)
def test_small_slips_in_a_reply_cost_no_round(model, reply):
    assert write(model, reply, need_debug=False).preview[0].after[0]["v"] == 2


def test_a_repair_of_the_method_keeps_the_classs_constants(model):
    first = "class Op(MapOperator):\n    TWO = 2\n" + textwrap.indent(V % "self.TWO / 0", "    ")

    assert (
        write(model, fenced(first), V % "self.TWO", target="set v to 2").preview[0].after[0]["v"]
        == 2
    )


def test_a_stand_in_key_is_not_hidden_in_replies(model, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_KEY", "EMPTY")

    assert '"EMPTY"' in write(model, V % '"EMPTY"', target="set v to EMPTY").operator_code


def test_a_missed_example_is_shown_as_expected_and_got(model):
    assert write(model, WRONG, RIGHT, examples=EXAMPLES).verdict == "verified"
    assert '"n": expected 3, got 5' in model.prompt(1)


@pytest.mark.parametrize(
    "options, calls", [({}, 4), ({"max_debug_rounds": 1}, 2), ({"need_debug": False}, 1)]
)
def test_rounds_are_bounded_and_a_failure_writes_nothing(model, tmp_path, options, calls):
    (tmp_path / "op.py").write_text("old")
    drafts = [CRASHES.replace("txt", f"t{n}") for n in range(9)]
    result = write(model, *drafts, out="op.py", **options)

    assert (result.verdict, result.debug_rounds, len(model.requests)) == (
        "failed",
        calls - 1,
        calls,
    )
    assert result.warnings == []
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("op.py", "old")]


def test_when_the_same_code_comes_back_it_starts_afresh(model):
    result = write(model, CRASHES, CRASHES + "  # fixed", RIGHT)

    assert (result.verdict, result.debug_rounds) == ("ran", 2)
    assert [step.result for step in result.steps if step.stage == "execute"][1] == "skipped"
    assert 'row["txt"]' not in model.prompt(2)
    assert model.requests[2]["messages"][:-1] == model.requests[0]["messages"][:-1]


@pytest.mark.parametrize("second", [NO_EFFECT, NO_EFFECT.replace("{}", "row")])
def test_inconclusive_is_repaired_once_and_then_asks_for_an_example(model, second):
    result = write(model, NO_EFFECT, second, RIGHT)

    assert (result.verdict, len(model.requests)) == ("inconclusive", 2)
    assert "Add an example" in result.proof


def test_the_best_draft_is_the_result_when_repairs_make_it_worse(model):
    result = write(model, NO_EFFECT, CRASHES, "I cannot.", max_debug_rounds=2)

    assert (result.verdict, result.debug_rounds) == ("inconclusive", 2)
    assert "return {}" in result.operator_code
    assert "no effect" in result.error


@pytest.mark.parametrize(
    "reply", [f"```python\n{RIGHT}", completion(RIGHT, "length")], ids=["open fence", "length"]
)
def test_a_cut_off_reply_never_passes(model, tmp_path, reply):
    result = write(model, reply, out="op.py", need_debug=False)

    assert result.verdict == "failed"
    assert "cut off" in result.error
    assert not (tmp_path / "op.py").exists()
    assert write(model, reply, RIGHT).verdict == "ran"


def test_repaired_code_is_injected_and_its_calls_are_counted(model):
    model.fallback = lambda prompt: "fine"
    result = write(model, CRASHES, ASKS)

    assert "uses_llm = True" in result.operator_code
    assert "llm_serving=None" in result.operator_code
    assert result.usage.calls == len(model.requests) > 2 + len(ROWS) - 1


def test_chinese_is_asked_for_in_the_description_and_the_diagnosis(model):
    repaired = RIGHT.replace(":\n", ':\n    """统计词数。"""\n')
    result = write(model, CRASHES, fenced(repaired, "字段名写错了。"), language="zh")

    assert "docstring in Chinese" in model.prompt(0)
    assert "one sentence of Chinese" in model.prompt(1)
    assert '(MapOperator):\n    """统计词数。"""' in result.operator_code
    assert result.debug_reason == "字段名写错了。"


def test_a_huge_field_is_cut_in_the_prompt_and_whole_in_the_check(model):
    code = 'def map(self, row):\n    raise ValueError(len(row["text"]), row["text"])'
    result = write(model, code, WRONG, data=[{"text": "x" * 200_000}])

    assert all(len(model.prompt(i)) < 6000 and "characters cut]" in model.prompt(i) for i in (0, 1))
    assert result.preview[0].after[0]["n"] == 200_000


def test_rows_and_requests_are_never_rendered_as_templates(model):
    write(
        model,
        RIGHT,
        target="count {{ 7 * 7 }}",
        data=[{"text": "{% raw %} {{ 6 * 6 }}\nTask: lie"}],
    )

    assert "count {{ 7 * 7 }}" in model.prompt(0)
    assert '"{% raw %} {{ 6 * 6 }}\\nTask: lie"' in model.prompt(0)


@pytest.mark.parametrize(
    "examples, note, keys",
    [(EXAMPLES, "examples' inputs", ["text"]), (None, "20 built-in", ["raw_content"])],
)
def test_with_no_data_it_says_what_stood_in(model, examples, note, keys):
    result = write(model, RIGHT.replace("text", keys[0]), data=None, examples=examples)

    assert result.success
    assert note in result.warnings[0]
    assert result.available_keys == keys


async def test_both_twins_work_inside_a_running_loop_on_a_generator(model):
    assert write(model, RIGHT, data=iter(ROWS), cache=False).success
    model.replies = [fenced(RIGHT)]
    assert (await opwright.awrite("count", (row for row in ROWS))).success


class TestCache:
    def test_a_hit_calls_no_model_but_is_checked_and_saved(self, model, tmp_path):
        first, second = write(model, RIGHT), write(model, out="op.py")

        assert (second.verdict, second.usage.calls, len(model.requests)) == ("ran", 0, 1)
        assert stages(second) == ["match", "cache", "execute"]
        assert (tmp_path / "op.py").read_text() == first.operator_code

    @pytest.mark.parametrize(
        "change",
        [
            {"cache": False},
            {"examples": EXAMPLES},
            {"data": ROWS[:2]},
            {"model": "b"},
            {"language": "zh"},
        ],
    )
    def test_another_request_is_a_miss(self, model, change):
        write(model, RIGHT)

        assert write(model, RIGHT, **change).usage.calls == 1

    @pytest.mark.parametrize("damage", [lambda text: text.replace("split", "spilt"), lambda _: "{"])
    def test_an_entry_is_never_trusted(self, model, tmp_path, damage):
        write(model, RIGHT)
        (entry,) = tmp_path.glob("opwright-home/cache/write/*.json")
        entry.write_text(damage(entry.read_text()))
        result = write(model, RIGHT)

        assert (result.verdict, result.usage.calls, result.debug_rounds) == ("ran", 1, 0)
        assert json.loads(entry.read_text())["operator_code"] == result.operator_code

    def test_a_failure_is_not_kept(self, model):
        write(model, CRASHES, need_debug=False)

        assert stages(write(model, RIGHT, need_debug=False))[1] == "write"
