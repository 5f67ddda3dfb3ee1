"""The options that say how a side table is read, in place of the flags that --data has."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opwright.data.files import DataFile
from opwright.errors import InputError
from opwright.operators.side_tables import READING_OPTIONS
from opwright.text import show

_INSTEAD_OF = {
    "--all-rows": "--set {}_all_rows=true",
    "--backslashes": "--set {}_backslashes=true",
    "--encoding cp1252": "--set {}_encoding=cp1252",
    "--encoding": "{}_encoding",
    "--delimiter": "{}_delimiter",
    "--sheet": "{}_sheet",
    "--type": "{}_types",
    "or, for --data,": "or",
}
# what is in quotes is the user's own text
_FLAG = re.compile(rf'(?<= )"(?:[^"\\]|\\.)*"|(?<!\S)(?:{"|".join(_INSTEAD_OF)})(?![\w-])')


def data_file(name: str, path: Path, options: Mapping[str, Any]) -> DataFile:
    given = {option: options.get(f"{name}_{option}") for option in READING_OPTIONS}
    checked = {
        option: _checked(f"{name}_{option}", option, value)
        for option, value in given.items()
        if value is not None
    }
    return DataFile(path.absolute(), **checked)


def with_own_options(message: str, name: str) -> str:
    """A reader's message, with the flags that it names changed to the table's options."""

    def instead(found: re.Match[str]) -> str:
        return _INSTEAD_OF[found[0]].format(name) if found[0] in _INSTEAD_OF else found[0]

    return _FLAG.sub(instead, message)


def how_to_give(name: str) -> str:
    *others, last = (f"{name}_{option}" for option in READING_OPTIONS)
    return (
        f"It is read by its own options, {', '.join(others)} and {last}: give them with "
        "--set NAME=VALUE, or under `set` in a job."
    )


def _checked(key: str, option: str, value: Any) -> Any:
    if option in ("all_rows", "backslashes"):
        is_right, wanted = isinstance(value, bool), "true or false, in lower case"
    elif option == "types":
        is_right, wanted = isinstance(value, Mapping), f"""it like '{key}={{"qty": "int"}}'"""
    else:
        # as a number, the sheet 1.10 would be the sheet 1.1
        is_right = type(value) is int or isinstance(value, str)
        wanted = f"""text, in quotes if it looks like a number: '{key}="1.10"'"""
        value = str(value) if is_right else value
    if not is_right:
        raise InputError(f"{key} is {show(str(value), 60)}. Give {wanted}.")
    return value
