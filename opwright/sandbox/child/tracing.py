"""Runs an operator whose source has probes in it, and follows each row's output with a note.

A probe leaves a mark, a number that says where it stands and what it saw. It calls none of the
operator's own code, and hands on whatever value it was given.
"""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from opwright.operators.contract import (
    ContractError,
    RejectRow,
    Row,
    bound_method,
    kept,
    mapped,
    whole_rows,
)
from opwright.operators.loading import base_of, build
from opwright.sandbox.child.faults import FILENAME

# a note is {NOTE: marks}, with FAULT: [kind, exception, message] where the row raised
NOTE, FAULT = "opwright:marks", "opwright:fault"
# what a probe saw is added to its number; from GROUP on, the groups or affixes that matched
NO, TIE, IN_WORD, GROUP, OUTCOMES = 1, 2, 3, 4, 16
_ORDERED = {int, float, str, Decimal, date, datetime, timedelta}


class Probes(threading.local):
    def __init__(self) -> None:
        self.marks: set[int] = set()
        self.reach = self.marks.add
        self._left: dict[int, Any] = {}

    def test(self, probe: int, value: Any) -> Any:
        if value is True or value is False:
            self.reach(probe if value else probe + NO)
        return value

    def left(self, probe: int, value: Any) -> Any:
        self._left[probe] = value
        return value

    def right(self, probe: int, value: Any) -> Any:
        left = self._left.get(probe)
        if type(value) in _ORDERED and type(left) in _ORDERED or _are_plain_tuples(left, value):
            try:
                if left == value:
                    self.reach(probe + TIE)
            except ArithmeticError:
                pass
        return value

    def within(self, probe: int, text: Any) -> Any:
        if _in_a_word(self._left.get(probe), text):
            self.reach(probe + IN_WORD)
        return text

    def affix(self, probe: int, method: Any, /, *arguments: Any, **named: Any) -> Any:
        found = method(*arguments, **named)
        if found is True and arguments:
            text, wanted = getattr(method, "__self__", None), arguments[0]
            if _in_a_word(wanted, text):
                self.reach(probe + IN_WORD)
            if type(text) is str and type(wanted) is tuple:
                for mark, choice in enumerate(wanted[: OUTCOMES - GROUP], probe + GROUP):
                    if type(choice) is str and method(choice):
                        self.reach(mark)
        return self.test(probe, found)

    def search(self, probe: int, found: Any) -> Any:
        if type(found) is re.Match:
            self.reach(probe)
            for mark, text in enumerate(found.groups()[: OUTCOMES - GROUP], probe + GROUP):
                if text:
                    self.reach(mark)
        elif found is None or type(found) is list:
            self.reach(probe if found else probe + NO)
        return found

    def look_up(self, probe: int, get: Any, /, *arguments: Any, **named: Any) -> Any:
        value = get(*arguments, **named)
        table = getattr(get, "__self__", None)
        if type(table) is dict and type(arguments[0]) in _ORDERED:
            self.reach(probe if arguments[0] in table else probe + NO)
        return value

    def replace(self, probe: int, method: Any, /, *arguments: Any, **named: Any) -> Any:
        value = method(*arguments, **named)
        if type(value) is str:
            text = getattr(method, "__self__", None)
            if type(text) is not str and len(arguments) > 1:
                # the text is the third argument of `re.sub`, and the second of a pattern's `sub`
                text = arguments[1] if type(text) is re.Pattern else arguments[:3][-1]
            same = type(text) is str and text == value
            self.reach(probe + NO if same else probe)
        return value

    def note(self, error: BaseException | None = None) -> Row:
        note: Row = {NOTE: [*self.marks]}
        self.marks.clear()
        if error is not None:
            kind = "rejected" if isinstance(error, RejectRow) else "raised"
            note[FAULT] = [kind, type(error).__name__, str(error)[:300]]
        return note


probes = Probes()


def _are_plain_tuples(left: Any, right: Any) -> bool:
    return type(left) is type(right) is tuple and _ORDERED.issuperset(map(type, left + right))


def _in_a_word(part: Any, text: Any) -> bool:
    """As "male" is in "female"."""
    if type(part) is not str or type(text) is not str or len(part) < 3 or part not in text:
        return False
    before, _, after = text.partition(part)
    joins_before = before[-1:].isalpha() and part[0].isalpha()
    return joins_before or (after[:1].isalpha() and part[-1].isalpha())


def traced(source: str, base: str, options: Row, serving: Any) -> Callable[[Any], Any]:
    """Takes the place of the base's method. A filter runs as a map, so that each row has a note."""
    operator = build(source, FILENAME, options, serving)
    if base_of(operator) != base:
        raise ContractError(f"It is no {base}.")
    method = bound_method(operator, base)
    probes.marks.clear()

    def one_row(given: Row) -> Row:
        # the worker adds the result to the row that it gave, which the operator must not see
        row = given.copy()
        given.clear()
        try:
            if base == "MapOperator":
                return mapped(row, method(row)) | probes.note()
            return {"kept": kept(method(row)), **probes.note()}
        except (Exception, SystemExit) as error:
            return probes.note(error)

    def expand(row: Row) -> Iterator[Row]:
        try:
            yield from whole_rows(method(row), "expand")
            yield probes.note()
        except (Exception, SystemExit) as error:
            yield probes.note(error)

    if base == "StreamOperator":
        return lambda rows: _stream(method, iter(rows))
    return expand if base == "ExpandOperator" else one_row


def _stream(method: Callable[[Any], Any], rows: Iterator[Row]) -> Iterator[Row]:
    """A row's note covers all that happens until the next row is asked for."""
    notes: list[Row] = []
    # a stream that sorts gives nothing until the end, so its notes pile up; equal ones are shared
    shared: dict[tuple[int, ...], Row] = {}
    in_hand = False

    def put_down(error: Exception | None = None) -> None:
        nonlocal in_hand
        note = probes.note(error)
        if len(notes) > 1000 and error is None:
            note = shared.setdefault(tuple(note[NOTE]), note)
        if in_hand:
            notes.append(note)
        in_hand = False

    def handed_out() -> Iterable[Row]:
        nonlocal in_hand
        probes.marks.clear()
        for row in rows:
            in_hand = True
            yield row
            put_down()

    last: Row = {NOTE: []}
    while True:
        try:
            for row in whole_rows(method(handed_out()), "transform"):
                yield from notes
                notes.clear()
                yield row
            put_down()
        except Exception as error:
            if in_hand:
                # it starts again after the row that broke it, so that other kinds are found too
                put_down(error)
                continue
            last = probes.note(error)
        break
    yield from notes
    # one for each row that it never asked for, and one for the stream as a whole
    yield from (last for _ in rows)
    yield last
