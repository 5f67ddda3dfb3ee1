"""Side tables come through the readers, for every base."""

import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from tests.tables.making import (
    CUSTOMERS,
    LOOKUP,
    ORDERS,
    TOTALS,
    TOTALS_SQL,
    rows_in,
    save,
    table_operator,
)

NAMES = ["Bo", "Ada", "Bo"]


def names(file, **options):
    rows = opwright.apply(save("op.py", LOOKUP), ORDERS, files={"customers": file}, options=options)
    return [row["name"] for row in rows]


def test_any_format_gives_the_same_rows():
    save("customers.csv", CUSTOMERS)
    Path("saved.csv").write_bytes(CUSTOMERS.replace(",", ";").encode("utf-16"))
    opwright.apply("lower_text", "customers.csv", "c.parquet", options={"input_key": "id"})

    assert names("customers.csv") == names("saved.csv") == names("c.parquet") == NAMES


def test_a_sheet_is_chosen_with_an_option():
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    sheet = book.create_sheet("2024")
    for line in CUSTOMERS.splitlines():
        sheet.append(line.split(","))
    book.save("book.xlsx")

    with pytest.raises(opwright.InputError, match="Choose one with customers_sheet"):
        names("book.xlsx")
    assert names("book.xlsx", customers_sheet=2024) == NAMES


def test_a_failure_in_the_table_stops_the_run_and_blames_no_row(cli):
    save("op.py", LOOKUP.replace('row["name"] for', 'float(row["name"]) for'))
    save("customers.csv", "id,name\nc1,1\nc2,\n")
    data = save("orders.jsonl", ORDERS)
    done = cli(
        "apply", "op.py", "--data", data, "--file", "customers=customers.csv", "--out", "o.csv"
    )

    assert done.status == 1 and "does not load" in done.err
    assert not list(Path().glob("o.*"))


def test_a_total_in_a_side_table_is_left_out_and_named():
    save("rates.csv", "id,rate\na,2\nb,5\nc,4\nTotal,11\n")
    with pytest.warns(UserWarning, match="Total"):
        rows = opwright.apply("union_rows", [{"id": "z"}], files={"other": "rates.csv"})

    assert [row["id"] for row in rows] == ["z", "a", "b", "c"]
    assert "line 5" in rows.summary.left_out[0].lower()


def test_a_table_that_was_not_given_is_named():
    with pytest.raises(opwright.ApplyError, match="no side table 'customers'.*--file"):
        opwright.apply(save("op.py", LOOKUP), ORDERS)


def test_an_operator_with_tables_of_its_own_keeps_them_and_its_file():
    source = (
        "from opwright import MapOperator\nclass Own(MapOperator):\n    tables = {'a': 1}\n"
        "    def __init__(self, file=''):\n        self.text = open(file).read()\n"
        "    def map(self, row):\n        return {'a': self.tables['a'], 'text': self.text}\n"
    )
    files = {"file": save("broken.csv", 'a,a\n"')}

    assert opwright.apply(save("op.py", source), [{}], files=files) == [{"a": 1, "text": 'a,a\n"'}]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (LOOKUP, [order | {"name": name} for order, name in zip(ORDERS, NAMES, strict=True)]),
        (table_operator(TOTALS_SQL, "customers=''"), TOTALS),
    ],
    ids=["map", "table"],
)
def test_an_export_runs_without_the_file_or_opwright(cli, source, expected):
    save("op.py", source)
    file = f"customers={save('customers.csv', CUSTOMERS)}"
    done = cli("export", "op.py", "--to", "awel", "--file", file, "--out", "exported.py")
    Path("customers.csv").unlink()
    # the adapter's framework is not what is tested here
    body = (
        Path("exported.py").read_text().replace("from dbgpt", "# ").partition("\nclass Exported")[0]
    )
    script = f"{body}\nfor row in Runner({{}}).many({ORDERS!r}): print(json.dumps(row))"
    with Path("out.jsonl").open("w") as out:
        subprocess.run([sys.executable, "-I", save("run.py", script)], stdout=out, check=True)

    assert "holds a copy of the rows of customers" in done.out
    assert "opwright import" not in body and rows_in("out.jsonl") == expected


def test_a_join_keeps_the_values_of_a_field_that_both_tables_have():
    data = save("in.jsonl", [{"id": n, "code": "x", "qty": 1.5} for n in (1, 2, 3, 4)])
    theirs = [(7, 3), ("A7", 2.5), (True, 9007199254740993)]
    other = [{"id": n, "code": code, "qty": qty} for n, (code, qty) in enumerate(theirs, 1)]
    opwright.apply("join_tables", data, "out.jsonl", files={"other": save("other.jsonl", other)})

    found = [(row["other_code"], row["other_qty"]) for row in rows_in("out.jsonl")]
    assert repr(found) == repr([*theirs, (None, None)])


def test_a_renamed_field_of_another_row_keeps_its_value(queried):
    sql = "select a.*, b.x as next from rows a join rows b on a.id + 1 = b.id order by a.id"
    lines = ['{"id":1,"x":1.50}', '{"id":2,"x":2}', '{"id":3,"x":3.10}']

    assert queried(sql, lines) == ['{"id":1,"x":1.50,"next":2}', '{"id":2,"x":2,"next":3.10}']


def test_a_join_keeps_the_types_of_a_column_that_both_tables_have():
    theirs = {
        "at": pa.array([datetime(2020, 1, 1, 5)], pa.timestamp("ms")),
        "amount": pa.array([Decimal("1.50")], pa.decimal128(9, 2)),
        "blob": pa.array([b"\x01\x02"]),
        "share": pa.array([0.1], pa.float32()),
    }
    pq.write_table(pa.table({"id": [1], **theirs}), "other.parquet")
    pq.write_table(pa.table({"id": [1], **dict.fromkeys(theirs, ["ours"])}), "in.parquet")
    opwright.apply("join_tables", "in.parquet", "out.parquet", files={"other": "other.parquet"})

    renamed = pa.table({f"other_{name}": values for name, values in theirs.items()})
    assert pq.read_table("out.parquet").select(renamed.column_names) == renamed


@pytest.mark.parametrize(
    ("option", "advice"),
    [
        ("keep_unmatched=False", "Give true or false"),
        ("keep_unmatched=no", "Give true or false"),
        ("other_on=ID", "The nearest is 'id'"),
    ],
)
def test_a_slip_in_a_joins_option_is_named(cli, option, advice):
    data, other = save("in.jsonl", [{"id": "zz"}]), save("other.csv", "id,pad\nc1,x\n")
    files = ("--data", data, "--file", f"other={other}", "--out", "out.jsonl")
    done = cli("apply", "join_tables", *files, "--set", option)

    assert done.status and advice in done.err and not Path("out.jsonl").exists()
