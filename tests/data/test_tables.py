"""The rows of a table that are no data: totals, footnotes and units."""

import csv
import io
import sys
import tracemalloc
from pathlib import Path

import openpyxl
import pytest

import opwright
from opwright import InputError
from opwright.data.readers import DataFile, read_rows
from opwright.data.sources import load_sample

HEADER, BODY = "name,qty\n", "Ann,2\nBo,5\nCy,4\n"
CLEAN = HEADER + BODY


def saved(text, name="t.csv"):
    rows = list(csv.reader(io.StringIO(text)))
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
        book.save(name)
    elif name.endswith(".tsv"):
        Path(name).write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    else:
        Path(name).write_text(text, encoding="utf-8")
    return name


def read(data):
    notices = []
    return [row for _, row in read_rows(data, notices.append)], notices


NO_DATA = {
    "total": (CLEAN + "Total,11\n", [5]),
    "grand total set apart": (CLEAN + "\nGRAND TOTAL:,11.00\n", [6]),
    "total in Chinese": (CLEAN + "合计,11\n", [5]),
    "total, average and notes": (CLEAN + "Sum,11\nMean,3.7\nNotes\nAll made up\n", [5, 6, 7, 8]),
    "subtotals": (HEADER + "Ann,2\nBo,5\nNorth Total,7\nCy,4\nSubtotal,4\nTotal,11\n", [4, 6, 7]),
    "total in the middle": (HEADER + "Ann,2\nBo,5\nTotal,7\nCy,4\n", [4]),
    "source": (CLEAN + "Source: our survey\n", [5]),
    "padded footnote": (CLEAN + "* provisional,\n", [5]),
    "footnote with a comma": (CLEAN + "Source: ONS, 2024\n", [5]),
    "sentence set apart": (CLEAN + "\nFigures may not add up,\n", [6]),
    "count of rows": (CLEAN + "(3 rows)\n", [5]),
    "units": (HEADER + ",kg\n" + BODY, [2]),
    "no unit": (HEADER + ",-\n" + BODY, [2]),
    "units in brackets": (HEADER + "-,[crates]\n" + BODY + "Total,11\n", [2, 6]),
    "title": ("Our stock list\n\n" + CLEAN, [1]),
}


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx"])
@pytest.mark.parametrize("text, lines", NO_DATA.values(), ids=NO_DATA)
def test_what_is_no_data_is_left_out_and_named(name, text, lines):
    rows, notices = read(saved(text, name))

    assert rows == read(saved(CLEAN, name))[0]
    assert len(notices) == len(lines)
    assert all(f" {line}, which is" in notice for line, notice in zip(lines, notices, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "a;b\nx;1.200,50 €\ny;-0,25 €\nz;3,00 €\nGesamt;1.203,25 €\n",
        'a,b,share\nx,"$1,200.50",60%\ny,($0.25),0%\nz,$3,40%\nTotal,"$1,203.25",-\n',
        "a,b,c\nx,p,0.1\ny,q,0.2\nz,r,NA\n,Total,0.3\n",
    ],
)
def test_totals_add_up_however_their_numbers_are_written(text):
    assert [row["a"] for row in read(saved(text))[0]] == ["x", "y", "z"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "Di,11\n",
        CLEAN + "Total Recall,1990\n",
        CLEAN + "Dim Sum,12\n",
        CLEAN + "Di,\n",
        CLEAN + ",3\n",
        CLEAN + "*Di,1\n",
        HEADER + "Ann,2\nTotal,9\nCy,4\n",
        "text,label\nfine,1\nbad,0\nI paid too much in total,1\n",
        HEADER + "Di,unknown\n" + BODY,
        HEADER + "Kansas City,unknown\n" + BODY,
        HEADER + ",NA\n" + BODY,
        "name,qty,price\nDi,unknown,unknown\nAnn,2,3\nBo,5,6\n",
        "name,qty,price\nDi,about 2,3 each\nAnn,2,3\nBo,5,6\n",
        "qty\n-\n2\n5\n",
        "firm,land,qty\nShell,UK,2\nBP,UK,5\nTotal,FR,90\n",
        "year,sex,n\n2020,F,1\n2020,M,2\n2020,Total,3\n2021,F,2\n2021,M,2\n2021,Total,4\n",
        "text\nwhat a day it was\nNote: buy milk\n",
        "tag,n\n# one,1\n# two,\n",
    ],
)
def test_data_that_only_looks_like_none_is_kept(text):
    assert read(saved(text)) == (list(csv.DictReader(io.StringIO(text))), [])


