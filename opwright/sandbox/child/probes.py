"""What a probed operator's source calls, so that running it tells the path that a row takes.

A probe leaves a mark, a number that says where it stands and what it saw. It calls none of the
operator's own code, and hands on whatever value it was given.
"""

import re
import threading
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

# what a probe saw is added to its number; from GROUP on, the groups or affixes that matched
NO, TIE, IN_WORD, GROUP, OUTCOMES = 1, 2, 3, 4, 16
_ORDERED = {int, float, str, Decimal, date, datetime, timedelta}


class _Thread(threading.local):
    def __init__(self) -> None:
        self.marks: set[int] = set()
        self.reach = self.marks.add
        # by probe, the left side of its comparison
        self.left: dict[int, Any] = {}


thread = _Thread()


def test(probe: int, value: Any) -> Any:
    if value is True or value is False:
        thread.reach(probe if value else probe + NO)
    return value


def left(probe: int, value: Any) -> Any:
    thread.left[probe] = value
    return value


def right(probe: int, value: Any) -> Any:
    other = thread.left.get(probe)
    if type(value) in _ORDERED and type(other) in _ORDERED or _are_plain_tuples(other, value):
        try:
            if other == value:
                thread.reach(probe + TIE)
        except ArithmeticError:
            pass
    return value


def within(probe: int, text: Any) -> Any:
    if _in_a_word(thread.left.get(probe), text):
        thread.reach(probe + IN_WORD)
    return text


def affix(probe: int, method: Any, /, *arguments: Any, **named: Any) -> Any:
    found = method(*arguments, **named)
    if found is True and arguments:
        text, wanted = getattr(method, "__self__", None), arguments[0]
        if _in_a_word(wanted, text):
            thread.reach(probe + IN_WORD)
        if type(text) is str and type(wanted) is tuple:
            for mark, choice in enumerate(wanted[: OUTCOMES - GROUP], probe + GROUP):
                if type(choice) is str and method(choice):
                    thread.reach(mark)
    return test(probe, found)


def search(probe: int, found: Any) -> Any:
    if type(found) is re.Match:
        thread.reach(probe)
        for mark, text in enumerate(found.groups()[: OUTCOMES - GROUP], probe + GROUP):
            if text:
                thread.reach(mark)
    elif found is None or type(found) is list:
        thread.reach(probe if found else probe + NO)
    return found


def look_up(probe: int, get: Any, /, *arguments: Any, **named: Any) -> Any:
    value = get(*arguments, **named)
    table = getattr(get, "__self__", None)
    if type(table) is dict and type(arguments[0]) in _ORDERED:
        thread.reach(probe if arguments[0] in table else probe + NO)
    return value


def replace(probe: int, method: Any, /, *arguments: Any, **named: Any) -> Any:
    value = method(*arguments, **named)
    if type(value) is str:
        text = getattr(method, "__self__", None)
        if type(text) is not str and len(arguments) > 1:
            # the text is the third argument of `re.sub`, and the second of a pattern's `sub`
            text = arguments[1] if type(text) is re.Pattern else arguments[:3][-1]
        same = type(text) is str and text == value
        thread.reach(probe + NO if same else probe)
    return value


def _are_plain_tuples(left: Any, right: Any) -> bool:
    return type(left) is type(right) is tuple and _ORDERED.issuperset(map(type, left + right))


def _in_a_word(part: Any, text: Any) -> bool:
    """As "male" is in "female"."""
    if type(part) is not str or type(text) is not str or len(part) < 3 or part not in text:
        return False
    before, _, after = text.partition(part)
    joins_before = before[-1:].isalpha() and part[0].isalpha()
    return joins_before or (after[:1].isalpha() and part[-1].isalpha())
