import json
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from opwright.data.readers import DataFile, list_files, read_rows
from opwright.data.writers import convert

NANOSECONDS = 1_704_164_645_123_456_789
EVENT = pa.struct(
    [pa.field("at", pa.timestamp("ns", "Asia/Tokyo"), nullable=False), ("blob", pa.binary())]
)
COLUMNS = {
    "text": pa.array(["a", None], pa.large_string()),
    "ns": pa.array([NANOSECONDS, -1], pa.timestamp("ns")),
    "zoned": pa.array([1_729_990_800_000, 1_729_987_200_000], pa.timestamp("ms", "Europe/Paris")),
    "no end": pa.array([datetime(9999, 12, 31, 23, 59), None], pa.timestamp("us", "+09:00")),
    "day": pa.array([date(1, 1, 1), None]),
    "time": pa.array([time(1, 2, 3), None], pa.time32("ms")),
    "fine time": pa.array([1, 86_399_999_999_999], pa.time64("ns")),
    "took": pa.array([1_000_000_001, -5 * 10**9], pa.duration("ns")),
    "price": pa.array([Decimal("19.90"), Decimal(0)], pa.decimal128(38, 12)),
    "wide": pa.array([Decimal("9" * 70), None], pa.decimal256(70, 0)),
    "blob": pa.array([b"\xff\0", b""]),
    "sized": pa.array([b"ab", None], pa.binary(2)),
    "id": pa.array([UUID(int=5).bytes, None], pa.uuid()),
    "json": pa.array(['{"a": [1]}', '"x"'], pa.json_()),
    "f16": pa.array([0.5, 2.0], pa.float16()),
    "f32": pa.array([0.1, 2.0], pa.float32()),
    "f64": pa.array([1.0, float("inf")]),
    "i8": pa.array([-128, None], pa.int8()),
    "u64": pa.array([2**64 - 1, 0], pa.uint64()),
    "flag": pa.array([None, None], pa.bool_()),
    "nothing": pa.nulls(2),
    "size": pa.DictionaryArray.from_arrays(pa.array([2, None], "int8"), [*"SML"], ordered=True),
    "vector": pa.array([[0.1, 0.2], [0.0, 1.0]], pa.list_(pa.float32(), 2)),
    "tensor": pa.ExtensionArray.from_storage(
        pa.fixed_shape_tensor(pa.int8(), [2]), pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2))
    ),
    "event": pa.array([{"at": NANOSECONDS, "blob": b"x"}, None], EVENT),
    "events": pa.array([[{"at": 0, "blob": None}, None], []], pa.large_list(EVENT)),
    "by number": pa.array([[(1, date(2024, 1, 2))], []], pa.map_(pa.int16(), pa.date32())),
    "by time": pa.array([[(1, 0.5)], None], pa.map_(pa.timestamp("ns"), pa.float32())),
    "by text": pa.array([[("1", None)], [("b", 2)]], pa.map_(pa.string(), pa.uint8())),
}


def rows_of(data):
    return [row for _, row in read_rows(data)]


def write(rows, inputs=()):
    Path("spool").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with Path("out.parquet").open("wb") as target:
        convert(Path("spool"), target, Path("out.parquet"), list(inputs))
    return pq.read_table("out.parquet")


def saved(columns, name="in.parquet", **options):
    pq.write_table(pa.table(columns), name, **options)
    return DataFile(name)


def test_untouched_columns_leave_as_they_came():
    schema = pa.table(COLUMNS).schema
    schema = schema.set(1, schema.field(1).with_nullable(False).with_metadata({"unit": "x"}))
    pq.write_table(pa.table(COLUMNS, schema), "in.parquet")
    opwright.apply("lower_text", "in.parquet", "out.parquet")

    assert pq.read_table("out.parquet").equals(pq.read_table("in.parquet"), check_metadata=True)


def test_the_schema_is_the_same_whatever_rows_are_left():
    file = saved(COLUMNS)
    rows = rows_of(file)

    for left in ([], rows[:1], rows[1:], [dict.fromkeys(COLUMNS)]):
        assert write(left, [file]).schema == pq.read_schema(file)


@pytest.mark.parametrize(
    "column, value, type",
    [
        ("ns", "2 January", "string"),
        ("ns", "9999-12-31T00:00:00", "string"),
        ("zoned", "2024-01-02T03:00:00", "string"),
        ("day", "2024-01-02", "date32[day]"),
        ("day", 2024, "int64"),
        ("price", "1.5", "string"),
        ("price", 1.5, "double"),
        ("price", "NaN", "string"),
        ("i8", 128, "int64"),
        ("i8", 2.0, "double"),
        ("i8", True, "bool"),
        ("f32", 0.1, "double"),
        ("f32", 1e300, "double"),
        ("f64", 1, "int64"),
        ("flag", 1, "int64"),
        ("text", 1, "int64"),
        ("text", "\ud800", "extension<arrow.json>"),
        ("size", "XL", "dictionary<values=string, indices=int32, ordered=0>"),
        ("size", ["S"], "list<element: string>"),
        ("vector", [0.5], "list<element: float>"),
        ("vector", "none", "string"),
        ("event", {"blob": "eA==", "n": 1}, "struct<blob: binary, n: int64>"),
        ("by number", {"a": "2024-01-02"}, "map<string, date32[day] ('by number')>"),
        # hours are not seconds, nor is a hash Base64
        ("took", 1.5, "double"),
        ("blob", "d41d8cd98f00b204e9800998ecf8427e", "string"),
    ],
)
def test_a_changed_column_gets_a_type_that_holds_it(column, value, type):
    table = write([{column: value}], [saved(COLUMNS)])

    assert str(table.schema.field(0).type) == type
    assert json.dumps(rows_of("out.parquet")) == json.dumps([{column: value}])


