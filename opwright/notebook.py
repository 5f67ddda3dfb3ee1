"""Rows as a table in a notebook. Whatever they hold stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from opwright.text import cut, printable, show

_MOST_FIELDS, _CELL_CHARACTERS = 30, 200
_CELL = '<td style="text-align: left; white-space: pre-wrap" dir="auto">{}</td>'


def table(rows: Sequence[dict[str, Any]], first: Iterable[str] = ()) -> str:
    """`first` are the fields that come before the others."""
    names = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))[:_MOST_FIELDS]
    head = "".join(f"<th>{_text(cut(name, 80))}</th>" for name in names)
    body = "".join(f"<tr>{''.join(_cell(row, name) for name in names)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if rows else ""


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{_text(text)}</pre>' if text else ""


def block(*parts: str) -> str:
    # or a notebook would typeset what stands between two prices as a formula
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _cell(row: dict[str, Any], name: str) -> str:
    value = row.get(name, "")
    shown = (
        cut(value, _CELL_CHARACTERS) if isinstance(value, str) else show(value, _CELL_CHARACTERS)
    )
    return _CELL.format(_text(shown))


def _text(text: str) -> str:
    return escape(printable(text))
