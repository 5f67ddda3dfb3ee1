"""What the model is shown: worked answers, and the feedback of a repair."""

import pytest

import opwright
from opwright.authoring.steps.worked_answers import fixed_answers, reasoned_answers, worked_repair
from opwright.checking.differences import how_it_differs
from opwright.code.wrapping import complete
from opwright.operators.contract import METHODS
from tests.helpers import RIGHT, ROWS
from tests.scripted import fenced

TWO = [
    {"input": {"text": "x y z"}, "output": {"n": 3}},
    {"input": {"text": "x"}, "output": {"n": 1}},
]
ANSWERS = [answer for base in METHODS for answer in (*fixed_answers(base), *reasoned_answers(base))]
ANSWERS += [worked_repair().answer]


def giving(value):
    return f'def map(self, row):\n    return {{"n": {value}}}'


def write(model, *replies, **options):
    model.replies = [fenced(reply) for reply in replies]
    return opwright.write("count the words in text", ROWS, examples=TWO, **options)


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer.request[:30])
def test_a_fixed_worked_answer_is_right(tmp_path, answer):
    (tmp_path / "op.py").write_text(complete(answer.code, answer.request, {}))
    examples = [example.model_dump() for example in answer.examples]

    assert opwright.check(tmp_path / "op.py", examples=examples).verdict == "verified"


def test_requests_with_examples_start_alike_and_stay_within_the_budget(model):
    model.fallback = lambda _: fenced(RIGHT)
    rows = [{"text": f"{number:03} words ".ljust(300, "x")} for number in range(20)]
    opwright.write("count the words in text", ROWS, examples=TWO)
    opwright.write("how long is it", rows, examples=TWO)
    first, second = (request["messages"] for request in model.requests)

    assert first[:5] == second[:5] and "dateutil" in first[2]["content"]
    assert first[-1]["content"].endswith('Return {"n": int}.')
    assert max(len(model.prompt(0)), len(model.prompt(1))) <= 6000


def test_a_request_for_judgement_sees_a_model_being_called(model):
    model.fallback = lambda _: fenced(RIGHT)
    opwright.write("label the sentiment", ROWS, examples=TWO)

    assert "llm_serving" in model.requests[0]["messages"][-2]["content"]


def test_a_brief_repair_is_shown_unless_the_class_holds_more_than_its_method(model):
    helped = f"def twice(self, n):\n    return 2 * n\n\n{giving('self.twice(9)')}"
    write(model, giving("7"), RIGHT, cache=False)
    write(model, helped, RIGHT, cache=False)

    assert [len(model.requests[index]["messages"]) for index in (1, 3)] == [4, 2]


def test_a_repair_sees_the_variables_at_the_fault(model):
    write(model, 'def map(self, row):\n    words = row["text"].split()\n    return words[9]', RIGHT)

    assert "words = ['One', 'two']" in model.prompt(1)


def test_a_repair_that_does_harm_is_followed_by_a_fresh_start_and_then_the_best_draft(model):
    result = write(model, giving("1 * 3"), giving("7"), giving("8"), RIGHT)

    assert (result.verdict, result.debug_rounds) == ("verified", 3)
    assert "First work out the rule" in model.prompt(2) and "1 * 3" not in model.prompt(2)
    assert "1 * 3" in model.prompt(3) and "expected 1, got 3" in model.prompt(3)


def test_a_repair_that_leaves_the_fault_is_followed_by_a_fresh_start(model):
    write(model, giving("7"), giving("3 + 4"), RIGHT)

    assert "An earlier attempt failed" in model.prompt(2)


def test_a_repair_that_gets_further_is_repaired_again(model):
    write(model, giving("1 / 0"), giving("3 + 4"), RIGHT)

    assert "3 + 4" in model.prompt(2)


@pytest.mark.parametrize(
    "expected, got, words",
    [
        ("aB", "ab", "only the case differs"),
        ("DHC", "CDH", "only the order differs"),
        ("10:06 PM", "10:06PM", 'it lacks " " after "10:06"'),
        ("499-999", "425499-999", 'it has an extra "425" at the start'),
        ("0", "0.000", 'it has an extra ".000" at the end'),
        ("1.2E3", "1.2e+03", 'it has "e+0" in place of "E" after "1.2"'),
        ("yes", "no", ""),
        ("", "no", ""),
        (0.33, 1 / 3, "it is not rounded to 2 decimals"),
        (2, -2, "only the sign differs"),
        (2, float("nan"), ""),
        (10**400, 1.5, ""),
        ([1], [1, 2], "it has 2 items, not 1"),
    ],
)
def test_how_a_value_differs(expected, got, words):
    assert how_it_differs(expected, got) == words
