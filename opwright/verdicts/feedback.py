"""Words a fault so that a model, or a person, can act on it."""

import difflib

from opwright.sandbox.limits import Limits
from opwright.text import cut, show
from opwright.verdicts.evidence import Run


def explain(run: Run, keys: list[str], limits: Limits) -> str:
    fault = run.fault
    assert fault
    where = f"On {run.label}: " if run.label else ""
    message = f"RejectRow: {fault.message}" if fault.kind == "rejected" else fault.message
    lines = [where + cut(message, 600), _hint(run, keys, limits)]
    if len(run.before) == 1:
        lines.append(f"The failing row: {show(run.before[0], 600)}")
    elif 0 <= fault.row < len(run.before):
        lines.append(f"The last row read: {show(run.before[fault.row], 600)}")
    return "\n".join(filter(None, [*lines, cut(fault.traceback.strip(), 1500)]))


def no_such_field(name: str, keys: list[str]) -> str:
    lowered = {key.casefold(): key for key in keys}
    containing = [key for key in lowered if name.casefold() in key or key in name.casefold()]
    nearest = difflib.get_close_matches(name.casefold(), lowered, 1) or containing
    nearest = nearest or difflib.get_close_matches(name.casefold(), lowered, 1, cutoff=0)
    guess = f" The nearest is {show(lowered[nearest[0]], 80)}." if nearest else ""
    return f"The data has no field {show(name, 80)}.{guess} Its fields are {show(keys, 400)}."


def _hint(run: Run, keys: list[str], limits: Limits) -> str:
    assert run.fault
    exception, subject = run.fault.exception, run.fault.subject
    if exception == "KeyError" and subject:
        if subject in keys:
            lacking = any(subject not in row for row in run.before)
            return f"Some rows lack {show(subject, 80)}: read it with row.get." * lacking
        # a key that is one of the row's values was looked up in a table, not in the row
        if not any(subject in row.values() for row in run.before):
            return no_such_field(subject, keys)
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
