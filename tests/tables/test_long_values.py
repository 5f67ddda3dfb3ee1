"""Queries over rows that hold whole documents."""

import json
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from opwright.operators.contract import QueryMemoryError
from opwright.operators.side_tables import SideTables
from tests.tables.making import rows_in, save, table_operator

pytestmark = pytest.mark.skipif(duckdb.__version__.startswith("1."), reason="needs DuckDB 2")

WORDS = " é\n" * 40
ROWS = [
    {"id": 2, "text": "b" + WORDS, "url": "u1" + "/" * 70, "vector": [0.5] * 40},
    {"id": 1, "text": None, "url": "u2" + "/" * 70, "vector": []},
    {"id": 3, "text": "a" + WORDS, "url": "u1" + "/" * 70, "vector": [1.5] * 40},
    {"id": 4, "text": "a" + WORDS, "url": '{"ticket 0":0}', "vector": None},
]
ODD_ROWS = [*ROWS, {"id": 5, "url": "u2" + "/" * 70}, {"text": {"a": [WORDS]}, "id": 6}]
OTHER = [{"id": 3, "url": "u1" + "/" * 70, "text": "other" + WORDS}]
QUERIES = [
    "select * from rows order by id desc",
    "select text as body, id from rows order by id limit 3",
    "select rowid, rank() over (order by id desc) as rank from rows order by rowid",
    "from rows qualify row_number() over (partition by url order by id) = 1 order by rowid",
    "select r.*, o.text as theirs from rows r left join other o using (url) order by r.id",
    "select a.id, b.text from rows a join rows b on a.id + 1 = b.id order by a.id",
    "with few as (from rows where id > 1) select id, text from few order by id",
    # these look at the text, and so have only the other long fields left out
    "select *, length(text) as size from rows order by id",
    "select * from rows order by text, id",
    "select max(body) as text from rows r(number, body)",
    "select distinct text from rows order by all",
    "select typeof(text) as kind from rows",
    "select id, text[1] as first from rows order by id",
]


def result(sql, rows, out_of_memory):
    class Query(opwright.TableOperator):
        tables = SideTables({"other": lambda: [json.dumps(OTHER[0]).encode() + b"\n"]})

        def query(self):
            return sql

        def _result(self, *arguments):
            if out_of_memory:
                raise duckdb.OutOfMemoryException("at the first try")
            return super()._result(*arguments)

    return list(Query().transform(rows))


@pytest.mark.parametrize("rows", [ROWS, ODD_ROWS], ids=["regular", "odd"])
@pytest.mark.parametrize("sql", QUERIES)
def test_a_query_gives_the_same_rows_with_its_long_values_left_out(sql, rows):
    assert result(sql, rows, out_of_memory=True) == result(sql, rows, out_of_memory=False)


def test_a_query_that_compares_whole_rows_is_told_that_it_needs_more_memory():
    with pytest.raises(QueryMemoryError, match="Raise --memory"):
        result("from rows intersect from rows", ROWS, out_of_memory=True)


def documents(name):
    rows = [{"id": n * 37 % 3000, "text": f"{n * 37 % 3000} " + "x" * 30_000} for n in range(3000)]
    if name.endswith(".jsonl"):
        return save(name, rows)
    pq.write_table(pa.Table.from_pylist(rows), name)
    return name


@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet"])
def test_documents_that_outgrow_memory_are_sorted(name):
    operator = save("op.py", table_operator("from rows order by id"))
    summary = opwright.apply(operator, documents(name), "out.parquet", memory="320MB")

    found = pq.read_table("out.parquet").to_pylist()
    assert found == [{"id": n, "text": f"{n} " + "x" * 30_000} for n in range(3000)]
    assert (summary.rows_in, summary.rows_out) == (3000, 3000)


def test_documents_in_a_side_table_are_joined():
    data, other = save("ids.jsonl", [{"id": 7}, {"id": -1}]), Path(documents("other.parquet"))
    opwright.apply("join_tables", data, "out.jsonl", files={"other": other}, memory="320MB")

    assert rows_in("out.jsonl") == [
        {"id": 7, "text": "7 " + "x" * 30_000},
        {"id": -1, "text": None},
    ]
