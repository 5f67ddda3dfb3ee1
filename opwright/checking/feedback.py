"""Words a fault so that a model, or a person, can act on it."""

import difflib

from opwright.checking.evidence import Run
from opwright.sandbox.limits import Limits
from opwright.text import cut, printable, show


def explain(run: Run, keys: list[str], limits: Limits, names: list[str], first: list[str]) -> str:
    """`keys` are the data's fields, `names` those that the code reads, and `first` as in `show`."""
    fault = run.fault
    assert fault
    where = f"On {run.label}: " if run.label else ""
    message = f"RejectRow: {fault.message}" if fault.kind == "rejected" else fault.message
    lines = [where + cut(message, 600), _hint(run, keys, limits, names)]
    if len(run.before) == 1:
        lines.append(f"The failing row: {show(run.before[0], 600, first)}")
    elif 0 <= fault.row < len(run.before):
        lines.append(f"The last row read: {show(run.before[fault.row], 600, first)}")
    if fault.variables:
        lines.append(f"Its variables then: {printable(cut(fault.variables, 500))}")
    return "\n".join(filter(None, [*lines, cut(fault.traceback.strip(), 1500)]))


def near_field(name: str, keys: list[str]) -> str | None:
    """The field that `name` looks like a slip for."""
    lowered, name = {key.casefold(): key for key in keys}, name.casefold()
    containing = [key for key in lowered if len(key) > 2 and (name in key or key in name)]
    near = difflib.get_close_matches(name, lowered, 1) or containing
    return lowered[near[0]] if near else None


def no_such_field(name: str, keys: list[str]) -> str:
    nearest = near_field(name, keys) or next(iter(difflib.get_close_matches(name, keys, 1, 0)), "")
    guess = f" The nearest is {show(nearest, 80)}." if nearest else ""
    return f"The data has no field {show(name, 80)}.{guess} Its fields are {show(keys, 400)}."


def _hint(run: Run, keys: list[str], limits: Limits, names: list[str]) -> str:
    assert run.fault
    exception, subject = run.fault.exception, run.fault.subject
    if exception == "KeyError" and subject in keys:
        lacking = any(subject not in row for row in run.before)
        return f"Some rows lack {show(subject, 80)}: read it with row.get." if lacking else ""
    # any other key may have been looked up in a table, or deeper in the row
    if exception == "KeyError" and subject and (subject in names or near_field(subject, keys)):
        return no_such_field(subject, keys)
    # Python tells these two from other errors of their type only in its own words
    if exception == "TypeError" and "string indices" in run.fault.message:
        return (
            "That value is already a string, not a dict: use it as it is, with no [...] after it."
        )
    if exception == "ValueError" and "strptime" in run.fault.traceback:
        return "Guess no format: dateutil's parser.parse(text) reads most dates and times."
    if exception == "ModuleNotFoundError":
        return f"The package {show(subject, 80)} is not installed. Do without it, or install it."
    if exception == "PermissionError":
        return "The sandbox allows no network, no other programs and no files but its own folder's."
    if exception == "MemoryError":
        return f"It needs more than its {limits.memory_bytes >> 20} MB of memory."
    if exception == "EOFError":
        return "There is no one to answer input()."
    if exception == "SystemExit":
        return "Never exit: return a value, or raise RejectRow(reason) to set the row aside."
    return ""
