"""Notices that no row holds what an operator reads, which `row.get` would let pass in silence."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

from opwright.operators.chats import is_message, texts_of
from opwright.operators.paths import value_at, values_at

Row = dict[str, Any]

_ROWS_DESCRIBED = 100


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
    kinds: tuple[str, ...] = ()
    # false where another field will do
    required: bool = False
    # the argument is a text that names its fields in braces
    is_template: bool = False

    def names(self, options: Mapping[str, Any]) -> list[str]:
        value = options.get(self.name, self.default) if self.is_option else self.name
        if self.is_template:
            return re.findall(r"\{(\w[\w ()/-]*)\}", str(value))
        items = value if isinstance(value, list | tuple | set | dict) else [value]
        return sorted(item for item in items if isinstance(item, str) and item)


def needs_of(
    reads: Collection[Read], complete: bool, is_map: bool, options: Mapping[str, Any]
) -> list[Need]:
    """`complete` says that the operator has nothing to work on without any of its fields."""
    paths = [name for read in reads if read.name == "input_key" for name in read.names(options)]
    needs: list[Need] = []
    fields: list[Field] = []
    for read in reads:
        for name in read.names(options):
            option = read.name if read.is_option else ""
            one_by_one = is_map and (options.get("output_key") or name) == name
            field = Field(name, read.kinds, option, name in paths, one_by_one)
            fields.append(field)
            if read.required:
                needs.append((field,))
            elif read.names(options) != read.names({}):
                needs.append((field._replace(kinds=()),))
    if complete and fields:
        needs.append(tuple(fields))
    return list(dict.fromkeys(needs))


class InputWatch:
    """Looks at the rows that reach one operator, until each of its needs has been met."""

    def __init__(self, operator: str, needs: list[Need]) -> None:
        self.operator, self.unmet = operator, list(needs)
        self.met: set[Need] = set()
        self.rows = 0
        # for the message: the kinds of value in the fields that it reads, and in all the others
        self.found: dict[str, set[str]] = {}
        self.fields: dict[str, set[str]] = {}
        self.paths: dict[str, set[str]] = {}
        self.characters: Counter[str] = Counter()

    def see(self, row: Row) -> None:
        self.rows += 1
        if self.rows <= _ROWS_DESCRIBED:
            self._describe(row, "", depth=4)
        if met := [need for need in self.unmet if any(self._holds(row, field) for field in need)]:
            self.met.update(met)
            misspelt = [added for need in met for added in _misspelt(need, row)]
            self.unmet = [need for need in self.unmet + misspelt if need not in self.met]

    def add(self, other: "InputWatch") -> None:
        """Take in what was seen in another part of the rows."""
        self.rows += other.rows
        self.met |= other.met
        self.unmet = [n for n in dict.fromkeys(self.unmet + other.unmet) if n not in self.met]
        self.found |= other.found
        self.fields |= other.fields
        self.paths |= other.paths
        self.characters += other.characters

    def problem(self) -> str:
        """Why the rows so far do not suit the operator; empty if they do, or there were none."""
        if not (self.unmet and self.rows):
            return ""
        need = self.unmet[0]
        field = next((field for field in need if field.name in self.found), need[0])
        if field.name in self.found:
            cause = (
                f"needs {_listed(field.kinds, 'or')} in the field {field.name!r}, "
                f"which holds only {_listed(self.found[field.name], 'and')}."
            )
        else:
            names = " or ".join(repr(field.name) for field in need)
            cause = f"reads the field {names}, which is in no row that reaches it."
        if field.name in self.paths and not field.is_path:
            cause += " Only input_key may be a path."
        elif nearest := self._nearest(field):
            cause += f" The nearest that it can read is {nearest[:80]!r}."
        present = ", ".join(repr(name[:80]) for name in list(self.fields)[:30]) or "no fields"
        remedy = f"the option {field.option}" if field.option else "its code"
        return f"{self.operator} {cause} The rows have: {present}. Correct {remedy}, or the data."

    def _holds(self, row: Row, field: Field) -> bool:
        if field.name in row:
            values = [row[field.name]]
        elif field.is_path and (each := values_at(row, field.name)):
            values = each if field.one_by_one else [value_at(row, field.name)]
        else:
            return False
        kinds = {kind for value in values for kind in _kinds_of(value)}
        self.found.setdefault(field.name, set()).update(kinds)
        return not field.kinds or not kinds.isdisjoint(field.kinds)

    def _describe(self, value: Any, path: str, depth: int) -> None:
        inside: list[tuple[str, Any]] = []
        content = ""
        if path and is_message(value):
            content = "value" if "from" in value else "content"
            value = value | {content: "\n".join(texts_of(value))}
        if isinstance(value, dict):
            inside = [(f"{path}.{key}" if path else str(key), item) for key, item in value.items()]
        elif isinstance(value, list):
            inside = [(f"{path}[]", item) for item in value[:3]]
        described = self.paths if path else self.fields
        for name, item in inside:
            described.setdefault(name, set()).update(_kinds_of(item))
            # a message's role and ids are not its text
            if isinstance(item, str) and name.endswith(content):
                self.characters[name] += len(item)
            if depth > 1:
                self._describe(item, name, depth - 1)

    def _nearest(self, field: Field) -> str:
        """One inside it, or by its name, or failing that any: the one with the most text."""
        usable = {
            _letters(name): name
            for name, kinds in (self.fields | self.paths if field.is_path else self.fields).items()
            if name != field.name and (not field.kinds or not kinds.isdisjoint(field.kinds))
        }
        prefixes = (f"{field.name}.", f"{field.name}[")
        inside = [letters for letters, name in usable.items() if name.startswith(prefixes)]
        near = inside or difflib.get_close_matches(_letters(field.name), usable, 1) or usable
        return max((usable[name] for name in near), key=self.characters.__getitem__, default="")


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


def _misspelt(need: Need, row: Row) -> list[Need]:
    """A field is not an optional one if the row has it, spelt "Zip Code" for "zip_code"."""
    others = {_letters(key) for key in row.keys() - {field.name for field in need}}
    lacking = (field for field in need if field.name not in row and not field.is_path)
    return [(field._replace(kinds=()),) for field in lacking if _letters(field.name) in others]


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


def _letters(name: Any) -> str:
    return re.sub(r"[\W_]", "", str(name)).casefold()
