"""DuckDB reads and writes Parquet itself, and the result is what it would be by way of JSON."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from opwright.runner import local
from opwright.runner.handover import Handover
from tests.tables.making import rows_in, save, table_operator

MOMENTS = [datetime(2024, 1, 2, 10), datetime(1969, 3, 4, 5, 6, 7, 120000), None]
COLUMNS = {
    "id": pa.array([2, 3, 1], pa.int32()),
    "small": pa.array([255, 0, None], pa.uint8()),
    "text": pa.array(["a\n\"'", "", "你"], pa.large_string()),
    "rowid": [True, False, None],
    "single": pa.array([0.1, None, 1e-7], pa.float32()),
    "double": [1.0, -0.0, 1e22],
    "day": [date(2024, 2, 29), date(33, 1, 1), None],
    "price": pa.array([Decimal("0.50"), Decimal("-12.00"), None], pa.decimal128(9, 2)),
    "ms": pa.array(MOMENTS, pa.timestamp("ms")),
    "us": pa.array(MOMENTS, pa.timestamp("us")),
    "ns": pa.array([10**18, 10**18 + 1000, 10**18 + 1], pa.timestamp("ns")),
    "utc": pa.array(MOMENTS, pa.timestamp("us", "UTC")),
    "tags": pa.array([[1, None], [], None], pa.list_(pa.int16())),
}


@pytest.fixture
def both_ways(monkeypatch):
    """Checks that the two give the same, and says whether DuckDB read and wrote the files."""

    def run(sql, out, table=None, data="in.parquet", **files):
        table = table or pa.table(COLUMNS, metadata={"huggingface": '{"info": "é"}'})
        pq.write_table(table, data)
        save("op.py", table_operator(sql, ", ".join(f"{name}=''" for name in files)))
        real, seen = local.handover_for, []
        with monkeypatch.context() as patch:
            patch.setattr(local, "handover_for", lambda *a: seen.append(real(*a)) or seen[0])
            direct = opwright.apply("op.py", data, f"direct.{out}", files=files)
            patch.setattr(local, "handover_for", lambda *_: Handover())
            by_json = opwright.apply("op.py", data, f"by_json.{out}", files=files)
        assert direct.operators == by_json.operators
        if out == "parquet":
            ours, theirs = pq.read_table("direct.parquet"), pq.read_table("by_json.parquet")
            assert ours.schema == theirs.schema
            assert (ours.schema.metadata or {}) == (theirs.schema.metadata or {})
            assert ours.equals(theirs)
        else:
            assert repr(rows_in("direct.jsonl")) == repr(rows_in("by_json.jsonl"))
        return seen[0].read_files, seen[0].gave_file

    return run


def test_a_query_sees_the_same_values_and_types(both_ways):
    sql = "select *, typeof(columns(*)) as 'type of \\0' from rows order by id"

    assert both_ways(sql, "jsonl") == (True, True)
    assert [row["id"] for row in rows_in("direct.jsonl")] == [1, 2, 3]


def test_every_column_keeps_its_type(both_ways):
    assert both_ways("select * from rows order by id", "parquet") == (True, True)
    assert pq.read_table("direct.parquet").equals(pq.read_table("in.parquet").sort_by("id"))


def test_rowids_stand_for_whole_rows_beside_a_table_that_must_be_traced(both_ways):
    other = save("other.jsonl", '{"id": 1, "v": 7}\n{"id": 2, "v": "7"}\n')
    sql = "select r.rowid, v, 0 as small from rows r left join other using (id) order by r.rowid"

    assert both_ways(sql, "jsonl", other=other) == (True, False)


@pytest.mark.parametrize(
    ("sql", "is_direct"),
    [
        ("select rowid, sum(id) over () as total from rows order by id", True),
        ("select id * 10000000000 as id, 'x' as day from rows", False),
    ],
)
def test_a_value_that_does_not_fit_its_column_changes_the_type(both_ways, sql, is_direct):
    assert both_ways(sql, "parquet") == (True, is_direct)


def test_a_column_from_a_side_table_keeps_its_type(both_ways):
    pq.write_table(pa.table({"id": [1, 2], "since": COLUMNS["day"][:2]}), "other.parquet")
    sql = "select id, since from rows join other using (id) order by id"

    assert both_ways(sql, "parquet", other="other.parquet") == (True, True)
    assert pq.read_schema("direct.parquet").types == [pa.int32(), pa.date32()]


def test_other_types_go_by_way_of_json(both_ways):
    table = pa.table({"id": [2, 1], "raw": [b"\xff", b""]})

    assert both_ways("select * from rows order by id", "parquet", table) == (False, False)


def test_a_name_is_not_taken_for_a_pattern():
    pq.write_table(pa.table({"id": [1]}), "a1.parquet")
    pq.write_table(pa.table({"id": [2]}), "a[1].parquet")

    assert opwright.apply(save("op.py", table_operator("from rows")), "a[1].parquet") == [{"id": 2}]


def test_a_query_reads_no_file_beside_those_given():
    for name in ("in", "secret"):
        pq.write_table(pa.table({"id": [1]}), f"{name}.parquet")
    save("op.py", table_operator(f"from '{Path('secret.parquet').absolute()}'"))

    with pytest.raises(opwright.ApplyError, match="Permission|disabled"):
        opwright.apply("op.py", "in.parquet")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select id from rows where not isnan(x)", [{"id": 1}, {"id": 3}]),
        ("select id from rows where x > 5", [{"id": 2}]),
        ("select isnan(max(x)) as odd from rows", [{"odd": True}]),
    ],
)
def test_nan_is_seen_though_a_files_statistics_leave_it_out(both_ways, sql, expected):
    both_ways(sql, "jsonl", pa.table({"id": [1, 2, 3], "x": [1.0, float("nan"), 1.0]}))

    assert rows_in("direct.jsonl") == expected


def test_a_new_field_may_differ_only_in_case_from_one_of_the_whole_row(both_ways):
    both_ways("select rowid, 1 as rank from rows", "jsonl", pa.table({"Rank": ["high"]}))

    assert rows_in("direct.jsonl") == [{"Rank": "high", "rank": 1}]


def test_the_library_takes_nan_for_a_missing_number():
    pq.write_table(pa.table({"score": [2.0, float("nan"), 3.0]}), "in.parquet")
    (total,) = opwright.apply("aggregate_rows", "in.parquet", options={"by": [], "sum_of": "score"})
    ranked = opwright.apply("rank_rows", "in.parquet")

    assert total["score_sum"] == 5
    assert [row["rank"] for row in ranked] == [2, None, 1]