def test_nanoseconds_need_no_pandas():
    saved({name: COLUMNS[name].slice(0, 1) for name in ("ns", "fine time", "took", "event")})
    script = """if True:
        import json, sys
        class NoPandas:
            def find_spec(self, name, *_):
                if name == "pandas":
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, NoPandas())
        from opwright.data.readers import read_rows
        print(json.dumps(next(read_rows("in.parquet")).row))
    """

    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == {
        "ns": "2024-01-02T03:04:05.123456789",
        "fine time": "00:00:00.000000001",
        "took": 1.000000001,
        "event": {"at": "2024-01-02T12:04:05.123456789+09:00", "blob": "eA=="},
    }


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_keeps_far_years_and_nanoseconds(store_schema):
    far = [datetime(9999, 12, 31), datetime(1, 1, 1, 0, 0, 0, 1)]
    columns = {"far": far, "inner": [[{"at": at, "n": 5}] for at in far], "ns": COLUMNS["ns"]}
    file = saved(columns, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    rows = rows_of(file)

    assert [row["far"] for row in rows] == ["9999-12-31T00:00:00", "0001-01-01T00:00:00.000001"]
    assert write(rows, [file]).equals(pa.table(columns))


def test_files_that_differ_give_their_common_type():
    saved({"at": pa.array([1], pa.timestamp("ms")), "x": [1]}, "a.parquet")
    saved({"at": pa.array([1], pa.timestamp("us")), "x": ["a"]}, "b.parquet")
    rows = rows_of("*.parquet")
    table = write(rows, list_files("*.parquet"))

    assert table.schema.types == [pa.timestamp("us"), pa.json_()]
    assert rows_of("out.parquet") == rows


def test_pandas_gets_its_index_and_types_back():
    frame = pd.DataFrame({"n": pd.array([1, None], "Int16"), "took": [timedelta(1), None]})
    frame["month"] = pd.period_range("2024-01", periods=2, freq="M")
    frame["size"] = pd.Categorical(["L", "S"], ["S", "M", "L"], ordered=True)
    frame.index = pd.Index(["a", "b"], name="key")
    frame.to_parquet("in.parquet")
    write([row | {"new": 1} for row in rows_of("in.parquet")], [DataFile("in.parquet")])

    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.assign(new=1))


CHATS = [
    {"messages": [{"role": "user", "content": "Hi"}]},
    {"messages": [{"role": "tool", "name": "f", "content": "4"}, {"role": "assistant"}]},
]


def test_objects_whose_keys_differ_are_structs_and_read_back_exactly():
    schema = write(CHATS).schema
    file = DataFile(Path("out.parquet").rename("chats.parquet"))

    assert [field.name for field in schema[0].type.value_type] == ["role", "name", "content"]
    assert json.dumps(rows_of(file)) == json.dumps(CHATS)
    for left in ([], CHATS[:1], CHATS[1:]):
        assert write(left, [file]).schema == schema
        assert json.dumps(rows_of("out.parquet")) == json.dumps(left)


def test_outputs_of_different_chats_can_be_joined():
    tables = [write([row]) for row in CHATS]

    assert len(pa.concat_tables(tables, promote_options="permissive")) == 2


def test_only_the_place_with_mixed_values_is_json():
    rows = [{"messages": [{"role": "user", "content": c} for c in ("Hi", [{"text": "Hi"}], None)]}]

    assert [field.type for field in write(rows).schema[0].type.value_type] == [
        *(pa.string(), pa.json_())
    ]
    assert rows_of("out.parquet") == rows


def test_declared_types_hold_for_an_empty_column():
    Path("in.csv").write_text("a,b\nx,\n")
    file = DataFile("in.csv", types={"b": "float"})

    assert write(rows_of(file), [file]).schema.types == [pa.string(), pa.float64()]


def test_pandas_reads_a_new_column_beside_numbered_ones():
    pd.DataFrame([[1, 2]]).to_parquet("in.parquet")
    write([{"0": 1, "1": 2, "sum": 3}], [DataFile("in.parquet")])

    assert list(pd.read_parquet("out.parquet")) == ["0", "1", "sum"]


EVERYTHING = """
from opwright import TableOperator
class Op(TableOperator):
    def query(self):
        return "select * from rows order by n"
"""


@pytest.mark.parametrize("operator", ["sort_rows", "everything.py"])
def test_types_survive_a_stream_and_a_table(operator):
    Path("everything.py").write_text(EVERYTHING)
    saved(COLUMNS | {"n": [2, 1]})
    options = {"input_key": "n"} if operator == "sort_rows" else {}
    opwright.apply(operator, "in.parquet", "out.parquet", options=options)

    assert pq.read_table("out.parquet").equals(pq.read_table("in.parquet").take([1, 0]), True)


def test_the_columns_of_a_side_table_keep_their_types():
    saved({"id": pa.array([1, 2], pa.int8())})
    saved({"id": [1, 2], **{n: COLUMNS[n] for n in ("zoned", "price", "f32")}}, "side.parquet")
    Path("op.py").write_text(
        EVERYTHING.replace("order by n", "join side using (id) order by id")
        + "    def __init__(self, side=None):\n        pass\n"
    )
    opwright.apply("op.py", "in.parquet", "out.parquet", files={"side": "side.parquet"})
    side = pq.read_table("side.parquet")

    assert pq.read_table("out.parquet") == side.set_column(0, "id", side["id"].cast("int8"))
