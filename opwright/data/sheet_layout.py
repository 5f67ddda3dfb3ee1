"""What openpyxl's streaming reader does not tell: merged cells, hidden ones, and where values end.

Merges are stored after the cells, so this is a pass of its own over a sheet's XML.
"""

from array import array
from dataclasses import dataclass, field
from typing import IO
from xml.parsers import expat

MAX_ROWS, _MAX_COLUMNS = 1 << 20, 1 << 14
_TRUE = ("1", "true")


@dataclass(frozen=True)
class Merge:
    # columns count from 0 and rows from 1, as in Cells
    columns: range
    rows: range


@dataclass
class Layout:
    # by the row's number: how many columns reach to its last value or formula
    widths: "array[int]" = field(default_factory=lambda: array("H", [0]))
    merges: list[Merge] = field(default_factory=list)
    # only those that hold something
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    @property
    def last_row(self) -> int:
        return len(self.widths) - 1


def read_layout(xml: IO[bytes]) -> Layout:
    from openpyxl.utils import column_index_from_string, range_boundaries

    layout, hidden_columns = Layout(), set[int]()
    row = rows = column = 0
    row_is_hidden = False

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, rows, column, row_is_hidden
        tag = name.rpartition(":")[2]
        if tag == "c":
            letters = attributes.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
        elif tag == "extLst":
            # extensions use the same tags for other things
            column = 0
        elif tag in ("v", "is", "f") and row and column:
            if row > layout.last_row:
                layout.widths.frombytes(bytes(layout.widths.itemsize * (row - layout.last_row)))
            layout.widths[row] = column
            if row_is_hidden:
                layout.hidden_rows.add(row)
            if column - 1 in hidden_columns:
                layout.hidden_columns.add(column - 1)
        elif tag == "row":
            row, rows, column = int(float(attributes.get("r", row + 1))), rows + 1, 0
            row_is_hidden = attributes.get("hidden") in _TRUE
            if max(row, rows) > MAX_ROWS:
                raise ValueError(f"a sheet has over {MAX_ROWS:,} rows")
        elif tag == "col" and attributes.get("hidden") in _TRUE:
            last = min(int(attributes["max"]), _MAX_COLUMNS)
            hidden_columns.update(range(int(attributes["min"]) - 1, last))
        elif tag == "mergeCell":
            left, top, right, bottom = range_boundaries(attributes["ref"])
            if left and top and right and bottom:
                layout.merges.append(Merge(range(left - 1, right), range(top, bottom + 1)))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(xml)
    return layout
