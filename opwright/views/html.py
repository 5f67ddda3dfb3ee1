"""Jinja and the stylesheet, set up so that data stays text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from opwright.text import count, cut, dollars, printable
from opwright.views.listings import diff, listing
from opwright.views.values import view_of

_FOLDER = Path(__file__).parent


def environment(*folders: Path) -> Environment:
    """Finds `rows.html`, `code.html` and the templates in `folders`."""
    jinja = Environment(
        loader=FileSystemLoader([*folders, _FOLDER / "templates"]),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {"count": count, "cut": cut, "number": "{:,}".format, "view": view_of}
    jinja.filters |= {"dollars": dollars, "listing": listing, "diff": diff}
    return jinja


def stylesheet() -> str:
    return (_FOLDER / "views.css").read_text(encoding="utf-8")


def _as_text(value: Any) -> Any:
    """Control characters are spelled out. Markup, which is a kind of str, is ours."""
    return printable(value) if type(value) is str else value
