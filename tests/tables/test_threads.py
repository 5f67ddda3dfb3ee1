"""A query gets several threads only where they cannot change its result."""

import json
from contextlib import closing

import duckdb
import pytest

from opwright.operators.loading import build
from opwright.operators.sql.database import Database
from opwright.operators.sql.parallel import repeatable
from opwright.operators.sql.tables import Table
from opwright.operators.table_files import Files
from tests.tables.making import table_operator

pytestmark = pytest.mark.skipif(duckdb.__version__.startswith("1."), reason="it gets one thread")
TYPES = {"id": "BIGINT", "k": "VARCHAR", "f": "DOUBLE"}


def numbers(count):
    query = f"select range, (hash(range) % 1000)::varchar, range / 7 from range({count})"
    return Files([], count, 0, TYPES, query)


@pytest.mark.parametrize(
    ("sql", "may"),
    [
        ("select id + 1 from rows where f > 2", True),
        ("from rows order by k desc -- ties", True),
        ("select k, sum(id), count(distinct id) from rows group by k order by all", True),
        ("select a.rowid, b.f from rows a left join rows b using (k) order by a.rowid", True),
        ("from rows order by f, row_number() over ()", True),
        ("select k, count_if(id between 1 and 2), sum(1) from rows group by k order by k", True),
        ("select id = 1 or id = 2, bool_or(id > 1) from rows group by all order by 1", True),
        ("select k, count(*) from rows group by k", False),
        ("select k in ('1', '5', '9', '12', '77', '80', '99') from rows", False),
        ("from rows a join rows b using (k)", False),
        ("select k, sum(f) from rows group by k order by k", False),
        ("select f, count(*) from rows group by f order by 2", False),
        ("select k, first(id), list(id) from rows group by k order by k", False),
        ("select k collate nocase from rows order by 1", False),
        ("select distinct on (k) * from rows order by k", False),
        ("from (from rows order by k limit 5) order by id", False),
        ("select row_number() over (order by k) as n, id from rows order by n", False),
        ("select row_number() over () n, k from (select k from rows group by k) order by n", False),
        ("from rows using sample 5 (reservoir, 1) order by id", False),
        ("from rows order by random()", False),
        ("select [f] from rows order by k", False),
        ("(from rows order by k)", False),
        ("select nothing from rows order by k", False),
    ],
)
def test_which_queries_may_have_them(tmp_path, sql, may):
    with closing(Database([Table("rows", numbers(10**6))], tmp_path, 2)) as database:
        assert bool(repeatable(database, sql)) == may


def test_ties_come_in_the_same_order_at_any_size():
    operator = build(table_operator("select n from rows order by k"), "op.py", {}, None)

    assert list(operator({"k": 0, "n": n} for n in (2, 3, 1))) == [{"n": 1}, {"n": 2}, {"n": 3}]


@pytest.mark.parametrize("zero", ["0.0", "-0.0"])
def test_ties_come_in_the_same_order_on_any_number(zero):
    sql = f"select k, -rowid as n, f * '{zero}'::double as z from rows where id % 20 = 0 order by k"
    operator = build(table_operator(sql), "op.py", {}, None)
    one, four = (
        b"".join(operator.transform_lines(numbers(300_000), None, None, threads)).splitlines()
        for threads in (1, 4)
    )

    rows = [tuple(json.loads(line).values()) for line in four]
    assert one == four and rows == sorted(rows)
    assert {repr(row[2]) for row in rows} == {zero}
