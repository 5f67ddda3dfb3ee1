from pathlib import Path

import pytest

import opwright
from opwright.checking.expected import open_expected
from opwright.data.records import Record
from tests.helpers import jsonl
from tests.jobs.shop import method, step_file

NUMBERS = [{"id": f"r{n}", "n": n} for n in range(1, 9)]


def compared(name, text, rows, ordered=False):
    Path(name).write_text(text)
    records = [Record(*pair) for pair in enumerate(rows, 1)]
    return open_expected(name, ordered).compare(lambda: records)


@pytest.mark.parametrize(
    ("cell", "value", "is_met"),
    [
        ("6", 6, True),
        ("6", "6", True),
        ("6.0", 6, True),
        ("0.3", 0.1 + 0.2, True),
        ("", None, True),
        ("TRUE", True, True),
        ('"[1, 2]"', [1, 2], True),
        ("'=1+1", "=1+1", True),
        ("00420", 420, False),
        ("1.10", "1.1", False),
        ("0.3001", 0.3, False),
        ("12345678901234567", 12345678901234568, False),
        ("a", "A", False),
    ],
)
def test_csv_cells_are_compared_as_csv_can(cell, value, is_met):
    assert compared("e.csv", f"id,v\nx,{cell}\n", [{"v": value, "id": "x"}]).is_met == is_met


def test_json_keeps_its_types_apart():
    assert compared("e.jsonl", '{"v": 6}\n', [{"v": 6.0}]).is_met
    assert not compared("e.jsonl", '{"v": 6}\n', [{"v": "6"}]).is_met
    assert not compared("e.jsonl", '{"v": 1}\n', [{"v": True}]).is_met


def test_missing_extra_and_differing_rows_are_told_apart():
    text = "id,name,n\na,Ada,1\nb,Bo,2\nc,Cy,3\nc,Cy,3\n"
    rows = [("c", "Cy", 3), ("b", "Bo", 9), ("z", "Zed", 7), ("a", "Ada", 1)]
    found = compared("e.csv", text, [dict(zip(("id", "name", "n"), r, strict=True)) for r in rows])
    assert (found.matching, found.missing, found.extra, found.differing) == (2, 1, 1, 1)
    (differing,) = (m for m in found.mismatches if m.fields)
    assert (differing.expected_line, differing.fields, differing.got["n"]) == (3, ["n"], 9)


def test_order_and_fields():
    rows = [{"k": "b"}, {"k": "a"}]
    assert compared("e.csv", "k\na\nb\n", rows).is_met
    assert not compared("e.csv", "k\na\nb\n", rows, ordered=True).is_met
    found = compared("e.csv", "k,x\na,1\nb,2\n", [row | {"y": 1} for row in rows])
    assert (found.missing_fields, found.extra_fields, found.is_met) == (["x"], ["y"], False)


def test_a_row_of_totals_may_be_wanted_or_not():
    text, rows = "k,n\na,2\nb,5\nc,4\nTotal,11\n", [("a", 2), ("b", 5), ("c", 4)]
    rows = [{"k": k, "n": n} for k, n in rows]
    assert compared("e.csv", text, rows).is_met
    assert compared("e.csv", text, [*rows, {"k": "Total", "n": 11}]).is_met


def test_check_holds_an_operator_to_the_whole_file(cli):
    jsonl(Path("rows.jsonl"), NUMBERS)
    Path("e.csv").write_text("id,n,twice\n" + "".join(f"r{n},{n},{2 * n}\n" for n in range(1, 9)))
    flags = ("--data", "rows.jsonl", "--expect", "e.csv")
    right = step_file("right.py", "map", 'return {"twice": 2 * row["n"]}')
    assert cli("check", right, *flags, "--json").json["verdict"] == "verified"
    wrong = cli(
        "check", step_file("w.py", "map", 'return {"twice": min(2 * row["n"], 15)}'), *flags
    )
    assert wrong.status == 1 and '"twice" should be "16", not 15' in wrong.out


def test_a_file_equal_to_the_data_proves_nothing():
    always = step_file("always.py", "keep", "return True")
    assert opwright.check(always, NUMBERS, expect=NUMBERS).verdict == "inconclusive"


def test_the_model_never_sees_part_of_the_file_so_copying_fails(model):
    secret = {row["id"]: f"code-{row['n'] * 7919}" for row in NUMBERS}
    wanted = [row | {"code": secret[row["id"]]} for row in NUMBERS]

    def copy_all_that_was_shown(_):
        seen = "".join(model.prompt(n) for n in range(len(model.requests)))
        table = {key: code for key, code in secret.items() if code in seen}
        return method("map(self, row)", f'return {{"code": {table}.get(row["id"], row["id"])}}')

    model.fallback = copy_all_that_was_shown
    result = opwright.write("Add code", NUMBERS, expect=wanted, max_debug_rounds=5, cache=False)
    assert result.verdict == "failed" and "code-7919" in model.prompt(0)
    assert 0 < result.comparison.matching <= len(NUMBERS) // 2

    model.replies = [method("map(self, row)", """return {"code": f"code-{row['n'] * 7919}"}""")]
    result = opwright.write("Add code", NUMBERS, expect=wanted, cache=False)
    assert result.verdict == "verified" and result.usage.calls == 1
