"""An answer is saved small, yet still holds, and still allows the right repair."""

import json
from pathlib import Path

import pytest

import opwright
from tests.helpers import jsonl, operator
from tests.review.prices import ROWS, saved
from tests.scripted import fenced


def notes():
    return Path("op.opwright.json").read_text()


def confirm_all():
    questions = opwright.review("op.py", questions=20).questions
    assert opwright.fix("op.py", examples=[question.model_dump() for question in questions]).success
    return questions


@pytest.mark.parametrize(
    ("method", "body"),
    [
        ("map", 'if row.get("email"):\n    return {"email": row["email"].lower()}\nreturn {}'),
        ("keep", 'return "email" in row and "@" in row["email"]'),
        ("map", 'return {"n": sum(row.get(f"q{i}", 0) for i in (1, 2)) * row["weight"]}'),
        ("map", 'return {"text": "%(q1)s" % row * row["weight"]}'),
    ],
)
def test_it_has_what_the_code_needs_and_no_more(method, body):
    rows = [{"ssn": f"078-{n}", "q1": n, "q2": 3, "weight": 2} for n in (1, 2)]
    rows[0]["email"] = "A@x.org"
    saved(operator(method, body), [], rows, "tidy the email")
    confirm_all()

    assert "078-" not in notes()
    assert opwright.check("op.py", strict=True).success


def test_a_later_repair_may_read_a_field_that_was_left_out(model):
    rows = [
        {"price": 10, "cur": "USD", "ssn": "078-1"},
        {"price": 10, "cur": "GBP", "ssn": "078-2"},
    ]
    saved(operator("map", 'return {"usd": row["price"]}'), [], rows, "convert price to usd")
    assert opwright.fix("op.py", examples=[{"input": rows[0], "output": {"usd": 10}}]).success
    assert "USD" not in notes()

    right = operator("map", 'return {"usd": row["price"] * {"USD": 1, "GBP": 2}[row["cur"]]}')
    model.replies = [fenced(right)]
    assert opwright.fix("op.py", examples=[{"input": rows[1], "output": {"usd": 20}}]).success
    assert [e["input"]["cur"] for e in json.loads(notes())["examples"]] == ["USD", "GBP"]
    assert "078-" not in notes() and opwright.check("op.py").verdict == "verified"


def test_it_is_known_again_by_its_row():
    rows = [{"price": 10, "id": 1}]
    saved(operator("map", 'return {"usd": row["price"]}'), [], rows, "convert price to usd")
    for _ in range(2):
        opwright.fix("op.py", examples=[{"input": rows[0], "output": {"usd": 10}}])

    assert len(json.loads(notes())["examples"]) == 1
    with pytest.raises(opwright.InputError, match="contradicts"):
        opwright.fix("op.py", examples=[{"input": rows[0], "output": {"usd": 11}}])


@pytest.mark.parametrize(
    ("confirmed", "broken", "field"),
    [
        ('row.pop("ssn")\nreturn {"n": row["qty"] + 1}', 'return {"n": row["qty"] + 1}', "ssn"),
        ('return {"bulk": "yes"} if row["qty"] > 5 else {}', 'return {"bulk": "yes"}', "bulk"),
    ],
)
def test_a_field_that_was_confirmed_to_be_absent_stays_so(confirmed, broken, field):
    rows = [{"qty": 1, "ssn": "x"}, {"qty": 9, "ssn": "y"}]
    saved(operator("map", confirmed), [], rows, "remove ssn; add n or bulk from qty")
    confirm_all()
    assert opwright.check("op.py").verdict == "verified"

    Path("op.py").write_text(operator("map", broken))
    assert f'must not have the field "{field}"' in opwright.check("op.py").error


FREE = {"id": 1, "price": "free"}
SKIPS_FREE = 'return {} if row["price"] == "free" else {"amount": float(row["price"])}'


@pytest.mark.parametrize(
    ("fields", "data", "absent"),
    [
        (None, None, ["amount"]),
        ({"input", "output"}, [FREE], ["amount"]),
        ({"input", "output"}, None, None),
    ],
    ids=["a question", "a row of the data", "a typed example"],
)
def test_an_answer_about_other_data_rules_out_the_same_fields(fields, data, absent):
    saved(operator("map", SKIPS_FREE), rows=ROWS[:9])
    [question] = opwright.review("op.py", [FREE]).questions
    assert opwright.fix("op.py", data, examples=[question.model_dump(include=fields)]).success

    assert json.loads(notes())["examples"][1].get("absent") == absent


def test_a_correction_may_ask_for_a_field_that_was_absent(model):
    saved(operator("map", SKIPS_FREE), rows=[*ROWS[:9], FREE])
    [question] = opwright.review("op.py").questions
    model.replies = [fenced(operator("map", SKIPS_FREE.replace("{}", '{"amount": 0}')))]
    assert opwright.fix(
        "op.py", examples=[question.model_dump() | {"output": {"amount": 0}}]
    ).success

    assert json.loads(notes())["examples"][1] == {
        "input": {"price": "free"},
        "output": {"amount": 0},
    }


def test_asking_for_a_field_that_was_confirmed_absent_is_a_contradiction():
    saved(operator("map", SKIPS_FREE), rows=[*ROWS[:9], FREE])
    confirm_all()

    with pytest.raises(opwright.InputError, match=r'contradicts .* without \["amount"\]'):
        opwright.fix("op.py", examples=[{"input": FREE, "output": {"amount": 0}}])


def test_data_that_apply_would_refuse_is_refused(cli):
    examples = [{"input": {"v": 1}, "output": {"w": 2}}, {"input": {}, "output": {"w": 0}}]
    saved(operator("map", 'return {"w": (row.get("v") or 0) * 2}'), examples, target="double v")
    jsonl(Path("next.jsonl"), [{"V": 1}, {"V": 2}])

    for command in (["check", "--strict"], ["review"], ["diff", "op.py"]):
        done = cli(*command, "op.py", "--data", "next.jsonl")
        assert done.status == 2 and "'V'" in done.err


def test_the_same_code_with_options_is_not_the_change_that_was_asked(model):
    body = 'return {"usd": row["price"] * 2}'
    code = operator("map", body).replace(", RejectRow", "")
    saved(code, [], [{"price": 1}, {"price": -1}], "double price in usd")
    model.fallback = lambda _: fenced(f"def map(self, row):\n    {body}")

    assert not opwright.fix("op.py", "rows.jsonl", feedback="negative prices give null").success


@pytest.mark.parametrize(
    ("new", "changed"),
    [('yield from (row for row in rows if row["v"])', 1), ("yield from list(rows)[::-1]", 8)],
)
def test_a_streams_diff_shows_no_more_rows_than_changed(new, changed):
    Path("old.py").write_text(operator("transform", "yield from rows"))
    Path("new.py").write_text(operator("transform", new))
    diff = opwright.diff("old.py", "new.py", [{"v": v} for v in range(9)])

    assert diff.changed == changed and diff.kinds
    assert all(kind.rows <= changed and kind.old != kind.new for kind in diff.kinds)
    assert changed > 1 or len(diff.kinds) == 1
