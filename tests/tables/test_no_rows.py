"""A table with no rows can still be joined, and an output with none still has columns."""

from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from tests.tables.making import rows_in, save, table_operator

ROWS = [{"id": 1, "v": 1.5}, {"id": 2, "v": 1}]
NOTHING = """\
from opwright import FilterOperator


class Nothing(FilterOperator):
    def keep(self, row):
        return False
"""


def table(name, columns, rows=()):
    if name.endswith(".parquet"):
        values = {column: [row[at] for row in rows] for at, column in enumerate(columns)}
        pq.write_table(pa.table(values, pa.schema(dict.fromkeys(columns, pa.string()))), name)
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in (columns, *rows):
            book.active.append(row)
        book.save(name)
    else:
        save(name, "".join(",".join(row) + "\n" for row in (columns, *rows)))
    return name


def columns_in(name):
    if name.endswith(".parquet"):
        return pq.read_schema(name).names
    if name.endswith(".xlsx"):
        return list(*openpyxl.load_workbook(name).active.values)
    return Path(name).read_text().strip().split(",")


@pytest.mark.parametrize("name", ["other.csv", "other.parquet", "other.xlsx"])
def test_a_side_table_has_the_columns_of_its_header(name):
    other, expected = table(name, ["id", "w"]), [row | {"w": None} for row in ROWS]

    assert opwright.apply("join_tables", ROWS, files={"other": other}) == expected
    assert list(opwright.load("join_tables", other=other)(ROWS)) == expected
    with pytest.raises(opwright.ApplyError, match="no field 'ids'. The nearest is 'id'"):
        opwright.apply("join_tables", ROWS, files={"other": other}, options={"other_on": "ids"})


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select r.* from rows r anti join s on s.key = r.id order by r.id", ROWS),
        ("select id from rows where id::text not in (select k from s) limit 1", [{"id": 1}]),
        ("select id, w from rows left join s using (id) where id = 2", [{"id": 2, "w": None}]),
        ("select r.id as w, S.W as x from rows r join s on r.id = s.id order by w", []),
        ("select count(w) as n, n + 1 as more from s", [{"n": 0, "more": 1}]),
    ],
)
def test_without_a_header_it_has_those_that_the_query_names(sql, expected):
    save("op.py", table_operator(sql, "s=''"))

    assert opwright.apply("op.py", ROWS, files={"s": save("s.jsonl", "")}) == expected


def test_the_library_joins_with_such_a_table():
    assert opwright.apply("join_tables", ROWS, files={"other": save("s.jsonl", "")}) == ROWS


def test_a_side_tables_rows_come_out_though_the_data_has_none():
    sql = "select s.name, count(r.id) as n from s left join rows r on r.name = s.name group by all"
    save("op.py", table_operator(sql, "s=''"))
    files = {"s": save("s.jsonl", [{"name": "Ada"}])}
    opwright.apply("op.py", save("in.jsonl", ""), "out.jsonl", files=files)

    assert rows_in("out.jsonl") == [{"name": "Ada", "n": 0}]


@pytest.mark.parametrize("data", ["in.csv", "in.parquet", "in.xlsx"])
@pytest.mark.parametrize("out", ["out.csv", "out.parquet", "out.xlsx"])
def test_an_output_has_the_inputs_columns(data, out):
    opwright.apply(save("op.py", NOTHING), table(data, ["id", "v"], [["a", "b"]]), out)

    assert columns_in(out) == ["id", "v"]


@pytest.mark.parametrize("dropped", [None, "dropped.jsonl"])
@pytest.mark.parametrize("out", ["out.csv", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select v, count(*) as n from rows where id > 9 group by v", ["v", "n"]),
        ("select rowid, 1 as one from rows where id > 9", ["id", "v", "one"]),
    ],
)
def test_a_querys_output_has_the_querys(out, sql, expected, dropped):
    operator = save("op.py", table_operator(sql))
    opwright.apply(operator, save("in.jsonl", ROWS), out, dropped=dropped)

    assert columns_in(out) == expected


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_so_has_a_jobs_output_whether_its_step_ran_or_was_kept(ending):
    save("op.py", table_operator("select v, count(*) as n from rows where id = 'z' group by v"))
    job = save("job.yaml", "version: 1\nsteps:\n  - use: op.py\n")
    data = table("in.csv", ["id", "v"], [["a", "b"]])

    for out, is_kept in ((f"first.{ending}", False), (f"again.{ending}", True)):
        (step,) = opwright.apply(job, data, out).operators
        assert (columns_in(out), bool(step.kept)) == (["v", "n"], is_kept)


def test_a_query_in_the_middle_does_not_name_the_outputs_columns():
    chain = [save("op.py", table_operator("select id as x from rows")), save("no.py", NOTHING)]
    opwright.apply(chain, save("in.jsonl", ROWS), "out.csv")

    assert Path("out.csv").read_text() == ""


def test_a_csv_column_that_no_row_got_a_value_from_is_still_text():
    files = {"other": table("other.csv", ["id", "w"], [["7", "x"]])}
    opwright.apply("join_tables", save("in.jsonl", ROWS), "out.parquet", files=files)

    assert pq.read_schema("out.parquet").field("w").type == pa.string()


def test_a_csv_column_takes_no_type_from_its_namesake_in_a_side_table():
    days = pa.array(["2024-01-02"]).cast(pa.date32())
    pq.write_table(pa.table({"id": ["1"], "day": days}), "other.parquet")
    data = table("in.csv", ["id", "day"], [["1", "2024-01-01"]])
    opwright.apply("join_tables", data, "out.parquet", files={"other": "other.parquet"})

    assert pq.read_schema("out.parquet").types == [pa.string(), pa.string(), pa.date32()]
