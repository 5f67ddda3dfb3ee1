"""A request's field names and thresholds become options, and nothing else changes."""

import pytest

from opwright.code import syntax
from opwright.code.inputs import inputs_of
from opwright.code.options import inlined, with_options
from opwright.export.columns import columns_of
from opwright.export.reading import shape_of
from opwright.operators.loading import build
from tests.helpers import ROOT, operator, read_jsonl

TASKS = {task["id"]: task for task in read_jsonl(ROOT / "benchmarks" / "tasks.jsonl")}


def options(code):
    return syntax.defaults(syntax.operator_in(code))


def run(code, rows, **given):
    return list(build(code, "op.py", given, None)(rows))


@pytest.mark.parametrize("name", TASKS)
def test_with_its_defaults_an_operator_does_what_it_did(name):
    task = TASKS[name]
    lifted = with_options(task["solution"], task["task"], [])

    assert run(lifted, task["samples"]) == run(task["solution"], task["samples"])
    assert inlined(lifted, task["task"], []).code == task["solution"]


@pytest.mark.parametrize("name", TASKS)
def test_it_needs_the_same_fields_and_exports_the_same_columns(name):
    def declared(code):
        needs = [[(f.name, f.kinds) for f in need] for need in inputs_of(code).needs({})]
        columns = columns_of(code, shape_of(code, {}))
        return needs, [(c.parameter, c.default, c.option) for c in columns.known], columns.complete

    task = TASKS[name]

    assert declared(with_options(task["solution"], task["task"], [])) == declared(task["solution"])


@pytest.mark.parametrize(
    "asked, method, body, expected",
    [
        ("total of 1,000 up", "keep", 'v = float(row["total"])\nreturn v >= 1000', {"total_field": "total", "total_threshold": 1000}),
        ("from -5 to 40.5", "keep", 'return -5 <= row["t"] <= 40.5', {"lower_t_threshold": -5, "upper_t_threshold": 40.5}),
        ("since 2024-06-30", "keep", 'return row["day"] >= "2024-06-30"', {"day_threshold": "2024-06-30"}),
        ("the top 3", "transform", "return list(rows)[:3]", {"limit": 3}),
        ("over 7", "keep", 'least = 7\nreturn row["n"] > least', {"least": 7}),
        ("over 0", "keep", 'return row.get("n", 0) > 0 and row["m"][0]', {"n_threshold": 0}),
        ("greet the first name", "map", "return {'g': f\"Hi {row['First Name']}\"}", {"first_name_field": "First Name"}),
        ("统计正文的字数", "map", 'return {"字数": len(row["正文"])}', {"字数_field": "字数", "正文_field": "正文"}),
        # a field called input must not take on the meaning of input_key
        ("copy input", "map", 'return {"o": row["input"]}', {"input_field": "input"}),
        # each of these plays a second part, or has a literal that follows from it
        ("over 100", "keep", 'return row["n"] > 100 and row["m"] / 100', {}),
        ("over 18", "keep", 'return row["n"] > 18 and row["m"] > 18', {}),
        ("under 18", "map", 'return {"b": "under 18" if row["n"] < 18 else ""}', {}),
        ("cut at 200", "map", 't = row["t"]\nreturn {"u": t[:197] if len(t) > 200 else t}', {}),
        ("use id", "map", 'return {"k": row["id"] + row["user"]["id"]}', {}),
        ("double n", "map", 'return dict(row, n=row["n"] * 2)', {}),
        ("agree is 4", "map", 'return {"s": {"agree": 4}.get(row["a"])}', {}),
        ("show name", "map", "return {'g': f\"{row['name']=}\"}", {}),
    ],
)  # fmt: skip
def test_what_is_lifted(asked, method, body, expected):
    assert options(with_options(operator(method, body), asked, [])) == expected


def test_a_field_is_renamed_wherever_it_is_named():
    body = """
        others = {key: value for key, value in row.items() if key != "tags"}
        for tag in row["tags"]:
            yield {**others, "tag": tag}
    """
    code = with_options(operator("expand", body), "one row for each tag in tags", [])

    assert run(code, [{"id": 1, "l": ["a"]}], tags_field="l", tag_field="t") == [
        {"id": 1, "t": "a"}
    ]


def test_a_value_that_a_function_outside_the_class_shares_stays():
    code = operator(
        "keep", 'return big(row) or row["m"] > 5', "def big(row):\n    return row['m'] > 5"
    )

    assert with_options(code, "m over 5", []) == code


def test_an_option_that_was_edited_by_hand_is_not_undone():
    code = with_options(operator("keep", 'return row["n"] > 5'), "over 5", []).replace("=5", "=6")

    assert inlined(code, "over 5", []).code == code


def test_a_repair_adds_no_options_to_code_that_was_written_without():
    earlier, code = (operator("keep", f'return row["n"] {sign} 5') for sign in "<>")

    assert with_options(code, "over 5", [], earlier) == code
