"""A table operator: what its query sees, and what comes out."""

import json
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright
from opwright.operators.loading import build
from tests.tables.making import CUSTOMERS, ORDERS, TOTALS, TOTALS_SQL, save, table_operator

ODD = [
    '{"id":1,"Id":"a","":0,"rowid":"r","n":1.50,"v":7,"at":"2024-01-02T10:00:00+02:00"}',
    '{"id":2,"Id":"b","":1,"rowid":"s","n":2,"v":"7","big":123456789012345678901234567890123456789012}',  # noqa: E501
    '{"id":3,"Id":null,"":2,"rowid":"t","n":1234567890.123456789012,"m":{"k":[1.10,null]},"a/~":[]}',
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=4,
)
ROWS = st.lists(st.dictionaries(st.sampled_from(["a", "A", "b c", "'\"", ""]), VALUES, min_size=1))


def test_it_joins_and_groups(queried):
    save("customers.csv", CUSTOMERS)
    lines = queried(
        TOTALS_SQL, ORDERS, "--file", "customers=customers.csv", arguments="customers=''"
    )

    assert lines == ['{"name":"Ada","total":2}', '{"name":"Bo","total":6}']


@pytest.mark.parametrize("columns", ["*", "rowid"])
def test_rows_that_it_only_sorts_leave_as_they_came(queried, columns):
    assert queried(f"select {columns} from rows order by id desc", ODD) == ODD[::-1]


def test_untouched_fields_stay_exact_beside_changed_and_new_ones(queried):
    lines = queried("select id * 10 as id, n, v, n > 2 as large from rows order by rowid", ODD)

    assert lines == [
        '{"id":10,"n":1.50,"v":7,"large":false}',
        '{"id":20,"n":2,"v":"7","large":false}',
        '{"id":30,"n":1234567890.123456789012,"v":null,"large":true}',
    ]


@settings(max_examples=25)
@given(ROWS)
def test_any_rows_survive_select_star(rows):
    operator = build(table_operator("select * from rows order by rowid"), "op.py", {}, None)

    def exactly(some):
        return [json.dumps(row, sort_keys=True) for row in some]

    assert exactly(operator(rows)) == exactly(rows)


def test_computed_values_are_plain_json(queried):
    sql = (
        "select timestamp '2024-01-02 10:00:00' as t, date '2024-01-02' as d, 0.1::float as f, "
        "sum(n) as s, list(n order by n) as l, min(m->>'k') as k from rows"
    )
    (line,) = queried(sql, [{"n": 2, "m": {"k": "a"}}, {"n": 1, "m": None}])

    assert line == '{"t":"2024-01-02T10:00:00","d":"2024-01-02","f":0.1,"s":3,"l":[1,2],"k":"a"}'


def test_options_are_values_and_never_sql(queried):
    rows, name = [{"name": "x' or '1'='1"}, {"name": "y"}], "x' or '1'='1"
    sql = "select * from rows where name = $name and '$name' = '$' || 'name' -- it's $name"

    assert queried(sql, rows, "--set", f"name={name}", arguments="name=''") == [
        json.dumps(rows[0], separators=(",", ":"))
    ]


def test_a_pivot_takes_its_columns_from_the_data(queried):
    rows = [{"id": 1, "k": "a", "n": 2}, {"id": 1, "k": "b", "n": 3}]

    assert queried("pivot rows on k using sum(n) order by id;", rows) == ['{"id":1,"a":2,"b":3}']


def test_a_pivot_is_written_to_a_csv_file():
    operator = save("op.py", table_operator("pivot rows on k using sum(n)"))
    summary = opwright.apply(operator, [{"k": "a", "n": 2}, {"k": "b", "n": 3}], "out.csv")

    assert (Path("out.csv").read_bytes(), summary.rows_out) == (b"a,b\r\n2,3\r\n", 1)


def test_the_order_is_the_same_every_time(queried):
    rows = [{"k": number * 7919 % 5000} for number in range(20_000)]
    sql = "select k, count(*) as n from rows group by k"

    assert queried(sql, rows) == queried(sql, rows, "--workers", "1")


def test_no_rows_give_no_rows(queried):
    assert queried("select k, count(*) from rows group by k", []) == []


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("select amont from rows", "rows(amount BIGINT)"),
        ("select * from customers", "customers does not exist"),
        ("select amount / 0 as share from rows", "zero|nullif"),
        ("select 'inf'::double as share from rows", "not JSON"),
        ("select 1; drop table rows", "syntax error"),
        ("select 5 as rowid", "which no row has"),
    ],
)
def test_a_bad_query_names_its_cause(queried, sql, said):
    error = queried(sql, [{"amount": 1}], status=1)

    assert any(words in error for words in said.split("|")), error


def test_a_query_reads_no_file_even_when_it_is_loaded():
    secret = Path(save("secret.csv", "key\nhunter2\n")).absolute()
    save("op.py", table_operator(f"select * from read_csv('{secret}')"))

    with pytest.raises(TypeError, match="Permission|disabled"):
        list(opwright.load("op.py")([{"a": 1}]))


def test_it_loads_and_chains():
    save("op.py", table_operator(TOTALS_SQL, "customers=''"))
    totals = opwright.load("op.py", customers=save("customers.csv", CUSTOMERS))
    chain = totals >> opwright.load("top_rows", input_key="total", count=1)

    assert list(totals(ORDERS)) == TOTALS
    assert list(chain(ORDERS)) == TOTALS[1:]


@pytest.mark.skipif(duckdb.__version__.startswith("1."), reason="it has no type for bare nulls")
def test_a_field_that_is_always_null_serves_as_a_number_or_as_text():
    sql = "select sum(a) as n, max(lower(a)) as t, count(*) filter (a > 1) as large from rows"
    operator = build(table_operator(sql), "op.py", {}, None)

    assert list(operator([{"a": None}])) == [{"n": None, "t": None, "large": 0}]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.from_regex(r" ?([-+]?([0-9]{1,5}(\.[0-9]{0,9})?|\.[0-9]{1,3})|NA|) ?", fullmatch=True)
    )
)
def test_the_sum_of_numbers_in_text_is_exact(texts):
    total = opwright.load("aggregate_rows", by=[], sum_of="n", max_of="n")
    numbers = [Decimal(text) for text in ["0", *texts] if text.strip() not in ("", "NA")]

    (row,) = total({"n": text} for text in ["0", *texts])

    assert (row["n_sum"], row["n_max"]) == (float(sum(numbers)), float(max(numbers)))


def test_a_number_may_be_missing_in_the_usual_ways_but_not_unreadable():
    total = opwright.load("aggregate_rows", by=[], sum_of="n")

    assert list(total({"n": n} for n in ["0.1", " NA", "-", "0.2"])) == [{"count": 4, "n_sum": 0.3}]
    assert list(total({"n": n} for n in ["1e3", "nan"])) == [{"count": 2, "n_sum": 1000}]
    with pytest.raises(TypeError, match="In n, 'high' is not a number. Run parse_number"):
        list(total([{"n": "1"}, {"n": "high"}]))
