"""Turns an operator's exception into a fault that the parent can report."""

import traceback
from pathlib import Path

from opwright.operators.contract import ContractError, RejectRow
from opwright.sandbox.channel import Fault

FILENAME = "operator.py"
_PACKAGE = str(Path(__file__).parents[2])


def fault_from(error: BaseException, row: int = -1) -> Fault:
    if isinstance(error, RejectRow):
        return Fault("rejected", _short(str(error)) or "no reason given", row=row)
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
        "raised", _short(message), _short(text, 4000), type(error).__name__, _short(subject), row
    )


def _short(text: str, limit: int = 600) -> str:
    if len(text) > limit:
        text = (
            f"{text[: limit // 2]}\n…[{len(text) - limit} characters cut]…\n{text[-limit // 2 :]}"
        )
    return text.encode(errors="replace").decode()