@pytest.mark.parametrize(
    "text, line, what",
    [
        (CLEAN + "Total,12\n", 5, "a total"),
        (CLEAN + ",11\n", 5, "a total"),
        (CLEAN + "Average,3.67\n", 5, "an average"),
        (HEADER + "Total,11\n" + BODY, 2, "a total"),
        ("firm,land,qty\nShell,UK,2\nBP,UK,5\nTotal,FR,7\n", 4, "a total"),
        (CLEAN + "Figures may not add up,\n", 5, "a footnote"),
        (HEADER + ",crates\n" + BODY, 2, "a row of units"),
        ("Item,Stock,Cost\nname,qty,price\nAnn,2,3\nBo,5,6\n", 2, "a second row of the header"),
        ("Item,Stock\nFruit,Qty\nApple,2\nPear,5\n", 2, "a second row of the header"),
        ("Item,Stock\nName,Boxes\nAnn,2\nBo,5\n", 2, "a second row of the header"),
        ("Who,Stock\ncontact,boxes\na@x.org,2\nb@x.org,5\n", 2, "a second row of the header"),
        ("When,Stock\nDay,Boxes\n2024-01-02,2\n2024-01-03,5\n", 2, "a second row of the header"),
    ],
)
def test_a_doubt_is_refused_with_a_remedy_that_works(text, line, what):
    with pytest.raises(InputError, match=f"line {line}, may be {what}\\. .*--all-rows"):
        read(saved(text))

    assert read(DataFile("t.csv", all_rows=True))[0] == list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("text", [BODY, "1,Ann\n2,Bo\n"])
def test_a_table_without_a_header_is_refused(text):
    with pytest.raises(InputError, match="line 1, has .* where a column's name should be"):
        read(saved(text))

    assert read(DataFile("t.csv", delimiter=","))[0] == list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("header", ["land,2023,2024", ",0,1", "item,1,2", "land,size,10"])
def test_numbers_may_name_columns(header):
    assert list(read(saved(f"{header}\nx,3,4\ny,5,6\n"))[0][0]) == header.split(",")


def test_a_sum_by_chance_beside_an_empty_margin_is_data():
    assert len(read(saved(",id,name\n,1,a\n,2,b\n,3,c\n"))[0]) == 3


def test_a_long_table_from_a_pipe_streams_and_loses_only_its_total(monkeypatch):
    text = HEADER + f"{'x' * 1000},2\n" * 5000 + "Total,10000\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    tracemalloc.start()
    try:
        total = sum(int(row["qty"]) for _, row in read_rows("-"))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert total == 10_000
    assert peak < 2 << 20


def test_the_summary_and_the_sample_name_the_line(cli):
    saved(CLEAN + "Total,11\n")
    command = ("apply", "lower_text", "--set", "input_key=name", "--data", "t.csv", "--out")
    done = cli(*command, "out.csv")

    assert (done.status, Path("out.csv").read_text()) == (0, CLEAN.lower())
    assert "Left out t.csv, line 5, which is a total" in done.out
    assert "t.csv, line 5" in load_sample("t.csv", []).note
    assert cli(*command, "all.csv", "--all-rows", "--json").json["rows_out"] == 4
    with pytest.warns(UserWarning, match="line 5"):
        assert len(opwright.apply("lower_text", "t.csv", options={"input_key": "name"})) == 3
