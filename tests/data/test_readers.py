import gzip
import io
import json
import math
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright
from opwright import InputError
from opwright.data import json_files, streams
from opwright.data.readers import (
    MAX_ROW_CHARACTERS,
    DataFile,
    Record,
    open_raw_lines,
    parse_line,
    read_file,
    read_rows,
)
from opwright.data.sources import load_sample

ROWS = [{"city": "Łódź", "n": 18446744073709551617}, {"city": "a\u2028b\u2029c\x85", "n": None}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FORMS = {
    "lines": LINES.encode(),
    "no final newline": LINES.rstrip("\n").encode(),
    "byte-order mark and CRLF": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": LINES.encode("utf-16"),
    "blank lines": ("\n" + LINES.replace("\n", "\n \n")).encode(),
    "array": json.dumps(ROWS).encode(),
    "indented array": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "joined files": b"".join(line.encode("utf-8-sig") + b"\n" for line in LINES.split("\n")[:2]),
    "CR between objects": LINES.replace("\n", "\r").encode(),
    "gzip": gzip.compress(LINES.encode("utf-8-sig")),
    "gzip of a UTF-16 array": gzip.compress(json.dumps(ROWS).encode("utf-16")),
}


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.JSON", "rows.jsonl.gz", "rows"])
@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_rows(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    assert [record.row for record in read_rows(name)] == ROWS


@pytest.mark.parametrize(
    "content, message",
    [
        (b'{"a": 1}\n\n{"a": }\n', "line 3, is not valid JSON"),
        (b'\n[\n{"a": 1},\n{"a" 2}]', "line 4, is not valid JSON"),
        (b'{"a": 1}\n7\n', "line 2, is 7. Each row must be an object"),
        (b'[{"a": 1}, "b"]', 'item 2, is "b"'),
        ('{"a": "é"}'.encode("cp1252"), "not UTF-8"),
        (b'{"a":' + b"[" * 200 + b"]" * 200 + b"}", "nested over 100"),
        (b'{"a":' + b"[" * 200_000, "nested over 100"),
        (b'{"a":"' + b"x" * MAX_ROW_CHARACTERS + b'"}', "over 16 MB"),
        (b'[{"a": 1},\n{"a": "\xe9"}]', "is not UTF-8 text.*--encoding"),
        (b'[{"a": 1}, {"a": 2}', "Expecting ',' or ']'"),
        (b'[{"a": 1}]\n[{"a": 2}]', "line 2, .*Extra data after the array"),
        (gzip.compress(b'[{"a":"' + b"x" * 3 * MAX_ROW_CHARACTERS, 1), "over 16 MB"),
        (gzip.compress(LINES.encode())[:-9], "cut short or damaged"),
        (LINES.encode("utf-16")[:-1], "cut short|not UTF-16"),
        (b"\x7fELF\2\1\1\0\0\0", "not a text file"),
    ],
    ids=range(15),
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, content, message):
    (tmp_path / "rows.jsonl").write_bytes(content)

    with pytest.raises(InputError, match=message):
        list(read_rows("rows.jsonl"))


def test_reading_goes_on_after_a_bad_line(tmp_path):
    long = b'{"a":"' + b"x" * 2 * MAX_ROW_CHARACTERS + b'"}'
    lines = [b"[INFO] start", b'{"a": 1}', b"", b'{"a": "\xe9"}', long, b"7", b'{"a": 2}']
    (tmp_path / "rows.jsonl").write_bytes(b"\n".join(lines))
    items = list(read_file(DataFile("rows.jsonl")))

    assert [item for item in items if isinstance(item, Record)] == [(2, {"a": 1}), (7, {"a": 2})]
    assert [item.number for item in items] == [1, 2, 4, 5, 6, 7]
    assert items[2] == parse_line(4, lines[3] + b"\r\n")
    assert items[2].content == '{"a": "\\xe9"}' and "--encoding" in items[2].reason
    assert "over 16 MB" in items[3].reason and len(items[3].content) < 2000


def test_a_named_encoding_yields_to_a_byte_order_mark(tmp_path):
    for name, encoding in (("a.jsonl", "cp1252"), ("b.jsonl", "utf-8-sig"), ("c.json", "utf-16")):
        (tmp_path / name).write_bytes('{"a": "é"}'.encode(encoding))

    assert [row for _, row in read_rows(DataFile(".", "cp1252"))] == [{"a": "é"}] * 3


def test_an_array_streams_and_keeps_its_values(tmp_path):
    item = '{"n": 18446744073709551617, "x": NaN, "text": "%s"}' % ("é" * 1000)
    (tmp_path / "rows.json").write_text("[" + ",".join([item] * 5000) + "]", encoding="utf-8")
    tracemalloc.start()
    try:
        kept = sum(r["n"] == 2**64 + 1 and math.isnan(r["x"]) for _, r in read_rows("rows.json"))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert kept == 5000
    assert peak < 2 << 20


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text('a"\\ ,]é\U0001f600'),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.text('a"\\ ,]é\U0001f600'), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=30)
@given(
    rows=st.lists(st.dictionaries(st.text('a"\\ ,]é\U0001f600'), VALUES, max_size=3), max_size=4),
    window=st.integers(1, 40),
    indent=st.sampled_from([None, 1]),
)
def test_an_array_may_be_cut_anywhere_between_reads(tmp_path, monkeypatch, rows, window, indent):
    monkeypatch.setattr(json_files, "HEAD_BYTES", window)
    (tmp_path / "rows.json").write_text(json.dumps(rows, indent=indent))

    assert [row for _, row in read_rows("rows.json")] == rows


@pytest.mark.parametrize("name", ["rows.json", "-"])
@pytest.mark.parametrize("form", FORMS)
def test_raw_lines_are_given_only_for_utf8_json_lines(tmp_path, monkeypatch, name, form):
    (tmp_path / "rows.json").write_bytes(FORMS[form])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[form])))
    with open_raw_lines(DataFile(name)) as stream:
        raw = stream and stream.read()

    if any(word in form for word in ("UTF-16", "array", "objects")):
        assert raw is None
        assert [row for _, row in read_file(DataFile(name))] == ROWS
    else:
        assert raw.lstrip().startswith(b"{")
        assert [parse_line(1, line).row for line in raw.split(b"\n") if line.strip()] == ROWS


