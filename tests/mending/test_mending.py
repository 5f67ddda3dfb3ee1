"""Repairs that need no model, through the whole loop."""

import pytest

import opwright
from opwright.code.slips import without_slips
from opwright.mending import steps
from opwright.mending.edits import MENDED
from tests.helpers import operator
from tests.scripted import fenced


def examples_of(*pairs):
    return [{"input": {"x": given}, "output": {"y": wanted}} for given, wanted in pairs]


def write(model, value, *pairs, top="", **options):
    model.fallback = lambda _: fenced(f'{top}\ndef map(self, row):\n    return {{"y": {value}}}')
    options = {"max_debug_rounds": 0, "out": "op.py"} | options
    return opwright.write("make y of x", examples=examples_of(*pairs), **options)


def notes(result):
    return [warning for warning in result.warnings if warning.startswith(MENDED)]


def on(value):
    return opwright.apply("op.py", [{"x": value}])[0]["y"]


@pytest.mark.parametrize(
    "value, pairs, said, unseen",
    [
        ("len(row['x'])", [("ab", "2")], "as text", ("abc", "3")),
        ("row['x'][1:]", [("$2", 2), ("$2.5", 2.5)], "as a number", ("$70", 70)),
        ("hex(row['x'])[2:]", [(171, "AB"), (12, "C")], "upper case", (255, "FF")),
        ("row['x'] / 3", [(1, 0.33), (2, 0.67)], "2 decimals", (4, 1.33)),
        ("str(row['x'] + 1)", [(1, "002"), (41, "042")], "padded", (8, "009")),
        ("f\"{row['x']:03d}\"", [("7", "007"), ("12", "012")], "read as a number", ("5", "005")),
        ("row.get('x') * 1.5", [("2", "3"), ("1", "1.5")], "as a number; ", ("4", "6")),
    ],
)
def test_one_plain_step_is_added_and_named(model, value, pairs, said, unseen):
    result = write(model, value, *pairs)

    assert (result.verdict, len(model.requests)) == ("verified", 1)
    assert said in notes(result)[0]
    assert on(unseen[0]) == unseen[1]


def test_a_guessed_date_format_falls_back_to_dateutil_and_keeps_the_day_first(model):
    value = "datetime.strptime(row['x'], '%d/%m/%Y').strftime('%Y-%m-%d')"
    result = write(model, value, ("02/01/2020", "2020-01-02"), ("3rd May 2021", "2021-05-03"))

    assert "dateutil, the day first" in notes(result)[0]
    assert [on("04.03.2020"), on("2020-03-04"), on("May 2020")] == [
        "2020-03-04",
        "2020-03-04",
        "2020-05-01",
    ]


@pytest.mark.parametrize(
    "value, pairs, options",
    [
        # one value cannot tell a rule from an accident
        ("row['x']", [("ab", "AB")], {}),
        ("row['x']", [("ab", "AB"), ("cd", "dc")], {}),
        ("row['x']", [("ab", "AB"), ("cd", "CD")], {"need_debug": False}),
        # the step fits the examples, and crashes on a row of the data
        ("row['x']", [("ab", "AB"), ("cd", "CD")], {"data": [{"x": "e"}, {"x": 5}]}),
    ],
)
def test_a_draft_that_no_step_proves_stays_as_written(model, value, pairs, options):
    result = write(model, value, *pairs, **options)

    assert (result.verdict, notes(result)) == ("failed", [])
    assert "Added to match" not in result.operator_code


def test_a_users_own_code_is_never_mended(model):
    solution = operator("map", 'return {"y": len(row["x"])}')
    workflow = opwright.OracleWorkflow(opwright.WorkflowConfig(solution=solution))

    result = opwright.write("length", examples=examples_of(("ab", "2")), workflow=workflow)

    assert (result.verdict, result.operator_code) == ("failed", solution)


