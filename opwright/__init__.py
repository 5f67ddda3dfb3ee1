"""Opwright turns a sentence and a data file into a tested Python data operator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from opwright.operators.bases import (
    ExpandOperator,
    FilterOperator,
    MapOperator,
    Row,
    StreamOperator,
)
from opwright.operators.contract import RejectRow

if TYPE_CHECKING:
    from opwright.api import acheck, awrite, check, write
    from opwright.errors import InputError, ModelError, OpwrightError
    from opwright.runner.api import aapply, apply
    from opwright.runner.summary import ApplyError, Summary
    from opwright.state import Result
    from opwright.unconfined import ModelServing, load

__version__ = "0.1.0"

__all__ = [
    "ApplyError",
    "ExpandOperator",
    "FilterOperator",
    "InputError",
    "MapOperator",
    "ModelError",
    "ModelServing",
    "OpwrightError",
    "RejectRow",
    "Result",
    "Row",
    "StreamOperator",
    "Summary",
    "aapply",
    "acheck",
    "apply",
    "awrite",
    "check",
    "load",
    "write",
]

# every worker imports this package, so whatever an operator does not need loads on first use
_LAZY = {
    "api": ("acheck", "awrite", "check", "write"),
    "errors": ("InputError", "ModelError", "OpwrightError"),
    "runner.api": ("aapply", "apply"),
    "runner.summary": ("ApplyError", "Summary"),
    "state": ("Result",),
    "unconfined": ("ModelServing", "load"),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"opwright.{module}"), name)
    raise AttributeError(f"module 'opwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
