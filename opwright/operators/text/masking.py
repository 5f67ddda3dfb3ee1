"""Puts placeholders in the place of what some finders find, and keeps JSON valid."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from opwright.operators.contract import RejectRow
from opwright.operators.json_values import edit_json, is_json

# gives the start and end of each find
Finder = Callable[[str], Iterator[tuple[int, int]]]
# what stands before a value in JSON that is part of a longer text
_JSON_KEY = re.compile(r'"\s{0,3}:\s{0,3}$')
_TYPESET = re.compile(
    r"[Ａ-Ｚａ-ｚ＠＋．（）\u00a0\u2007\u2009\u202f\u3000“”‘’]|(?<=\d)[‐‑‒–−－·](?=\d)"
)
_ASCII_MARKS = str.maketrans("“”‘’‐‑‒–−·", "\"\"''------")


def _plainly_typed(text: str) -> str:
    """Of the same length, with the digits, letters, spaces, dashes and quotes of ASCII."""
    if text.isascii():
        return text
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
    return _TYPESET.sub(
        lambda found: unicodedata.normalize("NFKC", found[0].translate(_ASCII_MARKS)), text
    )


def mask(
    whole: Any,
    finders: Mapping[str, Finder],
    field: str = "",
    questions: Mapping[str, str] | None = None,
) -> tuple[Any, dict[str, int]]:
    """Masks a text, a number, or all that a list or an object holds, and counts each kind.

    `questions` has the line that each reply in a chat answers.
    """
    counts = dict.fromkeys(map(str.lower, finders), 0)

    def masked(value: str, label: str = "", quote: str = '"') -> str:
        """The finders see the label before the value, since a number's name says what it is."""
        label = (questions or {}).get(value, label)
        value = label + value
        for kind, find in finders.items():
            parts, done = [], 0
            for start, end in find(_plainly_typed(value)):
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

    named = ""

    def in_json(key: str, value: str, is_text: bool) -> str:
        nonlocal named
        # in {"name": "API_KEY", "value": ...} the label is the value before
        if key.lower() == "value":
            key, named = named or key, ""
        elif key:
            named = value if key.lower() in ("name", "key") else ""
        if is_text and is_json(value):
            return edit_json(value, in_json, everything=True)
        label = re.sub(r"[\W\d_]+", " ", key[-60:]).strip()
        opening = "'" if '"' in value else '"'
        return masked(value, f'"{label}": {opening if is_text else ""}', quote="")

    def in_value(key: str, value: Any, is_alone: bool = False) -> Any:
        if isinstance(value, dict):
            made = {in_value("", name): in_value(str(name), item) for name, item in value.items()}
            if len(made) < len(value):
                raise RejectRow("two keys of one object would become the same placeholder")
            return made
        if isinstance(value, list | tuple):
            return [in_value(key, item) for item in value]
        # a column with gaps holds its whole numbers as floats
        plain = int(value) if isinstance(value, float) and value.is_integer() else value
        if not isinstance(plain, str | int):
            return value
        text = in_json(key, str(plain), is_alone or isinstance(plain, str))
        return value if text == str(plain) else text

    name = field.removesuffix("[]").rpartition(".")[2]
    if not isinstance(whole, str):
        return in_value(name, whole, is_alone=True), counts
    result = edit_json(whole, in_json, everything=True) if is_json(whole) else masked(whole)
    # a column's name, such as phone or password, says what a short value is, and excuses none
    if result == whole and len(whole) < 200 and name not in ("", "text", "content"):
        result = in_value(name, whole)
    return result, counts


def added(earlier: Any, counts: dict[str, int]) -> dict[str, int]:
    earlier = {} if earlier is None else earlier
    if not isinstance(earlier, dict):
        raise ValueError(f"The counts would replace {earlier!r:.60}. Set count_key to a new field.")
    return earlier | {kind: (earlier.get(kind) or 0) + count for kind, count in counts.items()}


def label_before(text: str, start: int, reach: int = 40) -> str:
    """The last words on the line before a value, in lower case. userPhone gives "user phone"."""
    before = text[max(start - reach, 0) : start].rstrip().rpartition("\n")[2]
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_*|]", " ", before).lower()


def touching(text: str, start: int, end: int) -> tuple[str, str]:
    """What is glued to a number on either side, up to a space, a mark or another script."""
    # an escaped line break sets it off, and so does the end of another long number
    left = re.sub(r"\\n|\d{7}(?=[a-f]*[g-z])", " ", text[max(start - 30, 0) : start])
    before = re.search(r"(?a)\w*\Z", left)
    after = re.match(r"(?a)(?:[a-zA-Z]+\d?)?_?", text[end : end + 30])
    return before[0] if before else "", after[0] if after else ""


def is_word(glued: str) -> bool:
    """Unlike a prefix such as ORD or txn_, and unlike the letters of a hash."""
    is_hash = re.fullmatch(r"[a-f]+\d", glued)
    return not is_hash and bool(re.fullmatch(r"[A-Z]?[a-z]{2,}(?:[A-Z][a-z]+)*\d?", glued))


def is_json_number(text: str, start: int) -> bool:
    return bool(_JSON_KEY.search(text[max(start - 8, 0) : start]))
