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
    from opwright.authoring.events import Step
    from opwright.authoring.result import Result
    from opwright.authoring.steps.compare import Disagreement
    from opwright.errors import InputError, ModelError, OpwrightError
    from opwright.interactive.workflow import InteractiveWorkflow
    from opwright.runner.api import aapply, apply
    from opwright.runner.summary import ApplyError, Summary
    from opwright.unconfined import ModelServing, load
    from opwright.workflows.built_in import AutoWorkflow, EditorWorkflow, OracleWorkflow
    from opwright.workflows.config import WorkflowConfig
    from opwright.workflows.graph import BaseNode, BaseWorkflow
    from opwright.workflows.hooks import BaseHook
    from opwright.workflows.nodes import ExecuteNode, InjectNode, MatchNode, RewriteNode, WriteNode
    from opwright.workflows.run import Run

__version__ = "0.2.0"

__all__ = [
    "ApplyError",
    "AutoWorkflow",
    "BaseHook",
    "BaseNode",
    "BaseWorkflow",
    "Disagreement",
    "EditorWorkflow",
    "ExecuteNode",
    "ExpandOperator",
    "FilterOperator",
    "InjectNode",
    "InputError",
    "InteractiveWorkflow",
    "MapOperator",
    "MatchNode",
    "ModelError",
    "ModelServing",
    "OpwrightError",
    "OracleWorkflow",
    "RejectRow",
    "Result",
    "RewriteNode",
    "Row",
    "Run",
    "Step",
    "StreamOperator",
    "Summary",
    "WorkflowConfig",
    "WriteNode",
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
    "authoring.events": ("Step",),
    "authoring.result": ("Result",),
    "authoring.steps.compare": ("Disagreement",),
    "errors": ("InputError", "ModelError", "OpwrightError"),
    "interactive.workflow": ("InteractiveWorkflow",),
    "runner.api": ("aapply", "apply"),
    "runner.summary": ("ApplyError", "Summary"),
    "unconfined": ("ModelServing", "load"),
    "workflows.built_in": ("AutoWorkflow", "EditorWorkflow", "OracleWorkflow"),
    "workflows.config": ("WorkflowConfig",),
    "workflows.graph": ("BaseNode", "BaseWorkflow"),
    "workflows.hooks": ("BaseHook",),
    "workflows.nodes": ("ExecuteNode", "InjectNode", "MatchNode", "RewriteNode", "WriteNode"),
    "workflows.run": ("Run",),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"opwright.{module}"), name)
    raise AttributeError(f"module 'opwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
