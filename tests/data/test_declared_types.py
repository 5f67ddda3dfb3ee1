import json
from pathlib import Path

import openpyxl
import pytest

import opwright
from opwright import InputError
from opwright.data.readers import DataFile, read_rows
from opwright.runner.checkpoint import identify

TABLE = "text,zip,qty,price,ok\nA,00420,3.0,2,Yes\nB,1,,1.5e1, \nC,2,7,NA,0\n"


def test_declared_columns_get_their_types_and_a_misfit_costs_one_row(cli):
    Path("in.csv").write_text(TABLE)
    flags = ("--type", "qty=int", "--type", "price=float", "--type", "ok=bool")
    cli("apply", "lower_text", "--data", "in.csv", "--out", "o.jsonl", *flags)
    reject = json.loads(Path("o.rejects.jsonl").read_text())

    assert Path("o.jsonl").read_text().splitlines() == [
        '{"text":"a","zip":"00420","qty":3,"price":2.0,"ok":true}',
        '{"text":"b","zip":"1","qty":null,"price":15.0,"ok":null}',
    ]
    assert (reject["line"], reject["content"]) == (4, "C,2,7,NA,0")
    assert 'has "NA" in "price", which is not a number' in reject["reason"]


def test_python_takes_types_or_their_names():
    Path("in.csv").write_text(TABLE)
    rows = opwright.apply("lower_text", "in.csv", types={"qty": int, "ok": "bool", "zip": str})

    assert [(row["qty"], row["ok"]) for row in rows] == [(3, True), (None, None), (7, False)]
    with pytest.raises(InputError, match='line 4, has "NA"'):
        opwright.check("lower_text", "in.csv", types={"price": float})


@pytest.mark.parametrize(
    "kind, cell", [("int", "1.5"), ("int", "1_000"), ("float", "1,5"), ("float", "1e999")]
)
def test_nothing_is_rounded_or_guessed(kind, cell):
    Path("in.csv").write_text(f'a,b\nx,"{cell}"\n')

    with pytest.raises(InputError, match="line 2, has .* which is not"):
        list(read_rows(DataFile("in.csv", types={"b": kind})))


def test_a_sheet_takes_them_too():
    book = openpyxl.Workbook()
    book.active.append(["id", "qty", "ok"])
    book.active.append([420, "7", 1])
    book.save("in.xlsx")
    file = DataFile("in.xlsx", types={"id": "text", "qty": "int", "ok": "bool"})

    assert json.dumps(next(read_rows(file)).row) == '{"id": "420", "qty": 7, "ok": true}'


@pytest.mark.parametrize(
    "name, types, message",
    [
        ("in.csv", {"Qty": "int"}, 'no column "Qty". Give --type one of .*"qty"'),
        ("in.csv", {"qty": "integer"}, "Give one of int, float, bool, text"),
        ("in.csv", "qty=int", "must be a dict"),
        ("in.jsonl", {"qty": "int"}, "has types of its own"),
    ],
)
def test_a_wrong_declaration_is_refused(name, types, message):
    Path("in.csv").write_text(TABLE)
    Path("in.jsonl").write_text('{"text": "a", "qty": "1"}\n')

    with pytest.raises(InputError, match=message):
        opwright.apply("lower_text", name, types=types)


def test_a_run_that_reads_otherwise_is_another_run():
    Path("in.csv").write_text(TABLE)
    ways = [{}, {"all_rows": True}, {"backslashes": True}]
    ways += [{"types": {"qty": "int"}}, {"types": {"qty": "float"}}]

    assert len({identify([], [DataFile("in.csv", **way)], None, False).input for way in ways}) == 5
