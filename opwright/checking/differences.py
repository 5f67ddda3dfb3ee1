"""Says in words how one value differs from the one expected, where that is easy to overlook."""

from os.path import commonprefix
from typing import Any

from opwright.text import show


def how_it_differs(expected: Any, got: Any) -> str:
    """Empty where the two values, side by side, say it as well."""
    if isinstance(expected, str) and isinstance(got, str):
        return _texts(expected, got)
    if type(expected) in (int, float) and type(got) in (int, float):
        return _numbers(expected, got)
    if isinstance(expected, list) and isinstance(got, list) and len(expected) != len(got):
        return f"it has {len(got)} items, not {len(expected)}"
    return ""


def _texts(expected: str, got: str) -> str:
    if expected.casefold() == got.casefold():
        return "only the case differs"
    if sorted(expected) == sorted(got):
        return "only the order differs"
    short, long = sorted((expected, got), key=len)
    only_at_the_end = long.endswith(short) and not long.startswith(short)
    start = "" if only_at_the_end else commonprefix([expected, got])
    rests = expected[len(start) :], got[len(start) :]
    end = commonprefix([rest[::-1] for rest in rests])[::-1]
    wanted, found = (rest.removesuffix(end) for rest in rests)
    # a character or two in common is chance
    if len(start + end) < len(short) / 2 or not start + end:
        return ""
    if not start:
        where = "at the start"
    elif end:
        where = f"after {show(start[-20:])}"
    else:
        where = "at the end"
    if not found:
        return f"it lacks {show(wanted, 80)} {where}"
    if not wanted:
        return f"it has an extra {show(found, 80)} {where}"
    return f"it has {show(found, 80)} in place of {show(wanted, 80)} {where}"


def _numbers(expected: float, got: float) -> str:
    if isinstance(got, float):
        for places in range(10):
            if round(got, places) == expected:
                return f"it is not rounded to {places} decimals"
    return "only the sign differs" if expected == -got else ""
