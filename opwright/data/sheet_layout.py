"""What openpyxl's streaming reader does not tell of a sheet.

Merges are stored after the cells, so this is a pass of its own over the sheet's XML.
"""

from dataclasses import dataclass, field
from typing import Any

_MAX_ROWS = 1 << 20
_ROW, _MERGE, _FORMULA, _VALUE = (
    "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}" + name
    for name in ("row", "mergeCell", "f", "v")
)


@dataclass
class Layout:
    # as far as there are values or formulas: some programs state a wrong size
    height: int = 0
    width: int = 0
    # by the number of their first row, the CellRanges of the merged cells
    merges: dict[int, list[Any]] = field(default_factory=dict)
    # by the number of its row, a cell whose formula no spreadsheet has yet computed
    uncomputed: dict[int, str] = field(default_factory=dict)


def read_layout(sheet: Any) -> Layout:
    from xml.etree.ElementTree import iterparse

    from openpyxl.utils import coordinate_to_tuple, get_column_letter
    from openpyxl.worksheet.cell_range import CellRange

    layout, row = Layout(), 0
    # openpyxl has no public way to a sheet's XML
    with sheet._get_source() as xml:
        for _, element in iterparse(xml):
            if element.tag == _MERGE:
                merge = CellRange(element.attrib["ref"])
                layout.merges.setdefault(merge.min_row, []).append(merge)
            if element.tag != _ROW:
                continue
            row, column = int(float(element.get("r", row + 1))), 0
            if row > _MAX_ROWS:
                raise ValueError(f"a sheet has over {_MAX_ROWS:,} rows")
            for cell in element:
                place = cell.get("r")
                column = coordinate_to_tuple(place)[1] if place else column + 1
                if len(cell):
                    layout.height, layout.width = row, max(layout.width, column)
                has_result = cell.findtext(_VALUE) or cell.get("t", "n") != "n"
                if cell.find(_FORMULA) is not None and not has_result:
                    layout.uncomputed.setdefault(row, f"{get_column_letter(column)}{row}")
            element.clear()
    return layout
