import csv
import io
import json
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright
from opwright import InputError
from opwright.data.readers import read_rows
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


@pytest.mark.parametrize(
    "text",
    [
        *("=1+1", " =a", "\t=a", "\r\n=a", "＝1＋1", "@SUM(A1)", "＠SUM（A1）", "+СУММ(A1)"),
        *("-2+3", "+1+1", "-(1+2)*3", "-A1", "+a1*2", '+"a"&B2', "-LOG10(5)", "-Sheet2!A1"),
        *("-2+3+cmd|' /C calc'!A0", "@cmd|x!y", "+'file:///x'#$a.A1", "-'[b.xlsx]a'!total"),
        *('+hyperlink ("http://a.example")', "- see WEBSERVICE(B2)", "+SUM (A1:A9)"),
    ],
)
def test_what_a_spreadsheet_would_run_stays_text(text):
    assert read_back([{"=h": text, "n": -5}], "o.csv") == [{"'=h": "'" + text, "n": "-5"}]


@pytest.mark.parametrize(
    "text",
    [
        *("-5", "+1.5e-3", "-1 234,50", "-$5.00", "-12%", "+05:30", "-122.4,37.7", "+/-5"),
        *("+44 20 7946 0958", "+1-555-123-4567", "+1 (555) 123-4567 x89", "+49(0)30/123456"),
        *("- first point", "- Milk (2 litres)", "- 2-3 eggs", "- 苹果(红色)", "- B12", "-x86"),
        *("@sam thanks!", "@sam1", "+1 agreed", "-", "---", "-->", "\tx", "a=b", "'=a"),
    ],
)
def test_ordinary_text_leaves_unchanged(text):
    assert read_back([{"@id": text, "n": -5}], "o.csv") == [{"@id": text, "n": "-5"}]


@pytest.mark.parametrize("piece", ["a", "1", " ", "a (", "|", '"', "(", "1)", "-", "a1", "1 -"])
def test_long_text_is_judged_quickly(piece):
    started = time.process_time()
    written([{"a": "+1" + piece * 100_000 + "?"}, {"a": "+1" + piece * 100_000}], "o.csv")

    assert time.process_time() - started < 5


def test_a_formula_from_a_csv_input_is_guarded_too():
    Path("in.csv").write_text("text,phone\n=1+1,+44 20 7946 0958\n")
    opwright.apply("lower_text", "in.csv", "o.csv")

    assert Path("o.csv").read_text() == "text,phone\n'=1+1,+44 20 7946 0958\n"


def test_parquet_uses_its_own_types_where_they_change_nothing():
    columns = {
        "int64": [None, 2**60],
        "double": [1, 1.5],
        "list<element: struct<a: string>>": [[], [{"a": "x"}]],
        "struct<a: int64, b: int64>": [{"a": 1}, {"b": 2}],
        "mixed": [1, "1"],
        "flags": [True, 1],
        "inexact": [2**60 + 1, 0.5],
        "huge": [2**70, 1],
        "empty": [{}, {}],
        "counts": [{f"a{n}": n for n in range(99)}, {f"b{n}": n for n in range(99)}],
        "surrogate": ["\ud800", "a"],
    }
    rows = [{name: values[index] for name, values in columns.items()} for index in (0, 1)]

    assert json.dumps(read_back(rows, "o.parquet")) == json.dumps(rows)
    assert [str(kind) for kind in pq.read_schema("o.parquet").types] == [
        *list(columns)[:4],
        *["extension<arrow.json>"] * 7,
    ]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


def without_null_keys(value):
    if isinstance(value, dict):
        return {key: without_null_keys(inner) for key, inner in value.items() if inner is not None}
    return list(map(without_null_keys, value)) if isinstance(value, list) else value


@given(st.lists(st.dictionaries(st.sampled_from("xy"), VALUES, min_size=1), max_size=4))
def test_parquet_keeps_any_values(rows):
    sparse = without_null_keys(rows)

    assert without_null_keys(read_back(rows, "o.parquet")) == sparse
    if any(sparse):
        absent = {name: None for row in sparse for name in row}
        assert read_back(sparse, "o.parquet") == [absent | row for row in sparse]


def test_only_plain_json_lines_skips_conversion():
    names = ["o.JSONL", "o.ndjson", "-", "o.jsonl.gz", "o.json", "o.csv"]

    assert [name for name in names if is_plain_lines(Path(name))] == names[:3]


@pytest.mark.parametrize("name", ["o.xlsm", "o.xlsx.gz", "o", "o.gz", "o.parquet.gz"])
def test_an_unknown_output_is_refused(name):
    with pytest.raises(InputError, match="must end in one of .jsonl"):
        require_writer(Path(name))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)

    with pytest.raises(InputError, match=r"opwright\[parquet\]"):
        require_writer(Path("o.parquet"))


@given(st.lists(st.tuples(*[st.text('a,\t"\r\n ')] * 2), min_size=1), st.integers(1, 2))
def test_csv_is_quoted_as_the_csv_module_quotes_it(cells, width):
    rows = [dict(zip(["x", 'y,"'][:width], values, strict=False)) for values in cells]
    Path("spool").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for name, delimiter in (("o.csv", ","), ("o.tsv", "\t")):
        ours, theirs = io.BytesIO(), io.StringIO()
        convert(Path("spool"), ours, Path(name), [])
        csv.writer(theirs, delimiter=delimiter).writerows([rows[0], *map(dict.values, rows)])

        assert ours.getvalue().decode() == theirs.getvalue()
