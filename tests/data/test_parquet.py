from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from opwright import InputError
from opwright.data.readers import DataFile, Record, read_file, read_rows


def test_typed_values_become_json():
    columns = {
        "n": pa.array([2**64 - 1], pa.uint64()),
        "day": [date(2024, 1, 2)],
        "at": [datetime(2024, 1, 2, 3, tzinfo=timezone.utc)],
        "price": [Decimal("19.90")],
        "blob": [b"\xff\0"],
        "map": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
        "turns": [[{"role": "user"}]],
    }
    pq.write_table(pa.table(columns), "rows.PARQUET")
    expected = {"n": 2**64 - 1, "day": "2024-01-02", "at": "2024-01-02T03:00:00+00:00"}
    expected |= {"price": "19.90", "blob": "/wA=", "map": {"k": 1}, "turns": [{"role": "user"}]}

    assert list(read_rows("rows.PARQUET")) == [(1, expected)]


def test_one_bad_value_costs_one_row():
    days = pa.array([0, 1, 2**30, 2, 3], pa.date32())
    pq.write_table(pa.table({"day": days}), "rows.parquet", row_group_size=2)
    items = list(read_file(DataFile("rows.parquet")))

    assert [item.number for item in items] == [1, 2, 3, 4, 5]
    assert [item.number for item in items if not isinstance(item, Record)] == [3]


def test_bad_files_are_refused():
    pq.write_table(pa.table([[1], [2]], ["a", "a"]), "twice.parquet")
    Path("cut.parquet").write_bytes(Path("twice.parquet").read_bytes()[:-10])
    pq.write_table(pa.table({"a": ["x" * (70 << 20)]}), "bomb.parquet", compression="zstd")

    for name, message in (("twice", "two columns"), ("cut", "not a whole"), ("bomb", "16 MB")):
        with pytest.raises(InputError, match=message):
            list(read_rows(f"{name}.parquet"))
