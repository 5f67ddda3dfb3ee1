"""Puts placeholders in the place of what some finders find, and keeps JSON valid."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from opwright.operators.json_values import edit_json, is_json

# gives the start and end of each find
Finder = Callable[[str], Iterator[tuple[int, int]]]
# what stands before a value in JSON that is part of a longer text
_JSON_KEY = re.compile(r'"\s{0,3}:\s{0,3}$')


def mask(text: str, finders: Mapping[str, Finder]) -> tuple[str, dict[str, int]]:
    """Also gives the number of finds of each kind."""
    counts = dict.fromkeys(map(str.lower, finders), 0)

    def masked(value: str, label: str = "", quote: str = '"') -> str:
        """The finders see the label before the value, since a number's name says what it is."""
        value = label + value
        for kind, find in finders.items():
            parts, done = [], 0
            for start, end in find(value):
                if start >= max(done, len(label)):
                    is_number = value[start:end].isdigit() and is_json_number(value, start)
                    parts += [
                        value[done:start],
                        f"{quote}[{kind}]{quote}" if is_number else f"[{kind}]",
                    ]
                    done = end
                    counts[kind.lower()] += 1
            value = "".join(parts) + value[done:]
        return value[len(label) :]

    def in_json(key: str, value: str, is_text: bool) -> str:
        if is_text and is_json(value):
            return edit_json(value, in_json, everything=True)
        label = re.sub(r"[^a-zA-Z\u4e00-\u9fff]+", " ", key[-60:])
        return masked(value, f'"{label}": "' if is_text else f'"{label}": ', quote="")

    result = edit_json(text, in_json, everything=True) if is_json(text) else masked(text)
    return result, counts


def added(earlier: Any, counts: dict[str, int]) -> dict[str, int]:
    earlier = {} if earlier is None else earlier
    if not isinstance(earlier, dict):
        raise ValueError(f"The counts would replace {earlier!r:.60}. Set count_key to a new field.")
    return earlier | {kind: (earlier.get(kind) or 0) + count for kind, count in counts.items()}


def label_before(text: str, start: int) -> str:
    """The last words on the line before a value, in lower case. userPhone gives "user phone"."""
    before = text[max(start - 40, 0) : start].rstrip().rpartition("\n")[2]
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", before).lower()


def is_json_number(text: str, start: int) -> bool:
    return bool(_JSON_KEY.search(text[max(start - 8, 0) : start]))