def test_a_gzip_cut_short_fails_the_raw_stream(tmp_path):
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress(LINES.encode() * 9000)[:-20])

    with open_raw_lines(DataFile("rows.jsonl.gz")) as stream:
        assert stream.readline().startswith(b'{"city"')
        with pytest.raises(InputError, match="rows.jsonl.gz is a gzip file that is cut short"):
            stream.read()


def test_json_lines_through_a_pipe_import_nothing_heavy():
    script = (
        "import sys; from opwright.data.readers import read_rows; "
        "print(len(list(read_rows('-'))), *sys.modules)"
    )
    rows, *modules = subprocess.run(
        [sys.executable, "-c", script],
        input=LINES.encode() * 2000,
        cwd=Path(opwright.__file__).parent.parent,
        capture_output=True,
        check=True,
    ).stdout.split()

    assert rows == b"4000"
    assert not {b"pyarrow", b"openpyxl", b"clevercsv", b"pandas", b"sqlite3"} & set(modules)


def bomb(name, start, filler, end=b""):
    """About a gigabyte of filler, as gzip members that are compressed only once."""
    block = gzip.compress(filler * ((1 << 20) // len(filler)), 1)
    Path(name).write_bytes(gzip.compress(start) + block * 1000 + gzip.compress(end))
    return name


@pytest.mark.parametrize(
    "name, start, filler",
    [
        ("a.jsonl.gz", b"", b"\n"),
        ("a.jsonl.gz", b"", b'{"a": 1}' + b" \r\n" * 5000),
        ("a.jsonl.gz", '{"a": 1}'.encode("utf-16"), "\n".encode("utf-16-le")),
        ("a.json.gz", b'[{"a": 1},', b" " * 100),
        ("a.csv.gz", b"a,b\n1,2\n", b",\r"),
        ("a.csv.gz", b"a,b\n1,2\n", b"," * 300 + b"\n"),
    ],
    ids=range(6),
)
def test_endless_empty_lines_are_refused(monkeypatch, name, start, filler):
    monkeypatch.setattr(streams, "MAX_EMPTY_LINES", 100_000)
    monkeypatch.setattr(streams, "_MAX_EMPTY_BYTES", 2 << 20)

    with pytest.raises(InputError, match="over the limit for empty lines"):
        list(read_rows(bomb(name, start, filler)))


def test_apply_refuses_a_billion_empty_lines(cli):
    data = bomb("a.jsonl.gz", b'{"text": "A"}', b"\n")
    done = cli("apply", "lower_text", "--data", data, "--out", "out.jsonl")

    assert done.status == 2 and "2,000,000 lines" in done.err
    assert not Path("out.jsonl").exists()


def test_apply_numbers_the_rows_among_many_empty_lines():
    Path("a.jsonl").write_text('{"text": "A"}' + "\n" * 900_000 + '7\n{"text": "B"}')
    with pytest.warns(UserWarning):
        rows = opwright.apply("lower_text", "a.jsonl")

    assert rows == [{"text": "a"}, {"text": "b"}]
    assert [reject["line"] for reject in rows.rejects] == [900_001]


def test_sparse_and_double_spaced_files_do_not_count_as_empty(monkeypatch):
    monkeypatch.setattr(streams, "MAX_EMPTY_LINES", 100)
    names = ",".join(f"c{n}" for n in range(50))
    Path("a.csv").write_text(names + ("\n\nx" + "," * 49) * 2000)

    assert len(list(read_rows("a.csv"))) == 2000


def test_a_missing_comma_in_a_long_array_is_named_as_such():
    Path("a.json").write_text('[{"a": 1 "b": 2}' + ', {"a": 1}' * 20_000 + "]")

    with pytest.raises(InputError, match="Expecting ',' delimiter between .*1 \" and"):
        list(read_rows("a.json"))


def test_one_object_around_the_rows_is_one_row_that_lacks_their_fields(cli):
    document = {"count": 2, "data": [{"text": "A"}, {"text": "B"}]}
    Path("a.json").write_text(json.dumps(document))
    done = cli("apply", "lower_text", "--data", "a.json", "--out", "-")

    assert load_sample("a.json", []).rows == [document]
    assert done.out == "" and "data[].text" in done.err
