"""Fills the templates, which escape all that they are given."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.responses import HTMLResponse

from opwright.authoring.narrowing import STAND_IN
from opwright.checking.changes import is_read
from opwright.data.records import Record
from opwright.operators.contract import Row
from opwright.views import html
from opwright.views.tables import RowTable, row_table
from opwright.views.values import compared
from opwright.web.workshop import Workshop


def url(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given, errors='surrogateescape')}" if given else path


def _size(path: Path) -> str:
    size = path.stat().st_size
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= factor:
            return f"{size / factor:,.1f} {unit}"
    return f"{size} bytes"


def _leading_fields(row: Row, reads: list[str]) -> list[str]:
    return [name for name in row if is_read(name, reads)] or list(row)[:4]


def _numbered(rows: list[Row], reads: list[str]) -> RowTable:
    return row_table([Record(place, row) for place, row in enumerate(rows, 1)], reads)


def _without_stand_in(side: object) -> object:
    """Of an answer's input or output. In a stream's rows it stays, to tell which is which."""
    if isinstance(side, dict) and side.get(STAND_IN) == 1:
        return {name: value for name, value in side.items() if name != STAND_IN}
    return side


_jinja = html.environment(Path(__file__).parent / "templates")
_jinja.filters |= {"size": _size, "without_stand_in": _without_stand_in}
_jinja.globals |= {"url": url, "leading_fields": _leading_fields, "numbered": _numbered}
_jinja.globals["compared"] = compared


def render(template: str, workshop: Workshop, status: int = 200, **values: Any) -> HTMLResponse:
    text = _jinja.get_template(template).render(model=workshop.model, folder=Path.cwd(), **values)
    return HTMLResponse(text.encode(errors="replace"), status)
