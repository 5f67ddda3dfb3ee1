"""Notices that no row holds what an operator reads, which `row.get` would let pass in silence."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

from opwright.operators.paths import slots, value_at

Row = dict[str, Any]

_ROWS_DESCRIBED = 1000
_FIELDS_DESCRIBED = 2000


class Field(NamedTuple):
    name: str
    # the kinds of value that the operator can use; empty when the field only has to be there
    kinds: tuple[str, ...] = ()
    # the constructor argument that names it, if one does
    option: str = ""
    is_path: bool = False
    # at a path to several values, the operator gets each alone rather than all as one
    one_by_one: bool = False


# fields of which at least one must be in some row
Need = tuple[Field, ...]


class Read(NamedTuple):
    """What the source says of one field, before the options are known."""

    # the field, or with `is_option` the argument that names one field or several
    name: str
    is_option: bool
    default: Any
    kinds: tuple[str, ...]
    # "always"; "optional" where another field will do; "never" for one that it only fills in
    needed: str
    is_path: bool = False
    # the argument is a text that names its fields in braces
    is_template: bool = False


def needs_of(
    reads: Iterable[Read], complete: bool, is_map: bool, options: Mapping[str, Any]
) -> list[Need]:
    """`complete` says that the operator has no way to read any other field."""
    needs: list[Need] = []
    wanted: list[Field] = []
    filled: list[Field] = []
    for read in reads:
        value = options.get(read.name, read.default) if read.is_option else read.name
        is_given = read.is_option and names_in(value) != names_in(read.default)
        for name in _in_braces(value) if read.is_template else names_in(value):
            one_by_one = is_map and (options.get("output_key") or name) == name
            option = read.name if read.is_option else ""
            field = Field(name, read.kinds, option, read.is_path, one_by_one)
            if read.needed == "always":
                needs.append((field,))
            elif read.needed == "optional" and is_given:
                needs.append((Field(name, (), option, read.is_path),))
            if read.needed == "never":
                filled.append(field)
            elif read.kinds or read.needed == "optional":
                wanted.append(field)
    if complete and wanted:
        needs.append((*wanted, *filled))
    return list(dict.fromkeys(needs))


def names_in(value: Any) -> list[str]:
    """The fields that an argument names: one, or a collection of them."""
    items = value if isinstance(value, list | tuple | set | dict) else [value]
    return sorted(item for item in items if isinstance(item, str) and item)


def _in_braces(template: Any) -> list[str]:
    return re.findall(r"\{(\w[\w ()/-]*)\}", str(template))


class InputWatch:
    """Looks at the rows that reach one operator, until each of its needs has been met."""

    def __init__(self, operator: str, needs: list[Need]) -> None:
        self.operator, self.needs, self.unmet = operator, list(needs), list(needs)
        self.rows = 0
        # for the message: the kinds of value in the fields that it reads, and in all the others
        self.found: dict[str, set[str]] = {}
        self.fields: dict[str, set[str]] = {}
        self.paths: dict[str, set[str]] = {}
        self.characters: dict[str, int] = {}

    def see(self, row: Row) -> None:
        self.rows += 1
        if self.rows <= _ROWS_DESCRIBED:
            self._describe(row, "", depth=4)
        for need in list(self.unmet):
            if any(self._holds(row, field) for field in need):
                self.unmet.remove(need)
                self._require_misspelt(need, row)

    def problem(self) -> str:
        """Why the rows so far do not suit the operator; empty if they do, or there were none."""
        if not (self.unmet and self.rows):
            return ""
        need = self.unmet[0]
        field = next((field for field in need if field.name in self.found), need[0])
        names = list(dict.fromkeys(field.name for field in need))
        if field.name in self.found:
            cause = (
                f"needs {_listed(field.kinds, 'or')} in the field {_quoted([field.name])}, "
                f"which holds only {_listed(self.found[field.name], 'and')}."
            )
        elif len(names) == 1:
            cause = f"reads the field {_quoted(names)}, which is in no row that reaches it."
        else:
            cause = f"reads the fields {_quoted(names)}, which are in no row that reaches it."
        nearest = self._nearest(field)
        guess = f" The nearest that it can read is {_quoted([nearest])}." if nearest else ""
        if field.name in self.paths and not field.is_path:
            guess = " Only input_key may be a path."
        remedy = f"Correct the option {field.option}" if field.option else "Correct its code"
        return (
            f"{self.operator} {cause}{guess} The rows have: {_quoted(self.fields) or 'no fields'}. "
            f"{remedy}, or the data."
        )

    def _holds(self, row: Row, field: Field) -> bool:
        if field.name in row:
            values = [row[field.name]]
        elif field.is_path and (places := slots(row, field.name)):
            each = [holder[key] for holder, key in places]
            values = each if field.one_by_one else [value_at(row, field.name)]
        else:
            return False
        kinds = {kind for value in values for kind in _kinds_of(value)}
        self.found.setdefault(field.name, set()).update(kinds)
        return not field.kinds or not kinds.isdisjoint(field.kinds)

    def _require_misspelt(self, need: Need, row: Row) -> None:
        """A field is not an optional one if the row has it, spelt "Zip Code" for "zip_code"."""
        names = {field.name for field in need}
        others = {_letters(key) for key in row if key not in names}
        for name, _, option, is_path, _ in need:
            if name not in row and not is_path and _letters(name) in others:
                added = (Field(name, (), option),)
                if added not in self.needs:
                    self.needs.append(added)
                    self.unmet.append(added)

    def _describe(self, value: Any, path: str, depth: int) -> None:
        inside: list[tuple[str, Any]] = []
        if isinstance(value, dict):
            inside = [(f"{path}.{key}" if path else str(key), item) for key, item in value.items()]
        elif isinstance(value, list):
            inside = [(f"{path}[]", item) for item in value[:3]]
        described = self.paths if path else self.fields
        for name, item in inside:
            if name in described or len(described) < _FIELDS_DESCRIBED:
                described.setdefault(name, set()).update(_kinds_of(item))
                if isinstance(item, str):
                    self.characters[name] = self.characters.get(name, 0) + len(item)
                if depth > 1:
                    self._describe(item, name, depth - 1)

    def _nearest(self, field: Field) -> str:
        """By its name, or failing that the one with the most text."""
        usable = {
            _letters(name): name
            for name, kinds in (self.fields | self.paths if field.is_path else self.fields).items()
            if name != field.name and (not field.kinds or not kinds.isdisjoint(field.kinds))
        }
        wanted = _letters(field.name)
        near = difflib.get_close_matches(wanted, usable, 1) or [n for n in usable if wanted in n]
        names = [usable[name] for name in near] or list(usable.values())
        return max(names, key=lambda name: self.characters.get(name, 0), default="")


def watched(
    rows: Iterable[Row], watch: InputWatch, error: Callable[[str], Exception]
) -> Iterator[Row]:
    """The rows, held back until they are seen to suit the operator.

    One row alone always passes: a caller may give them one by one, and any may lack a field.
    """
    held: list[Row] = []
    rest = iter(rows)
    if watch.unmet:
        for row in rest:
            held.append(copy(row))
            watch.see(row)
            if not watch.unmet:
                break
    if watch.unmet and len(held) > 1:
        raise error(watch.problem())
    yield from held
    yield from rest


def _kinds_of(value: Any) -> list[str]:
    if value is None or (isinstance(value, float) and value != value):
        return ["nulls"]
    if isinstance(value, str):
        with suppress(ValueError):
            float(value)
            return ["text", "numbers as text"]
        return ["text"] if value.strip() else ["empty text"]
    if isinstance(value, bool):
        return ["booleans"]
    if isinstance(value, dict):
        return ["objects"]
    if isinstance(value, list | tuple):
        return ["lists"]
    return ["numbers"]


def _listed(kinds: Iterable[str], word: str) -> str:
    *others, last = sorted(set(kinds) - {"numbers as text"})
    return f"{', '.join(others)} {word} {last}" if others else last


def _quoted(names: Iterable[str]) -> str:
    shown = [repr(name[:80]) for name in names]
    return ", ".join(shown if len(shown) <= 30 else [*shown[:30], "…"])


def _letters(name: Any) -> str:
    return re.sub(r"[\W_]", "", str(name)).casefold()
