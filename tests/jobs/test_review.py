"""`review` on a job, with a person at a terminal."""

import json
from pathlib import Path

import pytest

import opwright
from tests.helpers import jsonl
from tests.interactive.terminals import in_this_process
from tests.jobs.shop import job_file, method, step_file

ROWS = [{"id": n, "text": "a b"} for n in range(8)] + [{"id": 8, "text": "a-b"}]


@pytest.fixture
def job():
    jsonl(Path("rows.jsonl"), ROWS)
    skip = step_file("skip.py", "keep", 'return row["id"] > 2')
    count = step_file("count.py", "map", 'return {"n": len(row["text"].split())}')
    return job_file(skip, count, data="rows.jsonl")


def test_a_question_has_the_users_line_and_an_answer_repairs_its_step(job, model):
    model.replies = [method("map(self, row)", 'return {"n": len(re.split("[ -]", row["text"]))}')]
    with in_this_process("review", job, "--step", "count", as_json=False) as person:
        shown = person.look()
        if '"a-b"' not in shown:
            shown = person.type("y")
        assert "Step count, line 9," in shown and '"a-b"' in shown
        person.type("w")
        if "Question" in person.type("A hyphen in text parts words too"):
            person.type("q")
        assert person.end()[0] == 0
    assert opwright.apply(job, ROWS)[-1]["n"] == 2 and not Path("skip.opwright.json").exists()
    assert json.loads(Path("count.opwright.json").read_text())["data"] is None


def test_stopping_ends_the_whole_review_and_keeps_the_answers(job):
    with in_this_process("review", job, as_json=False) as person:
        assert "Step skip, line" in person.look()
        person.type("y")
        assert "Step count" not in person.type("q")
        assert person.end()[0] == 0
    assert len(json.loads(Path("skip.opwright.json").read_text())["examples"]) == 1


def test_without_a_terminal_a_row_that_a_step_sets_aside_can_be_confirmed():
    jsonl(Path("rows.jsonl"), ROWS)
    body = 'if "-" in row["text"]:\n    raise RejectRow("a hyphen")\nreturn {"n": len(row["text"])}'
    job = job_file(step_file("count.py", "map", body), data="rows.jsonl")
    answers = [question.model_dump() for question in opwright.review(job).questions]

    assert opwright.review(job, examples=answers).questions == []
    assert opwright.fix(job, examples=answers).success
    assert json.loads(Path("count.opwright.json").read_text())["set_aside"] == [{"text": "a-b"}]


def test_a_failed_repair_keeps_its_steps_answers_and_says_which_it_did_not_reach(job, model):
    model.fallback = lambda _: method("keep(self, row)", 'return row["id"] > 2')
    answers = [
        {"step": "skip", "input": ROWS[0], "output": True},
        {"step": "count", "input": ROWS[8], "output": {"n": 2}},
    ]
    result = opwright.fix(job, examples=answers)

    assert not result.success and "examples for count are not saved" in result.warnings[-1]
    assert opwright.check(job).verdict == "failed"