def test_a_steps_source_does_what_its_function_does():
    every = [*steps._TYPES, *steps._TEXT, *steps._rounding(), *steps._padding(["007"])]
    for step in every:
        for value in (" aB 007 ", "0012.50", "-3", 2.0, 7, 1.23456789):
            outcomes = []
            for run in (step.apply, eval(f"lambda value: {step.source}", {"re": steps.re})):
                try:
                    outcomes.append(repr(run(value)))
                except (TypeError, ValueError, AttributeError):
                    outcomes.append("raised")
            assert outcomes[0] == outcomes[1], (step.words, value)


@pytest.mark.parametrize(
    "slip, value",
    [
        ('y = f"{row["a"]:>2}|{row["a"]}" + "z"', " 1|1z"),
        ("y = f'{row['a']}'", "1"),
        ('y = {"k": str(row["a"]})', {"k": "1"}),
        ('y = [f"{row["a"]}")', ["1"]),
    ],
)
def test_a_slip_of_the_pen_is_put_right(slip, value):
    names = {"row": {"a": 1}}
    exec(without_slips(slip), names)

    assert names["y"] == value


@pytest.mark.parametrize("code", ['y = f"{a}" + "{"', "y = (1,\n2", "y = [1) +", "def\0"])
def test_code_that_is_whole_or_beyond_mending_stays(code):
    assert without_slips(code) == code


def test_only_the_fields_that_need_it_are_read_as_numbers(model):
    body = '{"total": row["count"] * 2, "count": row["count"], "to": row["zip"], "id": row["id"]}'
    model.fallback = lambda _: fenced(f"def map(self, row):\n    return {body}")
    examples = [
        {"input": {"count": n, "zip": "12345", "id": "7"}, "output": {"total": t, "to": "12345"}}
        for n, t in (("2", 4), ("30", 60))
    ]
    result = opwright.write("double it", examples=examples, max_debug_rounds=0, out="op.py")
    row = {"count": "05", "zip": "00420", "id": "008"}

    assert opwright.apply("op.py", [row]) == [row | {"total": 10, "to": "00420"}]
    assert ': "count" read as a number.' in notes(result)[0]


def test_a_test_for_a_blank_still_sees_text(model):
    write(model, "row['x'] + 1 if row['x'] else None", ("2", 3), ("5", 6))

    assert [on("0"), on("")] == [1, None]


def test_minutes_keep_their_zeros(model):
    write(model, "row['x']", ("05 May 10:30", "5 May 10:30"), ("12 May 09:15", "12 May 9:15"))

    assert on("03 May 10:05") == "3 May 10:05"


DAY_FIRST = "datetime.strptime(row['x'], '%d/%m/%Y').strftime('%Y-%m-%d')"
DATES = ("02/01/2020", "2020-01-02"), ("3rd May 2021", "2021-05-03")


def test_a_year_first_date_is_read_as_such_after_other_words(model):
    write(model, DAY_FIRST, *DATES)

    assert [on("Wed, 2020-03-04"), on("10:30 2020/03/04")] == ["2020-03-04"] * 2


@pytest.mark.parametrize("junk", ["12", "45", "10:30", "3 May"])
def test_no_year_or_month_is_made_up(model, junk):
    result = write(model, DAY_FIRST, *DATES, data=[{"x": "04/03/2020"}, {"x": junk}])

    assert (result.verdict, notes(result)) == ("failed", [])


def test_a_date_may_be_missing_where_an_example_says_so(model):
    value = "datetime.strptime(row['x'], '%Y-%m-%d %H:%M').strftime('%H%M')"
    write(model, value, ("2020-01-02 10:30", "1030"), ("5:27", "0527"))

    assert on("6pm") == "1800"


def test_a_remembered_operator_still_names_its_step(model):
    first, second = (write(model, "len(row['x'])", ("ab", "2"), out=None) for _ in range(2))

    assert len(model.requests) == 1
    assert notes(first) and "as text" in notes(second)[0]
