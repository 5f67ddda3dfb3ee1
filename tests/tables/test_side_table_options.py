"""Each remedy that a reader names is, for a side table, one that works."""

import re
import tempfile
from pathlib import Path

import openpyxl
import pytest

import opwright
from opwright.data.readers import json_line
from opwright.sandbox import side_tables
from tests.tables.making import rows_in, save

DATA_FLAG = re.compile(r"--(all-rows|backslashes|encoding|delimiter|sheet|type|data)\b")
DOUBTFUL_TOTAL = "id,n\n1,1\n2,2\nTotal,30\n"
LATE_BACKSLASH = b"id,n\n" + b"a,bbbbbbbbbbbbbbbbbbbbbbbbbbbbbb\n" * 40_000 + b'z,"x\\", y"\n'


@pytest.fixture
def union(cli):
    def run(file, *options):
        files = ("--data", save("in.jsonl", [{"id": "own"}]), "--file", f"other={file}")
        sets = (word for option in options for word in ("--set", option))
        return cli("apply", "union_rows", *files, "--out", "out.jsonl", *sets)

    return run


@pytest.mark.parametrize(
    ("content", "named", "option", "last"),
    [
        (DOUBTFUL_TOTAL.encode(), "give --set other_all_rows=true", "all_rows=true", "30"),
        (b"id,n\na,caf\xe9\n", "like --set other_encoding=cp1252", "encoding=cp1252", "café"),
        (b"a,id;n\nb,c;d\n", "Say which with other_delimiter", "delimiter=;", "d"),
        (LATE_BACKSLASH, "give --set other_backslashes=true", "backslashes=true", 'x", y'),
    ],
    ids=["total", "encoding", "delimiter", "backslashes"],
)
def test_the_remedy_that_is_named_works(union, content, named, option, last):
    Path("other.csv").write_bytes(content)
    stopped = union("other.csv")

    assert stopped.status and named in stopped.err and not DATA_FLAG.search(stopped.err)
    assert union("other.csv", f"other_{option}").status == 0
    assert rows_in("out.jsonl")[-1]["n"] == last


def test_a_total_that_is_left_out_can_be_kept(union):
    done = union(save("other.csv", "id,n\na,2\nb,5\nTotal,7\n"))

    assert "--set other_all_rows=true reads it as data" in done.out + done.err
    assert union("other.csv", "other_all_rows=true").status == 0
    assert [row["id"] for row in rows_in("out.jsonl")] == ["own", "a", "b", "Total"]


@pytest.mark.parametrize("times", [1, 200_000], ids=["small", "large"])
def test_columns_are_given_types(union, times):
    save("other.csv", "id,n\n" + "a,007\n" * times)

    assert "Give other_types one of" in union("other.csv", 'other_types={"m": "int"}').err
    assert union("other.csv", 'other_types={"n": "int"}').status == 0
    assert rows_in("out.jsonl")[-1] == {"id": "a", "n": 7}


def test_a_sheet_named_like_a_number_is_not_taken_for_another(union):
    book = openpyxl.Workbook()
    for name in ("1.1", "1.10"):
        sheet = book.create_sheet(name)
        sheet.append(["id"])
        sheet.append([f"in {name}"])
    book.save("book.xlsx")

    assert "'other_sheet=\"1.10\"'" in union("book.xlsx", "other_sheet=1.10").err
    assert union("book.xlsx", 'other_sheet="1.10"').status == 0
    assert rows_in("out.jsonl")[-1] == {"id": "in 1.10"}


@pytest.mark.parametrize(
    ("option", "advice"),
    [
        ("other_all_rows=False", "Give true or false"),
        ("other_types=n=int", 'other_types={"qty": "int"}'),
        ("other_delimiter=ab", "other_delimiter is 'ab'"),
        ("other_encoding=none", "other_encoding 'none' is not a text encoding"),
    ],
)
def test_a_wrong_value_is_named_by_its_option(union, option, advice):
    done = union(save("other.csv", DOUBTFUL_TOTAL), option)

    assert done.status and advice in done.err and not DATA_FLAG.search(done.err)


def test_a_flag_in_the_tables_own_text_is_left_alone(union):
    done = union(save("a--sheet.csv", "use --type,use --type\na,b\n"))

    assert 'a--sheet.csv, line 1, the header, has "use --type"' in done.err


def test_a_job_and_a_loaded_operator_take_the_options():
    save("other.csv", DOUBTFUL_TOTAL)
    step = "{use: union_rows, files: {other: other.csv}, set: {other_all_rows: true}}"
    job, rows = save("job.yaml", f"version: 1\nsteps:\n  - {step}\n"), [{"id": "own"}]
    loaded = opwright.load("union_rows", other="other.csv", other_all_rows=True)

    assert opwright.apply(job, rows)[-1] == list(loaded(rows))[-1] == {"id": "Total", "n": "30"}


def test_its_copy_has_no_name_for_a_kill_to_leave(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    seen = []
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(
        side_tables, "json_line", lambda row: seen.append([*folder.iterdir()]) or json_line(row)
    )
    table = side_tables.side_table("other", Path(save("other.csv", "id,n\na,b\n")), {})

    assert seen == [[]] and [record.row for record in table.records()] == [{"id": "a", "n": "b"}]
