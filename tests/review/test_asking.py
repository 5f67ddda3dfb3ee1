"""A person answers at a real pseudo-terminal."""

import json
from pathlib import Path

import opwright
from tests.helpers import jsonl, operator
from tests.interactive.terminals import in_its_own_process, in_this_process
from tests.review.prices import EXAMPLE, FORGETFUL, MENDED, NAIVE, ROWS, SETS_ASIDE, TARGET, saved
from tests.scripted import fenced

ANSWER = {"input": {"price": "1.299,00"}, "output": {"amount": 1299.0}}


def notes(name="op"):
    return json.loads(Path(f"{name}.opwright.json").read_text())


def asking(*arguments):
    return in_this_process(*arguments, as_json=False)


def test_saying_right_turns_ran_into_verified_with_no_model():
    saved(MENDED, examples=[])
    with asking("review", "op.py") as person:
        assert "0 of 2 kinds confirmed" in person.look()
        person.type("y")
        person.type("y")
        status, shown = person.end()

    assert status == 0 and "Verdict: verified" in shown and "2 of 2 kinds confirmed, 100%" in shown
    assert [list(example["input"]) for example in notes()["examples"]] == [["price"], ["price"]]


def test_the_right_value_starts_a_repair_and_shows_what_changed(model):
    saved()
    model.replies = [fenced(MENDED)]
    with asking("review", "op.py") as person:
        assert "1.299,00" in person.look()
        person.type("n")
        assert "2 of 40 rows changed" in person.type("1299.0")
        assert person.end()[0] == 0

    assert notes()["examples"] == [EXAMPLE, ANSWER]
    assert opwright.check("op.py", "rows.jsonl", strict=True).success


def test_a_sentence_joins_the_request_and_the_row_is_asked_again(model):
    saved()
    model.replies = [fenced(MENDED)]
    with asking("review", "op.py") as person:
        person.look()
        person.type("w")
        assert "Question 2" in person.type("a comma is the decimal mark")
        person.type("y")
        assert person.end()[0] == 0

    assert "a comma is the decimal mark" in model.prompt(0) and "078-05" not in json.dumps(notes())
    assert "a comma is the decimal mark" in notes()["target"] and ANSWER in notes()["examples"]


def test_such_rows_can_be_set_aside(model):
    saved()
    model.replies = [fenced(SETS_ASIDE)]
    with asking("review", "op.py") as person:
        person.look()
        person.type("a")
        assert person.end()[0] == 0

    assert opwright.apply("op.py", "rows.jsonl", "out.jsonl").rejected == 2


def test_right_confirms_a_row_that_is_set_aside_but_never_a_crash():
    body = 'if row["id"] == 17:\n    raise RejectRow("odd")\nreturn {"amount": float(row["price"])}'
    saved(operator("map", body), [EXAMPLE | {"input": {"id": 1, "price": "345.50"}}])
    with asking("review", "op.py") as person:
        assert "it fails with ValueError" in person.look()
        assert "Question 2" not in person.type("y")
        assert "the row is set aside (odd)" in person.type("s")
        person.type("y")
        person.end()

    assert notes()["set_aside"] == [{"id": 17, "price": "1.299,00"}]


def test_a_skipped_kind_stays_unconfirmed():
    saved()
    with asking("review", "op.py") as person:
        person.look()
        person.type("s")
        status, shown = person.end()

    assert status == 0 and "1 of 2 kinds" in shown and notes()["examples"] == [EXAMPLE]


def test_a_skipped_kind_is_not_asked_again_after_a_repair(model):
    saved(rows=[*ROWS, {"id": 41, "price": "-3.50"}])
    model.replies = [fenced(MENDED)]
    with asking("review", "op.py") as person:
        first = person.look()
        second = person.type("s")
        assert ("-3.50" in first) != ("-3.50" in second)
        person.type("w")
        third = person.type("a comma is the decimal mark").rpartition("Question 3")[2]
        assert third and ("-3.50" in third) == ("-3.50" in second)
        assert "Question 4" not in person.type("y")
        assert person.end()[0] == 0


