"""A value that a query only passes on is its own row's, and one that it computes is SQL's."""

import json

import pytest

import opwright
from opwright.operators.loading import build
from tests.tables.making import table_operator

ALIKE = [{"id": 1, "k": 7, "p": 1}, {"id": 2, "k": "7", "p": 1.0}, {"id": 3, "k": 7, "p": 2.5}]
RANKED = "select *, row_number() over (order by id = 2 desc) as n from rows"


def result(sql, rows):
    """As text, in which 1 is not 1.0."""
    return json.dumps(list(build(table_operator(sql), "op.py", {}, None)(rows)))


@pytest.mark.parametrize(
    "sql",
    [
        "select k, p from rows where id = 2",
        "select * exclude (id) from rows order by id = 2 desc limit 1",
        f"select k, p from ({RANKED}) where n = 1",
        f"with a as ({RANKED}), b as (select k as z, p, n from a) select z k, p from b where n = 1",
        "select distinct k, p from rows where id = 2",
        "select k, any_value(p) as p from rows where id = 2 group by k",
        "select k, p from rows where id = 2 group by all",
        "select b.k, b.p from rows a join rows b on b.id = a.id + 1 where a.id = 1",
        "select r.k, r.p from rows r join (select k::varchar as k from rows limit 1) using (k)"
        " where id = 2",
    ],
)
def test_of_values_that_sql_takes_for_equal_it_gives_the_chosen_rows(sql):
    assert result(sql, ALIKE) == '[{"k": "7", "p": 1.0}]'


def test_they_follow_their_rows_through_a_sort():
    rows = json.loads(result("select rowid, k as z from rows order by id % 2, id", ALIKE))

    assert [(row["k"], row["z"]) for row in rows] == [("7", "7"), (7, 7), (7, 7)]


@pytest.mark.parametrize(
    "sql",
    [
        "select cast(k as varchar) as k, p::double as p from rows",
        "select * exclude (id) replace (trim(k) as k, round(p, 2) as p) from rows",
        "with a as (select k || '' as k, p + 0 as p from rows) select k, p from a",
    ],
)
def test_a_cast_or_a_function_makes_a_new_value(sql):
    assert result(f"{sql} limit 1", ALIKE) == '[{"k": "7", "p": 1.0}]'


@pytest.mark.parametrize(
    "sql",
    [
        "select coalesce(k, '7') as z from rows",
        "select if(id > 0, k, null) as z from rows",
        "select case when id > 0 then k end as z from rows",
        "select z from (select * rename (k as z) from rows)",
        "select (select k from rows where id = 1) as z",
        "select * from (select k as z from rows union all select k from rows)",
    ],
)
def test_picking_a_value_does_not(sql):
    assert result(f"{sql} limit 1", ALIKE) == '[{"z": 7}]'


def test_long_integers_beside_a_float_stay_apart():
    rows = [{"k": 2**53 + 1}, {"k": 2**53}, {"k": 0.5}]

    assert list(opwright.load("aggregate_rows", by="k")(rows)) == [r | {"count": 1} for r in rows]


def test_a_large_float_that_is_written_whole_is_still_a_number():
    rows = [{"k": 123456789012345680000}, {"k": 9}, {"k": 0.5}]

    assert result("from rows order by k", rows) == json.dumps(rows[::-1])


def test_a_list_of_floats_must_be_finite():
    with pytest.raises(TypeError, match="The field 'v' holds inf, which is not JSON"):
        result("select [1 / n] as v from rows", [{"n": 0}])
