"""Casts, pivots and unpivots go by a value, however a format spells it."""

import math
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright


def cast(value, kind):
    return opwright.load("cast_fields", types={"v": kind}).map({"v": value})["v"]


def pivoted(*values):
    rows = [{"id": 1, "name": "a", "value": value} for value in values]
    return [row["a"] for row in opwright.load("pivot_rows")(rows)]


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (1e-120, "float", 1e-120),
        ("5e-324", "float", 5e-324),
        ("-1.5E+300", "float", -1.5e300),
        (10**250, "float", 1e250),
        (-math.inf, "float", -math.inf),
        ("0e5", "float", 0.0),
        (1e15, "int", 10**15),
        ("1e23", "int", 10**23),
        ("1.5e+3", "int", 1500),
        ("9" * 60 + ".0", "int", 10**60 - 1),
        (1.0, "bool", True),
        ("0.0", "bool", False),
        ("1", "bool", True),
    ],
)
def test_a_number_is_cast_however_it_is_spelt(value, kind, expected):
    assert repr(cast(value, kind)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        *((value, "int") for value in (1.5, 1e-120, math.inf, "1e999999999", "1_0", True)),
        *((value, "float") for value in ("1e999", "1e-999", 10**400, "1e", True)),
        (12345678901234567890.0, "int"),
        (2, "bool"),
    ],
)
def test_a_value_that_does_not_fit_is_set_aside(value, kind):
    with pytest.raises(opwright.RejectRow):
        cast(value, kind)


@pytest.mark.parametrize("blank", ["", "  ", None, math.nan])
@pytest.mark.parametrize("value", ["5", 0, False])
def test_a_blank_beside_a_value_is_no_second_value(blank, value):
    assert repr(pivoted(blank, value, blank)) == repr([value])


def test_only_values_that_differ_are_two_values():
    assert pivoted(5, 5.0) == [5] and pivoted("", None) == [""]
    assert pivoted({"x": 1, "y": 2}, {"y": 2, "x": 1}) == [{"x": 1, "y": 2}]
    for other in (True, "1"):
        with pytest.raises(ValueError, match="two values"):
            pivoted(1, other)


def test_a_whole_float_is_the_same_key_and_name_as_its_integer():
    rows = [{"id": 1, "name": 2024, "value": None}, {"id": 1.0, "name": 2024.0, "value": 2}]

    assert list(opwright.load("pivot_rows")(rows)) == [{"id": 1, "2024": 2}]


def test_a_blank_name_gives_a_column_that_can_be_read_again():
    Path("long.csv").write_text("id,name,value\n1,a,\n1,a,5\n1,,6\n")
    opwright.apply("pivot_rows", "long.csv", "wide.csv")

    assert opwright.apply("unpivot_rows", "wide.csv") == [
        {"id": "1", "name": "a", "value": "5"},
        {"id": "1", "name": "null", "value": "6"},
    ]


def test_a_name_that_is_a_key_is_not_called_two_values():
    with pytest.raises(ValueError, match="the name id is also a key"):
        list(opwright.load("pivot_rows")([{"id": 1, "name": "id", "value": 5}]))


def test_a_key_may_be_named_like_a_number():
    Path("wide.csv").write_text("2023,a\nx,007\n")
    found = opwright.apply(["unpivot_rows", "pivot_rows"], "wide.csv", options={"by": ["2023"]})

    assert found == [{"2023": "x", "a": "007"}]
    for name, by in (("unpivot_rows", 2023), ("pivot_rows", [2023])):
        with pytest.raises(opwright.ApplyError, match="in quotes"):
            opwright.apply(name, "wide.csv", options={"by": by})


def test_unpivoted_parquet_pivots_back():
    wide = pa.table({"id": pa.array([1, 2], pa.int32()), "a": [2**60 + 1, None], "b": ["x", ""]})
    pq.write_table(wide, "wide.parquet")
    opwright.apply("unpivot_rows", "wide.parquet", "long.parquet")
    opwright.apply("pivot_rows", "long.parquet", "again.parquet")

    assert pq.read_table("again.parquet") == wide


def test_an_unpivot_does_not_write_its_values_over_its_names():
    with pytest.raises(Exception, match="must differ from each other"):
        opwright.load("unpivot_rows", name_key="value")
