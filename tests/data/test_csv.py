import gzip
import io
import sys
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright import InputError
from opwright.data import csv_files
from opwright.data.csv_writer import write_csv
from opwright.data.readers import MAX_ROW_CHARACTERS, DataFile, Record, read_file, read_rows
from opwright.runner.sources import read_chunks

ROWS = [
    {"city": "Łódź", "zip": "00420", "note": "a, b; c"},
    {"city": "Köln", "zip": "1,5", "note": 'two\n"lines"'},
    {"city": "Oslo", "zip": "NA", "note": ""},
]
CLEAN = 'city,zip,note\nŁódź,00420,"a, b; c"\nKöln,"1,5","two\n""lines"""\nOslo,NA,\n'
SEMICOLONS = 'city;zip;note\nŁódź;00420;"a, b; c"\nKöln;1,5;"two\n""lines"""\nOslo;NA;\n'
TABS = 'city\tzip\tnote\nŁódź\t00420\ta, b; c\nKöln\t1,5\t"two\n""lines"""\nOslo\tNA\t\n'


def with_line_ends(text, end):
    return text.replace("\n", end).replace(f"two{end}", "two\n")


FORMS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + with_line_ends(CLEAN, "\r\n"),
    "CR": with_line_ends(CLEAN, "\r"),
    "doubled CR": with_line_ends(CLEAN, "\r\r\n"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "UTF-16 with tabs": TABS.encode("utf-16"),
    "blank rows": "\n,,\n" + with_line_ends(CLEAN, "\n,,\n \n"),
    "title": "Our cities\n" + CLEAN,
    "title set apart": "Cities\n\n" + SEMICOLONS,
    "padded title": "Cities;;\nAs of 3 May, 2024;;\n" + SEMICOLONS,
    "title with a comma": "Cities, all of them\n\n" + CLEAN,
    "empty columns": "," + with_line_ends(CLEAN, ",,\n,"),
    "spaces in the header": CLEAN.replace("city,zip,", " city ,zip ,"),
    "typed with spaces": 'city, zip, note\nŁódź, 00420, "a, b; c"\n'
    'Köln, "1,5", "two\n""lines"""\nOslo, NA, \n',
    "gzip": gzip.compress(SEMICOLONS.encode()),
}


def saved(tmp_path, content, name="rows.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return DataFile(name, **options)


def rows_of(file):
    return [row for _, row in read_rows(file)]


@pytest.mark.parametrize("name", ["rows.CSV", "rows.tsv.gz", "-"])
@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_rows(tmp_path, monkeypatch, name, content):
    file = saved(tmp_path, content, name)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(file.path.read_bytes())))
    if file.is_stdin:
        file.path.unlink()

    assert rows_of(file) == ROWS


@pytest.mark.parametrize(
    "content, options, rows",
    [
        ("text\nhello there\nbye\n", {}, [{"text": "hello there"}, {"text": "bye"}]),
        ('text\n"a, b"\n""\n', {}, [{"text": "a, b"}, {"text": ""}]),
        ("text\na;b\nc\nd|e\n", {}, [{"text": "a;b"}, {"text": "c"}, {"text": "d|e"}]),
        ("text\na;b\nc\nd\n", {}, [{"text": "a;b"}, {"text": "c"}, {"text": "d"}]),
        ("name\nDoe, J\nRoe, R\n", {"delimiter": "tab"}, [{"name": "Doe, J"}, {"name": "Roe, R"}]),
        ("Sales\na;b\n1;2\n", {"delimiter": ";"}, [{"a": "1", "b": "2"}]),
        (
            "id,tags\n1,a|b|c\n2,d|e|f\n",
            {},
            [{"id": "1", "tags": "a|b|c"}, {"id": "2", "tags": "d|e|f"}],
        ),
        (",name\n0,Ann\n1,Bo\n", {}, [{"": "0", "name": "Ann"}, {"": "1", "name": "Bo"}]),
        (",name\nx,Ann\ny,Bo\n", {}, [{"": "x", "name": "Ann"}, {"": "y", "name": "Bo"}]),
        ('a\tb\n"Hi" she said\t"x\n', {}, [{"a": '"Hi" she said', "b": '"x'}]),
        ("a,b\n1,2,\n3,4,\n", {}, [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]),
        ("a,b\n1,x\u2028y\x85\n", {}, [{"a": "1", "b": "x\u2028y\x85"}]),
        ("a;b\né;€\n".encode("cp1252"), {"encoding": "cp1252"}, [{"a": "é", "b": "€"}]),
        ("a,b\n1," + "x" * 300_000, {}, [{"a": "1", "b": "x" * 300_000}]),
        ("a,b\n", {}, []),
    ],
    ids=range(15),
)
def test_unusual_tables(tmp_path, content, options, rows):
    assert rows_of(saved(tmp_path, content, **options)) == rows


