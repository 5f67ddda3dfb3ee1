"""Finds rows whose result hangs on a detail: a `strip`, `lower` or `float` more would change it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from opwright.checking.kinds.census import Kind
from opwright.checking.kinds.running import Runner
from opwright.checking.kinds.traits import case_of
from opwright.operators.contract import Row
from opwright.text import show


def flip_of(runner: Runner, fields: list[str], kind: Kind, output: list[Row], ordinary: Row) -> str:
    """Runs the row again, spelled as the `ordinary` row is. Empty if that changes nothing."""
    row = kind.record.row
    for field in fields:
        for how, value in _respelled(row.get(field), ordinary.get(field)):
            rows = [{**row, field: value} if other is row else other for _, other in kind.context]
            _, again, fault = runner.whole(rows)
            if not fault and _loosely(again) != _loosely(output):
                return f"the result would change if {show(field, 80)} were {how}"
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
