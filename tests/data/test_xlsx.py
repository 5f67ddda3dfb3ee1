import zipfile
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pytest

from opwright import InputError
from opwright.data.readers import DataFile, read_file, read_rows

TABLE = [["city", "n"], ["Łódź", 1], ["Oslo", None], ["Köln", 2.5]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("rows.xlsx")
    return book


def edit_sheet(old, new):
    with zipfile.ZipFile("rows.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet2.xml"]
    with zipfile.ZipFile("rows.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(old, new))


def test_titles_blank_rows_and_margins_are_passed_over():
    workbook(data=[["Cities"], [], *([None, *row] for row in TABLE[:2]), [], [None, "Oslo"]])

    assert list(read_rows("rows.xlsx")) == [
        (4, {"city": "Łódź", "n": 1}),
        (6, {"city": "Oslo", "n": None}),
    ]


def test_a_note_beside_one_column_is_no_header():
    workbook(data=[["text"], ["a"], ["b", "check this"], ["c"], ["d"]])
    items = list(read_file(DataFile("rows.xlsx")))

    assert items[0] == (2, {"text": "a"})
    assert "column 2, which has no name" in items[1].reason


def test_cells_keep_their_types():
    values = [date(2024, 1, 2), datetime(2024, 1, 2), time(3, 4), True, "007", 420]
    book = workbook(data=[["day", "at", "time", "ok", "text", 2024], values])
    book["data"]["F2"].number_format = "00000"
    book.save("rows.xlsx")
    expected = {"day": "2024-01-02", "at": "2024-01-02T00:00:00", "time": "03:04:00"}

    assert next(read_rows("rows.xlsx")).row == expected | {
        "ok": True,
        "text": "007",
        "2024": "00420",
    }


def test_several_sheets_need_a_choice():
    workbook(one=TABLE, two=[["a"], [1]])

    assert list(read_rows(DataFile("rows.xlsx", sheet="two"))) == [(2, {"a": 1})]
    for sheet in (None, "three"):
        with pytest.raises(InputError, match='(?=.*--sheet).*"one", "two"'):
            list(read_rows(DataFile("rows.xlsx", sheet=sheet)))


def test_a_formula_gives_its_result_and_is_refused_without_one():
    workbook(data=[["a", "b"], [1, "=A2*2"], [2, "=A3*2"]])
    edit_sheet(b"<f>A2*2</f>", b"<f>A2*2</f><v>2</v>")
    first, second = read_file(DataFile("rows.xlsx"))

    assert first == (2, {"a": 1, "b": 2})
    assert "formula in B3 with no stored result" in second.reason


def test_a_wrong_stated_size_loses_no_rows():
    workbook(data=TABLE)
    edit_sheet(b'ref="A1:B4"', b'ref="A1:A2"')

    assert [row["n"] for _, row in read_rows("rows.xlsx")] == [1, None, 2.5]


def test_bad_workbooks_are_refused():
    workbook(data=TABLE)
    Path("cut.xlsx").write_bytes(Path("rows.xlsx").read_bytes()[:-50])
    edit_sheet(b"<sheetData>", b"<sheetData>" + b" " * (17 << 20))

    for name, message in (("cut", "not a whole xlsx"), ("rows", "unpacks to 17 MB")):
        with pytest.raises(InputError, match=message):
            list(read_rows(f"{name}.xlsx"))


def merged(rows, *ranges):
    book = workbook(data=rows)
    for cells in ranges:
        book["data"].merge_cells(cells)
    book.save("rows.xlsx")
    return [row for _, row in read_rows("rows.xlsx")]


def test_a_merged_cell_has_its_value_in_every_row_and_column():
    rows = [["Sales"], ["region", "q1", "q2"], ["North", 1, 2], [None, 3, 4], ["South", "closed"]]
    rows += [[None, 4, 6], ["Source: us"]]

    assert merged(rows, "A1:C1", "A3:A4", "A5:A6", "B5:C5", "A7:C8") == [
        {"region": "North", "q1": 1, "q2": 2},
        {"region": "North", "q1": 3, "q2": 4},
        {"region": "South", "q1": "closed", "q2": "closed"},
        {"region": "South", "q1": 4, "q2": 6},
    ]


def test_groups_merged_above_the_header_are_refused():
    rows = [["Region", 2023, None, 2024], [None, "Q1", "Q2", "Q1", "Q2"], ["North", 1, 2, 3, 4]]

    with pytest.raises(InputError, match="header, which must be one row"):
        merged(rows, "A1:A2", "B1:C1", "D1:E1")


def test_cells_merged_only_for_their_looks_change_nothing():
    rows = [["name", None, "n"], [], ["Ann", None, 1], [], ["Bo", None, 2]]

    assert merged(rows, "A1:B2", "C1:C2", "A3:B4", "C3:C4", "A5:B5") == [
        {"name": "Ann", "n": 1},
        {"name": "Bo", "n": 2},
    ]


def test_hidden_rows_and_columns_are_read():
    book = workbook(data=TABLE)
    book["data"].row_dimensions[3].hidden = book["data"].row_dimensions[9].hidden = True
    book["data"].column_dimensions["B"].hidden = True
    book.save("rows.xlsx")

    assert [row["n"] for _, row in read_rows("rows.xlsx")] == [1, None, 2.5]


def test_formatted_empty_cells_are_passed_over_and_endless_rows_refused():
    workbook(data=TABLE)
    far = b"".join(b'<row r="%d"><c r="XFD%d"/></row>' % (n, n) for n in range(5, 5000))
    edit_sheet(b"</sheetData>", far + b"</sheetData>")

    assert len(list(read_rows("rows.xlsx"))) == 3
    edit_sheet(b"</sheetData>", b'<row r="1000000000"/></sheetData>')
    with pytest.raises(InputError, match="over 1,048,576 rows"):
        list(read_rows("rows.xlsx"))


@pytest.mark.parametrize(
    "format, stored, value",
    [(27, 45293, "2024-01-02"), (58, 45293.5, "2024-01-02T12:00:00"), (32, 0.5, "12:00:00")],
)
def test_the_built_in_dates_of_east_asian_excel(format, stored, value):
    book = workbook(data=[["at", "n"], [stored, stored]])
    book["data"]["A2"].number_format = "0.00"
    book["data"]["A2"]._style.numFmtId = format
    book.save("rows.xlsx")

    assert list(read_rows("rows.xlsx")) == [(2, {"at": value, "n": stored})]
