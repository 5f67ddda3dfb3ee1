import json

import pytest

from opwright.checking.budget import PROBE_CALLS
from tests.helpers import ROWS, operator


def test_output_and_the_real_traceback_are_captured(check):
    body = 'print("saw", row["id"])\nprint("oh", file=sys.stderr)\nreturn {"k": halve(row)}'
    result = check(operator("map", body, "import sys\ndef halve(row):\n    return row['text'] / 2"))

    assert result.stdout == "saw 1\nsaw 2\nsaw 3\n"
    assert result.stderr == "oh\n" * 3
    assert "in halve\n    return row['text'] / 2" in result.error
    assert "opwright/" not in result.error
    assert 'The failing row: {"id": 1, "text": "One two"}' in result.error


def test_a_key_missing_deeper_down_is_not_called_a_missing_field(check):
    result = check(operator("map", 'return {"k": row["meta"]["title"]}'), [{"meta": {}}])

    assert "KeyError" in result.error
    assert "no field" not in result.error


@pytest.mark.parametrize(
    "answer, value",
    [
        ('Here: ["a", "b"]. Done [sic].', ["a", "b"]),
        ('See [below]: ["a"]', ["a"]),
        ('["a"]\n\nBecause ["b"] is wrong.', ["a"]),
        ('[["a", "b"], ["c"', None),
    ],
)
def test_generate_json_finds_a_whole_value_or_none(check, model, answer, value):
    model.fallback = lambda prompt: answer
    body = 'return {"v": self.llm_serving.generate_json("list", {"type": "array"})}'

    assert [c.after[0]["v"] for c in check(operator("map", body), [{}]).preview] == [value] * bool(
        value
    )


@pytest.mark.parametrize("wrong", ['{"n": "two", "mood": "calm"}', '{"n": 2}', "2"])
def test_a_schema_that_only_lists_its_fields_is_still_held_to(check, model, wrong):
    right = {"n": 2, "mood": "calm"}
    model.fallback = lambda prompt: json.dumps(right) if "was wrong" in prompt else wrong
    schema = '{"n": {"type": "integer"}, "mood": "a word"}'
    body = f'return {{"v": self.llm_serving.generate_json("stay", {schema})}}'

    assert check(operator("map", body), [{}]).preview[0].after == [{"v": right}]


def test_ran_says_that_values_are_not_proved(check):
    assert (
        "Nothing says that its values are right" in check(operator("map", 'return {"k": 1}')).proof
    )


def test_a_small_file_is_checked_whole_in_order_with_its_duplicates(check):
    rows = [{"v": v} for v in (3, 1, 3, 2, 3)]
    result = check(operator("transform", 'yield {"all": [r["v"] for r in rows]}'), rows)

    assert result.preview[0].after == [{"all": [3, 1, 3, 2, 3]}]


def test_the_preview_shows_a_late_dropped_row_and_stays_within_2_kb(check):
    rows = [{"id": i, "text": "长" * 5000, "more": list(range(500))} for i in range(20)]
    result = check(operator("keep", 'return row["id"] != 17'), rows)

    assert len(json.dumps(result.model_dump()["preview"])) <= 2048
    assert [change.before["id"] for change in result.preview if not change.after] == [17]


def test_the_result_is_strict_json_whatever_the_rows_hold(check):
    rows = [{"v": float("nan"), "s": "\ud800", "\udc00": 1}]
    result = check(operator("map", 'print(ascii(row))\nraise ValueError(row["s"])'), rows)
    passing = check(operator("map", 'return {"copy": row["s"]}'), rows)

    for outcome in (result, passing):
        json.dumps(outcome.model_dump(), allow_nan=False, ensure_ascii=False).encode()
    assert (result.verdict, passing.verdict) == ("failed", "ran")


def test_all_three_forms_of_model_call_go_through_the_parent_and_count(check, model):
    model.fallback = lambda prompt: '{"n": 2}' if "JSON" in prompt else prompt.upper()
    body = """
        llm = self.llm_serving
        return {
            "one": llm.generate("a", system_prompt="be brief"),
            "many": llm.generate_from_input(["b", "c"]),
            "typed": llm.generate_json("d", {"type": "object", "required": ["n"]}),
        }
    """
    result = check(operator("map", body), [{}])

    assert result.preview[0].after == [{"one": "A", "many": ["B", "C"], "typed": {"n": 2}}]
    assert model.requests[0]["messages"][0] == {"role": "system", "content": "be brief"}
    assert result.usage.model_dump() == {
        "calls": 4,
        "input_tokens": 40,
        "output_tokens": 20,
        "cached_tokens": 0,
    }


