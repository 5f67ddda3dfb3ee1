"""`--candidates`, against a scripted model."""

import itertools

import pytest

import opwright
from tests.helpers import ASKS, CRASHES, EXAMPLES, RIGHT, ROWS, WRONG, jsonl
from tests.scripted import fenced

# as RIGHT, except where two spaces meet
SPACES = RIGHT.replace("split()", 'split(" ")')
DIRTY = [*ROWS, {"id": 4, "text": "a  b"}]


def write(model, /, *drafts, data=DIRTY, examples=EXAMPLES, target="count the words", **options):
    model.replies = list(map(fenced, drafts))
    options = {"candidates": len(drafts)} | options
    return opwright.write(target, data, examples=examples, **options)


def test_the_first_is_the_default_loop_and_each_has_its_own_rounds(model, tmp_path):
    write(model, WRONG, SPACES, candidates=1)
    alone, model.requests = model.requests, []
    result = write(model, WRONG, SPACES, CRASHES, RIGHT, candidates=2, max_debug_rounds=1)

    assert model.requests[:2] == alone
    assert (result.usage.calls, result.debug_rounds) == (4, 1)
    assert [step.stage for step in result.steps].count("write") == 2
    assert 'split(" ")' in result.operator_code
    assert result.disagreement.model_dump() == {
        "input": DIRTY[3],
        "chosen": {"n": 3},
        "other": {"n": 2},
    }


def test_agreement_chooses_among_those_that_meet_the_examples(model, tmp_path):
    written = []

    class Watches(opwright.BaseHook):
        def after_node(self, run, node, step):
            written.append((tmp_path / "op.py").exists())

    drafts = (WRONG, WRONG, SPACES, RIGHT, RIGHT.replace("{", '{"extra": len(row["text"]), '))
    result = write(model, *drafts, need_debug=False, out="op.py", hooks=[Watches()])

    assert result.steps[-1].result.endswith("keeping number 4")
    assert (tmp_path / "op.py").read_text() == result.operator_code
    assert not any(written)


def test_agreement_raises_no_verdict(model):
    result = write(model, RIGHT, RIGHT, examples=None)

    assert (result.verdict, result.disagreement) == ("ran", None)


def test_of_failures_the_one_that_meets_more_examples_is_kept(model):
    examples = [*EXAMPLES, {"input": {"text": "a  b"}, "output": {"n": 2}}]
    result = write(model, WRONG, SPACES, CRASHES, examples=examples, need_debug=False)

    assert (result.verdict, 'split(" ")' in result.operator_code) == ("failed", True)


def test_none_follows_a_verified_one_when_no_row_could_tell_them_apart(model):
    result = write(model, WRONG, RIGHT, SPACES, data=None, need_debug=False)

    assert (result.verdict, result.usage.calls) == ("verified", 2)


def test_answers_of_a_model_and_chance_are_no_disagreement(model):
    numbers = itertools.count()
    model.fallback = lambda prompt: fenced(ASKS) if "Task:" in prompt else str(next(numbers))
    asked = write(model, candidates=2, examples=None)
    chance = 'import uuid\ndef map(self, row):\n    return {"n": str(uuid.uuid4())}'
    drawn = write(model, chance, chance, examples=None, target="add a random id")

    for result in (asked, drawn):
        assert (result.steps[-1].result[:6], result.disagreement) == ("2 of 2", None)


@pytest.mark.parametrize(
    "method, one, two, expected",
    [
        ("keep", 'return row["id"] > 1', 'return row["id"] > 2', (ROWS[1], True, False)),
        ("transform", "return [*rows][1:]", "return [*rows][2:]", (ROWS, ROWS[1:], ROWS[2:])),
    ],
)
def test_the_values_have_the_form_of_an_example(model, method, one, two, expected):
    argument = "rows" if method == "transform" else "row"
    drafts = [f"def {method}(self, {argument}):\n    {body}" for body in (one, two)]
    found = write(model, *drafts, data=ROWS, examples=None).disagreement

    assert (found.input, found.chosen, found.other) == expected


def test_a_model_that_fails_later_does_not_cost_the_draft_that_passed(model):
    result = write(model, RIGHT, CRASHES, candidates=3)

    assert result.verdict == "verified"
    assert "Candidate 2 was not finished" in result.warnings[-1]


def test_the_terminal_shows_the_row_and_both_values(model, cli, tmp_path):
    model.replies = [fenced(RIGHT), fenced(SPACES)]
    done = cli("write", "count", "--data", jsonl(tmp_path / "d.jsonl", DIRTY), "--candidates", 2)

    for line in ('input {"id": 4, "text": "a b"}', 'this draft {"n": 2}', 'the other {"n": 3}'):
        assert line in " ".join(done.out.split())