@pytest.mark.parametrize(
    "content, message",
    [
        ("a,b\n1,2\n3,é\n".encode("cp1252"), "is not UTF-8 text.*--encoding"),
        ("a,b,a\n1,2,3\n", 'line 1, the header, has "a" in columns 1 and 3'),
        ("a,,c\n1,2,3\n", "line 2, has a value in column 2, which has no name"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2, has a quote that is not properly closed by line 4"),
        ('a,b\n1,"x\n2,"y"\n3,z\n', "line 2, has a quote that is not properly closed by line 3"),
        ('a,b\n1,2\n3,"x', "line 3, .*never closed"),
        ("name;price, EUR\nx;1,5\n", "both when split at .*--delimiter"),
        ("name\nDoe, J\nRoe, R\n", "either a title or the name of the only column"),
        ("full name\nDoe, J\nRoe, R\n", "either a title or the name of the only column"),
        ("unit price\n1,5\n2,5\n", "line 2, has 2 cells where the header has 1.*--delimiter"),
        (gzip.compress(b"a,b\n1," + b"x" * 2 * MAX_ROW_CHARACTERS, 1), "line 2, is over 16 MB"),
        ("Our report\n\ntext\na\nb\n", "either a title or the name of the only column"),
        ("# Exported today\ntext\na\n", "either a title or the name of the only column"),
        ("```csv\ntext\na\n```\n", "Markdown fence"),
    ],
    ids=range(14),
)
def test_what_cannot_be_known_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(tmp_path, content))


def test_bad_rows_are_set_aside_with_their_first_lines(tmp_path):
    text = 'sep=,\na,b\n1,"x\ny"\n\n2\n3,Doe, J\n"4"x,z\na,b\n5,6,\n7,z\n8,z\n9,z\n'
    items = list(read_file(saved(tmp_path, text)))

    assert [item.number for item in items if isinstance(item, Record)] == [3, 11, 12, 13]
    assert [item[:2] for item in items if not isinstance(item, Record)] == [
        (6, "2"),
        (7, "3,Doe, J"),
        (8, '"4"x,z'),
        (9, "a,b"),
        (10, "5,6,"),
    ]


def test_prose_is_not_taken_for_a_table(tmp_path):
    with pytest.raises(InputError, match="its name does not say what it is"):
        rows_of(saved(tmp_path, "First line\nSecond line\n", "notes.txt"))


def test_the_flags_reach_the_reader(tmp_path, cli):
    saved(tmp_path, "text;b,c\nÉCOLE;1,5\n".encode("cp1252"))
    command = ("check", "lower_text", "--data", "rows.csv", "--json")
    finished = cli(*command, "--encoding", "cp1252", "--delimiter", ";")

    assert finished.json["available_keys"] == ["text", "b,c"]
    assert "not a text encoding" in cli(*command, "--encoding", "zip").err
    assert "one character" in cli(*command, "--delimiter", ";;").err
    assert "Give --data too" in cli("check", "lower_text", "--delimiter", ";").err


@pytest.mark.parametrize(
    "cell, text",
    [
        (r'"say \"hi\", Jo"', 'say "hi", Jo'),
        (r'"5\""', '5"'),
        (r'"a\",b"', 'a",b'),
        (r'"\"C:\\dir\\\" \n"', r'"C:\dir\" \n'),
        ('"one\\\n\\"two\\"\nthree"', 'one\n"two"\nthree'),
        # and these are ordinary CSV
        (r'"C:\dir\"', "C:\\dir\\"),
        (r'"{""a"": ""x\""y\\""}"', r'{"a": "x\"y\\"}'),
    ],
)
def test_a_backslash_escapes_a_quote_where_nothing_else_fits(tmp_path, cell, text):
    file = saved(tmp_path, f'a,b\n{cell},\\\\host\n"z",\\N\n')

    assert rows_of(file) == [{"a": text, "b": r"\\host"}, {"a": "z", "b": r"\N"}]


@pytest.mark.parametrize("cell, text", [(r'"\"hi\""', '"hi"'), (r'"a\",b"', 'a",b')])
def test_a_late_backslash_is_named_with_its_flag(tmp_path, cell, text):
    content = "a,b\n" + f"x,{'y' * 1000}\n" * 70 + f'x,{cell}\nx,"z"\n'

    with pytest.raises(InputError, match="line 72, .*MySQL and Spark.*--backslashes"):
        rows_of(saved(tmp_path, content))
    assert rows_of(saved(tmp_path, content, backslashes=True))[70]["b"] == text


ODD_LINES = [
    *("a,b", "", " , ", '""', ",7", "only", "x,y,z", '"two\nlines",2', '"a ""b""",3', '"x"y,4'),
    *("Total,3", "Source: us,", 'a"b,5'),
]


@given(
    st.lists(st.sampled_from(ODD_LINES) | st.integers(1, 60), max_size=10),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_rows_read_together_are_those_read_one_at_a_time(parts, end):
    runs = ([part] if isinstance(part, str) else ["Ann,0"] * part for part in [110, *parts])
    Path("t.csv").write_bytes(end.join(["a,b", *chain.from_iterable(runs)]).encode())

    def outcome(file):
        notices = []
        chunks = list(read_chunks([file], file, None, (0, 0), notices.append))
        seen = [(chunk.body, chunk.lines, chunk.reaches, chunk.rejects) for chunk in chunks]
        return list(read_file(file)), seen, notices

    with patch.object(csv_files, "_BLOCK_CHARACTERS", 0):
        singly = outcome(DataFile("t.csv", delimiter=","))
    for size in (7, 250):
        with patch.object(csv_files, "_BLOCK_CHARACTERS", size):
            assert outcome(DataFile("t.csv", delimiter=",")) == singly


def test_a_field_that_only_a_late_row_has_gets_its_column(tmp_path):
    spool = tmp_path / "spool"
    spool.write_bytes(b'{"a":"long enough"}\n' * 5000 + b'{"b":1}\n')
    with (tmp_path / "out.csv").open("wb") as target:
        write_csv(spool, target, [], ",")

    assert (
        tmp_path / "out.csv"
    ).read_bytes() == b"a,b\r\n" + b"long enough,\r\n" * 5000 + b",1\r\n"
