"""Finds rows whose result a small change to the code would flip, by changing the row instead.

A result should not hang on spaces, case or a number's type, and should hang on a sign or a unit.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from opwright.checking.kinds.census import Kind
from opwright.checking.kinds.describer import Describer
from opwright.checking.kinds.running import Runner
from opwright.checking.kinds.traits import WORD, case_of
from opwright.operators.contract import Row
from opwright.text import show

# one number, and signs that change what it means
_AMOUNT, _SIGNS = re.compile(r"\D{0,20}\d[\d.,]*\D{0,20}"), ("-", "()", "%", "$", "€", "£")
_TOKEN = re.compile(rf"{WORD.pattern}|[^\w\s]")
_SYNTAX = re.compile(r"\\[a-zA-Z]|\w-\w|\(\?:|(?<!\\)[(){}?*+|^]")
_SPELLING = ("type", "layout", "punctuation", "digits")


@dataclass
class Flips:
    # in words, where the result is not as it should be
    amiss: list[str] = field(default_factory=list)
    # the fields and aspects that the operator was seen to cope with, or that its code spells out
    handled: set[tuple[str, str]] = field(default_factory=set)


def flips_of(
    runner: Runner, describer: Describer, kind: Kind, output: list[Row], plain: Row
) -> Flips:
    """Runs the row again, spelled more as the `plain` row is."""
    row, flips = kind.record.row, Flips()

    def changes(name: str, value: Any) -> bool:
        rows = [{**row, name: value} if other is row else other for _, other in kind.context]
        _, again, fault = runner.whole(rows)
        # the field itself may only be passed on
        restored = [{**r, name: row[name]} if r.get(name) == value else r for r in again]
        return bool(fault) or _loosely(output) not in (_loosely(again), _loosely(restored))

    numbers = any(type(v) in (int, float) and v != row.get(k) for r in output for k, v in r.items())
    spelled = _spelled(describer.texts.difference(row))
    for name in describer.fields:
        value, usual, shown = row.get(name), plain.get(name), show(name, 80)
        odd = _tokens(value) - _tokens(usual)
        if odd and odd <= spelled:
            flips.handled.update((name, aspect) for aspect in ("label", "unit", *_SPELLING))
        for how, respelled, aspects in _respelled(value, usual):
            if changes(name, respelled):
                flips.amiss.append(f"the result would change if {shown} were {how}")
            else:
                flips.handled.update((name, aspect) for aspect in aspects)
        for part, bare in _without_a_part(value, str(usual)) if numbers else ():
            if changes(name, bare):
                flips.handled.update((name, aspect) for aspect in ("unit", *_SPELLING))
            else:
                flips.amiss.append(f"the result is the same without the {show(part)} in {shown}")
    if flips.amiss:
        flips.handled.clear()
    return flips


def _tokens(value: Any) -> set[str]:
    """Its words and its signs."""
    return set(_TOKEN.findall(value.lower())) if isinstance(value, str) else set()


def _spelled(texts: set[str]) -> set[str]:
    """The tokens that the code's own texts have, apart from the syntax of regular expressions."""
    plain = (_SYNTAX.sub(" ", text) if "\\" in text or "[" in text else text for text in texts)
    return _tokens(" ".join(plain))


def _respelled(value: Any, usual: Any) -> Iterator[tuple[str, Any, tuple[str, ...]]]:
    """How, the new value, and the aspects in which it differs."""
    if type(value) in (int, float) and isinstance(usual, str):
        yield "text", str(value), _SPELLING
    if not isinstance(value, str) or not value.strip():
        return
    if value != value.strip():
        yield "trimmed", value.strip(), ("padding",)
    if type(usual) in (int, float):
        with suppress(ValueError):
            yield "a number", int(value) if value.isdecimal() else float(value), _SPELLING
    elif isinstance(usual, str) and case_of(usual) not in ("", case_of(value)):
        for change in (str.lower, str.capitalize, str.title, str.upper):
            if change(usual) == usual and change(value) != value:
                yield "in the usual case", change(value), ("case",)
                break


def _without_a_part(value: Any, usual: str) -> Iterator[tuple[str, str]]:
    """Each sign or word of an amount that the usual one lacks, and the amount without it."""
    if not isinstance(value, str) or not _AMOUNT.fullmatch(value):
        return
    for sign in _SIGNS:
        if sign[0] in value and sign[0] not in usual:
            yield sign, value.translate(dict.fromkeys(map(ord, sign)))
    for word in WORD.findall(value):
        if word.lower() not in WORD.findall(usual.lower()):
            yield word, value.replace(word, "").strip()


def _loosely(value: Any) -> Any:
    """The same for a value and its respelling, which may just be passed through."""
    if isinstance(value, dict):
        return {key: _loosely(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_loosely(item) for item in value]
    return str(value).strip().lower().removesuffix(".0")