def test_a_repair_that_breaks_what_was_confirmed_replaces_nothing(model):
    saved()
    model.fallback = lambda _: fenced(FORGETFUL)
    with asking("review", "op.py") as person:
        person.look()
        person.type("n")
        person.type("1299.0")
        assert person.end()[0] == 1

    assert Path("op.py").read_text() == NAIVE and notes()["examples"] == [EXAMPLE, ANSWER]


def test_a_row_confirmed_in_another_file_gains_no_field_from_a_later_repair(model):
    body = 'return {} if row["price"] == "free" else {"amount": float(row["price"])}'
    saved(operator("map", body), rows=ROWS[:9])
    jsonl(Path("feb.jsonl"), [{"id": 1, "price": "free"}])
    with asking("review", "op.py", "--data", "feb.jsonl") as person:
        assert 'without ["amount"]' in person.look()
        person.type("y")
        assert person.end()[0] == 0

    model.fallback = lambda _: fenced(operator("map", body.replace("{}", '{"amount": 0}')))
    result = opwright.fix("op.py", feedback="tidy it", max_debug_rounds=1)
    assert result.verdict == "failed" and 'must not have the field "amount"' in result.error


def test_an_answer_that_was_never_met_is_repaired_first(model):
    saved(examples=[EXAMPLE, ANSWER])
    model.replies = [fenced(MENDED)]
    with asking("review", "op.py") as person:
        assert person.end()[0] == 0

    assert opwright.check("op.py", "rows.jsonl", strict=True).success


def test_a_contradiction_is_put_to_the_person(model):
    jsonl(Path("rows.jsonl"), [{"price": "345.50", "id": 1}])
    jsonl(Path("e.jsonl"), [EXAMPLE])
    model.replies = [fenced(NAIVE), fenced(NAIVE.replace("float(", "-float("))]
    flags = ("--data", "rows.jsonl", "--examples", "e.jsonl", "--out", "op.py")
    with in_this_process("write", TARGET, *flags, "--workflow", "interactive") as person:
        person.look()
        person.type("r")
        person.type("c 1")
        assert "contradicts" in person.type("-345.5")
        for key in "ypra":
            person.type(key)
        assert person.end()[0] == 0

    assert notes()["examples"] == [EXAMPLE | {"output": {"amount": -345.5}}]


def test_answers_survive_ctrl_c():
    saved(MENDED, examples=[])
    with in_its_own_process("review", "op.py") as person:
        person.look()
        person.type("y")
        person.press("\x03")
        assert person.end() == 130

    assert opwright.review("op.py").confirmed_kinds == 1


def test_write_asks_after_it_has_written(model):
    jsonl(Path("rows.jsonl"), ROWS)
    jsonl(Path("e.jsonl"), [EXAMPLE])
    model.replies = [fenced(NAIVE), fenced(MENDED)]
    flags = ("--data", "rows.jsonl", "--examples", "e.jsonl", "--out", "op.py", "--ask")
    with asking("write", TARGET, *flags) as person:
        person.look()
        person.type("n")
        person.type("1299.0")
        status, shown = person.end()

    assert status == 0 and "2 of 2 kinds confirmed" in shown
    assert notes()["examples"] == [EXAMPLE, ANSWER] and opwright.check("op.py").success


def test_the_interactive_workflow_asks_too(model):
    jsonl(Path("rows.jsonl"), ROWS)
    jsonl(Path("e.jsonl"), [EXAMPLE])
    model.replies = [fenced(NAIVE), fenced(MENDED)]
    flags = ("--data", "rows.jsonl", "--examples", "e.jsonl", "--out", "op.py")
    with in_this_process("write", TARGET, *flags, "--workflow", "interactive") as person:
        person.look()
        assert "1 of 2 kinds confirmed" in person.type("r")
        person.type("k")
        person.type("n")
        assert "2 of 2 kinds confirmed" in person.type("1299.0")
        person.type("a")
        assert person.end()[0] == 0

    assert notes()["examples"] == [EXAMPLE, ANSWER]
