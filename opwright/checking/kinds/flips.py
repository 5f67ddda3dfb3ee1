"""Finds rows whose result a small change to the code would flip, by changing the row instead.

A result should not hang on spaces, case or a number's type, and should hang on a number's sign.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from opwright.checking.kinds.census import Kind
from opwright.checking.kinds.running import Runner
from opwright.checking.kinds.traits import case_of
from opwright.operators.contract import Row
from opwright.text import show

# one number, and signs that change what it means
_AMOUNT, _SIGNS = re.compile(r"\D*[\d.,]+\D*"), ("-", "()", "%", "$", "€", "£")


def flip_of(runner: Runner, fields: list[str], kind: Kind, output: list[Row], ordinary: Row) -> str:
    """Runs the row again, spelled as the `ordinary` row is. Empty if nothing is amiss."""
    row = kind.record.row

    def changes(field: str, value: Any) -> bool | None:
        rows = [{**row, field: value} if other is row else other for _, other in kind.context]
        _, again, fault = runner.whole(rows)
        # the field itself may only be passed on
        restored = [{**r, field: row[field]} if r.get(field) == value else r for r in again]
        return None if fault else _loosely(output) not in (_loosely(again), _loosely(restored))

    numbers = any(type(v) in (int, float) and v != row.get(k) for r in output for k, v in r.items())
    for field in fields:
        value, usual = row.get(field), ordinary.get(field)
        for how, respelled in _respelled(value, usual):
            if changes(field, respelled):
                return f"the result would change if {show(field, 80)} were {how}"
        if numbers and isinstance(value, str) and _AMOUNT.fullmatch(value):
            for sign in _SIGNS:
                bare = value.translate(dict.fromkeys(map(ord, sign)))
                if bare != value and sign[0] not in str(usual) and changes(field, bare) is False:
                    return f"the result is the same without the {show(sign)} in {show(field, 80)}"
    return ""


def _respelled(value: Any, usual: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, bool) or value is None:
        return
    if isinstance(value, int | float) and isinstance(usual, str):
        yield "text", str(value)
    if not isinstance(value, str):
        return
    if value != value.strip():
        yield "trimmed", value.strip()
    if type(usual) in (int, float):
        with suppress(ValueError):
            yield "a number", type(usual)(value)
    elif isinstance(usual, str) and case_of(usual) not in ("", case_of(value)):
        for change in (str.lower, str.capitalize, str.title, str.upper):
            if change(usual) == usual and change(value) != value:
                yield "in the usual case", change(value)
                break


def _loosely(value: Any) -> Any:
    """The same for a value and its respelling, which may just be passed through."""
    if isinstance(value, dict):
        return {key: _loosely(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_loosely(item) for item in value]
    return str(value).strip().lower().removesuffix(".0")
