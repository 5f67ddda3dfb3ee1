"""A value that a query only passes on is its own row's, and one that it computes is SQL's."""

import json
from random import Random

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


@pytest.mark.parametrize(
    "sql",
    [
        "select k, min(p) as low, max(p) as high, max(id) as id from rows group by k",
        "select id, p, lag(p) over (order by id) as before from rows",
        "select arg_max(k, p) as k, (select min(p) from rows) as p from rows",
        "select case when id > 9 then p end as p, nullif(k, '1') as k from rows",
        "select k, p, count(*) as n from rows group by rollup (k, p) order by all",
        "select k, p from rows t(p, id, k)",
        "select k, p from (select k, p, id::double as q from rows) unpivot (p for n in (p, q))",
        "select distinct on (k) k, p from rows order by k, p desc",
    ],
)
def test_tracing_never_changes_what_sql_gave(sql):
    random = Random(1)
    rows = [
        {"id": id, "k": random.choice([1, "1", 2, "a"]), "p": random.choice([1, 1.0, 2.5, 3, None])}
        for id in range(40)
    ]

    plain = [row | {"k": str(row["k"]), "p": row["p"] and float(row["p"])} for row in rows]
    traced, expected = (json.loads(result(sql, given)) for given in (rows, plain))
    for row, theirs in zip(traced, expected, strict=True):
        assert row.keys() == theirs.keys()
        assert all(theirs[name] in (value, str(value)) for name, value in row.items())


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select *, lag(p) over (order by id) as q from rows", {"id": 2, "k": 7, "p": 2, "q": 1.5}),
        ("select * from rows t(a, b, c)", {"a": 2, "b": 7, "c": 2}),
        ("with t(a, b) as (select k, p from rows) from t", {"a": 7, "b": 2}),
        ("select l.* from rows r, lateral (select r.k as a, p as b) l", {"a": 7, "b": 2}),
        ("select #2, * like 'p%' from rows", {"k": 7, "p": 2}),
        ("select columns('k|p') from rows", {"k": 7, "p": 2}),
        ("select a.k, b.k from rows a join rows b using (id) order by id", {"k": 7, "k_1": 7}),
        ("select k from (select 'x' as k) full join rows using (k) order by id", {"k": 7}),
        ("select 'no' as a, 0.5 as b union all select k, p from rows", {"a": 7, "b": 2}),
        ("select id, p from rows union all select id, p * 0 from rows limit 2", {"id": 2, "p": 2}),
        ("select if(id = 1, 'none', k) as k from rows", {"k": 7}),
        ("select k, p from rows group by rollup (k, p) order by p, k desc", {"k": 7, "p": None}),
    ],
)
def test_a_value_keeps_its_type_on_any_way(sql, expected):
    rows = [{"id": 1, "k": "x", "p": 1.5}, {"id": 2, "k": 7, "p": 2}]

    assert json.dumps(expected) in result(sql, rows)


def test_a_query_may_be_too_deep_to_trace():
    row = {f"m{at}": 1 for at in range(400)}
    sql = f"select m1, {' + '.join(row)} as total from rows where m0 > 1"

    assert result(sql, [row, row | {"m0": 1.5}]) == '[{"m1": 1, "total": 400.5}]'


def test_long_integers_beside_a_float_stay_apart():
    rows = [{"k": 2**53 + 1}, {"k": 2**53}, {"k": 0.5}]

    assert list(opwright.load("aggregate_rows", by="k")(rows)) == [r | {"count": 1} for r in rows]


def test_a_large_float_that_is_written_whole_is_still_a_number():
    rows = [{"k": 123456789012345680000}, {"k": 9}, {"k": 0.5}]

    assert result("from rows order by k", rows) == json.dumps(rows[::-1])


def test_a_list_of_floats_must_be_finite():
    with pytest.raises(TypeError, match="The field 'v' holds inf, which is not JSON"):
        result("select [1 / n] as v from rows", [{"n": 0}])
