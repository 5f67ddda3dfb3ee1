"""Repairs that need no model, through the whole loop."""

import math
import re

import pytest

import opwright
from opwright.authoring.autofix.conversions import all_conversions
from opwright.authoring.autofix.syntax_errors import with_syntax_fixed
from opwright.storage import home
from tests.helpers import operator
from tests.scripted import fenced


def examples_of(*pairs):
    return [{"input": {"x": given}, "output": {"y": wanted}} for given, wanted in pairs]


def giving(value):
    return fenced(f'def map(self, row):\n    return {{"y": {value}}}')


def write(model, value, *pairs, **options):
    model.fallback = lambda _: giving(value)
    options = {"max_debug_rounds": 0, "out": "op.py"} | options
    return opwright.write("make y of x", examples=examples_of(*pairs), **options)


def notes(result):
    return [warning for warning in result.warnings if warning.startswith("A cast was added")]


def on(value):
    return opwright.apply("op.py", [{"x": value}], allow_missing_fields=True)[0]["y"]


@pytest.mark.parametrize(
    "value, pairs, said, unseen",
    [
        ("len(row['x'])", [("ab", "2")], "as text", ("abc", "3")),
        ("row['x'][1:]", [("$2", 2), ("$2.5", 2.5)], "as a number", ("$70", 70)),
        ("f\"{row['x']:03d}\"", [("7", "007"), ("12", "012")], "read as a number", ("5", "005")),
        ("row.get('x') + 1", [("2", "3"), ("1.5", "2.5")], "as a number; ", ("4", "5")),
    ],
)
def test_a_cast_is_added_and_named(model, value, pairs, said, unseen):
    result = write(model, value, *pairs)

    assert (result.verdict, len(model.requests)) == ("verified", 1)
    assert said in notes(result)[0]
    assert on(unseen[0]) == unseen[1]


@pytest.mark.parametrize(
    "value, pairs, hint",
    [
        ("row['x'] / 60", [(70, 1), (130, 2)], '"y" rounded, as in round('),
        ("row['x'] / 60", [(70, 1), (170, 2)], '"y" rounded down'),
        ("row['x'] / 3", [(1, 0.33), (2, 0.67)], "rounded to 2 decimals"),
        ("hex(row['x'])[2:]", [(171, "AB"), (12, "C")], "in upper case"),
        ("row['x'][1:]", [("-a ", "a"), ("- b", "b")], "trimmed"),
        ("str(row['x'] + 1)", [(1, "002"), (41, "042")], "padded with zeros to 3"),
        ("row['x'][1:]", [("-05 May", "5 May"), ("-12 May", "12 May")], "no zeros first"),
        ("row.get('x') * 1.5", [("2", "3"), ("1", "1.5")], 'as a number; "y" as text, with no .0'),
        (
            "datetime.strptime(row['x'], '%d/%m/%Y').strftime('%Y-%m-%d')",
            [("02/01/2020", "2020-01-02"), ("3rd May 2021", "2021-05-03")],
            "dateutil",
        ),
    ],
)
def test_no_value_is_chosen_to_meet_the_examples_and_the_guess_is_a_hint(model, value, pairs, hint):
    result = write(model, value, *pairs, max_debug_rounds=1)

    assert (result.verdict, notes(result)) == ("failed", [])
    returned = value.replace("'x'", "self.x_field")
    assert result.operator_code.endswith(f"return {{self.y_field: {returned}}}\n")
    assert hint in model.requests[1]["messages"][-1]["content"]
    assert "Hint" not in result.error


def test_the_model_has_the_last_word_on_a_hint(model):
    model.replies = [giving("row['x'] / 60")]
    write(model, "row['x'] // 60", (70, 1), (130, 2), max_debug_rounds=1)

    assert on(100) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"need_debug": False},
        # the cast fits the examples, and crashes on a row of the data
        {"data": [{"x": "$1"}, {"x": "$ten"}]},
    ],
)
def test_a_draft_that_no_cast_proves_stays_as_written(model, options):
    result = write(model, "row['x'][1:]", ("$2", 2), ("$3", 3), **options)

    assert (result.verdict, notes(result)) == ("failed", [])
    assert re.findall(r"def (\w+)", result.operator_code) == ["__init__", "map"]


def test_a_users_own_code_gets_no_cast(model):
    solution = operator("map", 'return {"y": len(row["x"])}')
    workflow = opwright.OracleWorkflow(opwright.WorkflowConfig(solution=solution))

    result = opwright.write("length", examples=examples_of(("ab", "2")), workflow=workflow)

    assert (result.verdict, result.operator_code) == ("failed", solution)


def test_a_cached_operator_with_a_guessed_value_is_written_anew(model):
    write(model, "row['x'] // 60", (70, 1), (130, 2))
    [entry] = home().glob("cache/write/*.json")
    guessed = r"\"\"\"Added to match the examples: rounded.\"\"\"\nfrom opwright"
    entry.write_text(entry.read_text().replace("from opwright", guessed))

    assert write(model, "row['x'] // 60", (70, 1), (130, 2)).usage.calls == 1


def test_a_conversions_source_does_what_its_function_does():
    for conversion in all_conversions(["007"]):
        written = eval(f"lambda value: {conversion.source}", {"re": re, "math": math})
        for value in (" aB 007 ", "0012.50", "-3", 2.0, 7, 1.23456789):
            outcomes = []
            for run in (conversion.apply, written):
                try:
                    outcomes.append(repr(run(value)))
                except (TypeError, ValueError, AttributeError):
                    outcomes.append("raised")
            assert outcomes[0] == outcomes[1], (conversion.words, value)


@pytest.mark.parametrize(
    "code, value",
    [
        ('y = f"{row["a"]:>2}|{row["a"]}" + "z"', " 1|1z"),
        ("y = f'{row['a']}'", "1"),
        ('y = {"k": str(row["a"]})', {"k": "1"}),
        ('y = [f"{row["a"]}")', ["1"]),
    ],
)
def test_a_wrong_quote_or_bracket_is_put_right(code, value):
    names = {"row": {"a": 1}}
    exec(with_syntax_fixed(code), names)

    assert names["y"] == value


@pytest.mark.parametrize("code", ['y = f"{a}" + "{"', "y = (1,\n2", "y = [1) +", "def\0"])
def test_code_that_is_whole_or_beyond_fixing_stays(code):
    assert with_syntax_fixed(code) == code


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
