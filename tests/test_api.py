"""What only Python callers use: the options for reading a file, and a result in a notebook."""

from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

import opwright
from tests.helpers import ROWS
from tests.scripted import fenced

LOWER = 'def map(self, row):\n    return {"text": row["text"].lower()}'


@pytest.mark.parametrize(
    "name, reading",
    [("rows.csv", {"encoding": "cp1252", "delimiter": "~"}), ("rows.xlsx", {"sheet": "New"})],
)
def test_each_function_reads_a_file_as_it_is_told(model, name, reading):
    Path("rows.csv").write_bytes("id~text\r\nA~CAFÉ\r\n".encode("cp1252"))
    book = openpyxl.Workbook()
    for sheet, text in ((book.active, "OLD"), (book.create_sheet("New"), "CAFÉ")):
        sheet.append(["id", "text"])
        sheet.append(["A", text])
    book.save("rows.xlsx")
    model.replies = [fenced(LOWER)]
    expected = [{"id": "A", "text": "café"}]

    assert opwright.write("lower-case text", name, **reading).preview[0].after == expected
    assert opwright.check("lower_text", name, **reading).preview[0].after == expected
    assert opwright.apply("lower_text", name, **reading) == expected


@pytest.mark.parametrize(
    "data, reading, said",
    [
        (ROWS, {"encoding": "cp1252"}, "how to read a file"),
        (None, {"delimiter": ";"}, "how to read a file"),
        ("rows.xlsx", {"sheet": 0}, "by its name"),
        ("rows.csv", {"encoding": "western"}, "not a text encoding"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(data, reading, said):
    with pytest.raises(opwright.InputError, match=said):
        opwright.check("lower_text", data, **reading)


def test_a_notebook_shows_the_code_and_what_came_of_it():
    result = opwright.Result(
        operator_code="a\nb\n", verdict="failed", proof="No.", error="\x1b[2J", warnings=["Odd."]
    )
    shown = []
    result._repr_pretty_(SimpleNamespace(text=shown.append), False)
    *start, error, warning = shown[0].splitlines()

    assert (start, warning) == (["a", "b", "", "Verdict: failed. No."], "Warning: Odd.")
    assert "[2J" in error
    assert "\x1b" not in error