def test_repeats_are_free_and_probes_keep_to_their_budget(check, model):
    model.fallback = lambda prompt: f"answer {len(model.requests)}"
    rows = [{**row, "a": "x", "b": "y", "c": "z"} for row in ROWS]
    result = check(operator("map", 'return {"k": self.llm_serving.generate(str(row))}'), rows)

    assert result.verdict == "ran"
    assert result.usage.calls == len(model.requests) == len(rows) + PROBE_CALLS
    assert not any("differ" in warning for warning in result.warnings)


@pytest.mark.parametrize("times", [1, 2])
def test_rows_that_ask_the_same_share_an_answer_unless_they_ask_again(check, model, times):
    model.fallback = lambda prompt: f"answer {len(model.requests)}"
    body = f'return {{"k": [self.llm_serving.generate("A word?") for _ in range({times})]}}'
    check(operator("map", body))

    assert len(model.requests) == 1 + (times - 1) * len(ROWS)


def test_a_prompt_that_leaves_out_the_row_shows_nothing(check, model):
    model.fallback = lambda prompt: f"answer {len(model.requests)}"
    ask = 'return {"mood": self.llm_serving.generate("What is the mood of this text?")}'
    forgetful = check(operator("map", f'text = row["text"]\n{ask}'))

    assert forgetful.verdict == "inconclusive"
    assert "never sees the row" in forgetful.error
    assert check(operator("map", ask)).verdict == "ran"


def test_one_prompt_asked_five_times_gets_five_answers(check, model):
    model.fallback = lambda prompt: str(len(model.requests))
    body = 'return {"tries": [self.llm_serving.generate("roll") for _ in range(5)]}'

    assert check(operator("map", body), [{}]).preview[0].after == [{"tries": list("12345")}]


def test_generate_json_asks_once_more_and_then_sets_the_row_aside(check, model):
    def answer(prompt):
        if "Three" in prompt:
            return "no idea"
        return "```json\n4\n```" if "9 is greater than the maximum of 5" in prompt else "9"

    model.fallback = answer
    body = 'return {"s": self.llm_serving.generate_json(row["text"] or "", {"maximum": 5})}'
    result = check(operator("map", body))

    assert [change.after[0]["s"] for change in result.preview] == [4, 4]
    assert "1 row set aside, first row 2" in "".join(result.warnings)
    assert sum("Three" in model.prompt(i) for i in range(len(model.requests))) == 2


def test_an_operator_that_never_stops_asking_meets_the_budget(check, model, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_MAX_CALLS", "7")
    model.fallback = lambda prompt: "again"
    result = check(operator("map", 'while True:\n    self.llm_serving.generate("more")'))

    assert result.verdict == "failed"
    assert "more than 7 times" in result.error
    assert len(model.requests) <= 7


def test_a_stream_that_calls_a_model(check, model):
    model.fallback = lambda prompt: prompt.lower() or "nothing"
    body = """
        rows = list(rows)
        texts = self.llm_serving.generate_from_input([str(row["text"]) for row in rows])
        return [{**row, "low": text} for row, text in zip(rows, texts)]
    """
    result = check(operator("transform", body))

    assert [change.after[0]["low"] for change in result.preview] == ["one two", "three", "a b c d"]
    assert result.usage.calls <= len(ROWS) + PROBE_CALLS


def test_the_preview_of_a_sort_shows_the_rows_in_their_new_order(check):
    result = check(operator("transform", "return list(rows)[::-1]"))

    assert [(c.before, c.after) for c in result.preview] == [(None, [row]) for row in ROWS[::-1]]


def test_a_prompt_that_leaves_out_the_row_shows_nothing_beside_an_example(check, model):
    model.fallback = lambda prompt: "calm"
    source = operator("map", 'row["text"]\nreturn {"mood": self.llm_serving.generate("Mood?")}')
    result = check(source, examples=[{"input": {"text": "a"}, "output": {"mood": "calm"}}])

    assert "never sees the row" in result.error
