"""Turns an operator's exception into a fault that the parent can report."""

import reprlib
import traceback
from pathlib import Path
from types import GeneratorType, ModuleType

from opwright.operators.contract import ContractError, QueryMemoryError, RejectRow
from opwright.sandbox.channel import Fault

FILENAME = "operator.py"
# any other type's repr may be the operator's own code
_PLAIN_MODULES = ("builtins", "datetime", "decimal", "fractions", "re")
_PACKAGE = str(Path(__file__).parents[2])


def fault_from(error: BaseException, row: int = -1) -> Fault:
    if isinstance(error, RejectRow):
        return Fault("rejected", _short(str(error)) or "no reason given", row=row)
    if isinstance(error, QueryMemoryError):
        return Fault("contract", str(error), exception=QueryMemoryError.__name__, row=row)
    if isinstance(error, ContractError):
        return Fault("contract", _short(str(error)), row=row)
    if isinstance(error, SystemExit):
        message = f"SystemExit: the operator called exit({error.code!r:.60})"
    else:
        message = traceback.format_exception_only(error)[-1].strip()
    subject = ""
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        subject = error.args[0]
    elif isinstance(error, ModuleNotFoundError):
        subject = error.name or ""
    report = traceback.TracebackException.from_exception(error)
    # the worker's own frames only distract whoever repairs the code
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_PACKAGE)]
    text = "".join(report.format())
    return Fault(
        "raised",
        _short(message),
        traceback=_short(text, 4000),
        exception=type(error).__name__,
        subject=_short(subject),
        row=row,
        variables=_short(_variables(error)),
        places=_places(report.stack),
    )


def _places(stack: traceback.StackSummary) -> tuple[tuple[int, int, int], ...]:
    # Python 3.10 knows no columns
    places = (
        (frame.lineno or 0, getattr(frame, "colno", 0) or 0, getattr(frame, "end_colno", 0) or 0)
        for frame in stack
        if frame.filename == FILENAME
    )
    # each once, however deep a recursion went
    return tuple(dict.fromkeys(places))


def _variables(error: BaseException) -> str:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [frame.f_locals for frame in frames if frame.f_code.co_filename == FILENAME]
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 80
    brief.maxlevel = 2
    return ", ".join(
        f"{name} = {brief.repr(value)}"
        for name, value in {name: v for scope in own[-2:] for name, v in scope.items()}.items()
        # the row is shown whole beside these, and reprlib would sort all of a large table
        if name not in ("row", "rows")
        and not name.startswith((".", "__"))
        and type(value).__module__ in _PLAIN_MODULES
        and type(value) is not object
        and not (callable(value) or isinstance(value, ModuleType | GeneratorType))
        and not (isinstance(value, dict | set | frozenset) and len(value) > 1000)
    )


def _short(text: str, limit: int = 600) -> str:
    if len(text) > limit:
        text = (
            f"{text[: limit // 2]}\n…[{len(text) - limit} characters cut]…\n{text[-limit // 2 :]}"
        )
    return text.encode(errors="replace").decode()
