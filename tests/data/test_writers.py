import io
import json
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright import InputError
from opwright.data.readers import DataFile, read_rows
from opwright.data.writers import convert, is_plain_lines, require_writer


def written(rows, name, inputs=()):
    Path("spool").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with Path(name).open("wb") as target:
        convert(Path("spool"), target, Path(name), list(inputs))
        assert not target.closed
    return Path(name).read_bytes()


def read_back(rows, name):
    written(rows, name)
    return [row for _, row in read_rows(name)]


@pytest.mark.parametrize(
    "name", ["o.jsonl", "o.JSON", "o.json.gz", "o.csv", "o.tsv", "o.csv.gz", "o.parquet"]
)
def test_every_format_reads_back_and_repeats_its_bytes(monkeypatch, name):
    rows = [{"z": "00420", "a": 'x,\t"y"\r\n\u2028é'}, {"z": "", "a": "b\x85 "}]
    first = written(rows, name)
    monkeypatch.setattr(time, "time", lambda: 1e9)

    assert written(rows, name) == first
    assert json.dumps(read_back(rows, name)) == json.dumps(rows)
    assert read_back([], name) == []


def test_csv_holds_ragged_rows_and_json_values():
    rows = [{"b": 2**70, "a": None}, {"c": {"é": [1]}, "b": True}, {"a": float("nan")}]

    assert written(rows, "o.csv").decode().split("\r\n") == [
        *("b,a,c", f"{2**70},,", 'true,,"{""é"": [1]}"', ",NaN,", ""),
    ]


def test_awkward_characters_do_not_fail_a_csv():
    nul = b"\0" if sys.version_info >= (3, 11) else b"\\u0000"

    assert written([{"a": "x\0\ud800"}], "o.csv") == b"a\r\nx" + nul + b"\\ud800\r\n"


def test_text_does_not_open_as_a_formula():
    risky, safe = ["=1+1", "+a", "-2+3", "@a", " =a", "\tx"], ["-5", "+1.5e3", "a=b", "'=a"]
    rows = read_back([{"=h": text, "n": -5} for text in risky + safe], "o.csv")

    assert rows == [{"'=h": text, "n": "-5"} for text in ["'" + t for t in risky] + safe]


@pytest.mark.parametrize("name", ["in.csv", "-"])
def test_a_cell_from_the_same_column_of_a_csv_input_is_kept(monkeypatch, name):
    Path("in.csv").write_text("@id;phone\n=A1;+44 20\n")
    Path("in.jsonl").write_text('{"phone": "=B1"}\n')
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("in.csv").read_bytes())))
    inputs = [DataFile(name), DataFile("in.jsonl")]
    rows = [row | {"copy": row["phone"]} for file in inputs for _, row in read_rows(file)]

    assert written(rows, "o.csv", inputs) == (
        b"@id,phone,copy\r\n=A1,+44 20,'+44 20\r\n,'=B1,'=B1\r\n"
    )


def test_parquet_uses_its_own_types_where_they_change_nothing():
    columns = {
        "int64": [None, 2**60],
        "double": [1, 1.5],
        "list<element: struct<a: string>>": [[], [{"a": "x"}]],
        "mixed": [1, "1"],
        "flags": [True, 1],
        "inexact": [2**60 + 1, 0.5],
        "huge": [2**70, 1],
        "ragged": [{"a": 1}, {"b": 2}],
        "surrogate": ["\ud800", "a"],
    }
    rows = [{name: values[index] for name, values in columns.items()} for index in (0, 1)]

    assert read_back(rows, "o.parquet") == rows
    assert [str(kind) for kind in pq.read_schema("o.parquet").types] == [
        *list(columns)[:3],
        *["extension<arrow.json>"] * 6,
    ]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(st.sampled_from("xy"), VALUES, min_size=1), max_size=4))
def test_parquet_keeps_any_values(rows):
    absent = {name: None for row in rows for name in row}

    assert read_back(rows, "o.parquet") == [absent | row for row in rows]


def test_only_plain_json_lines_skips_conversion():
    names = ["o.JSONL", "o.ndjson", "-", "o.jsonl.gz", "o.json", "o.csv"]

    assert [name for name in names if is_plain_lines(Path(name))] == names[:3]


@pytest.mark.parametrize("name", ["o.xlsx", "o", "o.gz", "o.parquet.gz"])
def test_an_unknown_output_is_refused(name):
    with pytest.raises(InputError, match="must end in one of .jsonl"):
        require_writer(Path(name))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)

    with pytest.raises(InputError, match=r"opwright\[parquet\]"):
        require_writer(Path("o.parquet"))
