"""Opwright turns a sentence and a data file into a tested Python data operator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# what an operator imports. An export follows these lines to the code that it must carry
from opwright.operators.bases import ExpandOperator as ExpandOperator
from opwright.operators.bases import FilterOperator as FilterOperator
from opwright.operators.bases import MapOperator as MapOperator
from opwright.operators.bases import StreamOperator as StreamOperator
from opwright.operators.contract import RejectRow as RejectRow
from opwright.operators.contract import Row as Row
from opwright.operators.sql.operator import TableOperator as TableOperator
from opwright.operators.streams import DiskDict as DiskDict
from opwright.operators.streams import note_duplicate as note_duplicate
from opwright.operators.streams import sorted_on_disk as sorted_on_disk

__version__ = "0.2.0"

# every worker imports this package, so the other names are loaded when first used
_PUBLIC = {
    "api": (
        *("acheck", "adiff", "afix", "aplan", "areview", "atrace", "awrite"),
        *("check", "diff", "fix", "plan", "review", "trace", "write"),
    ),
    "applying": ("aapply", "apply"),
    "authoring.events": ("Step",),
    "authoring.result": ("Result",),
    "authoring.steps.compare": ("Disagreement",),
    "checking.kinds.diff": ("Diff",),
    "checking.kinds.review": ("Question", "Review"),
    "errors": ("InputError", "ModelError", "OpwrightError"),
    "interactive.workflow": ("InteractiveWorkflow",),
    "operators.bases": ("ExpandOperator", "FilterOperator", "MapOperator", "StreamOperator"),
    "operators.contract": ("RejectRow", "Row"),
    "operators.sql.operator": ("TableOperator",),
    "operators.streams": ("DiskDict", "note_duplicate", "sorted_on_disk"),
    "pipelines.tracing": ("Trace",),
    "runner.summary": ("ApplyError", "Summary"),
    "unconfined": ("ModelServing", "load"),
    "workflows.built_in": ("AutoWorkflow", "EditorWorkflow", "OracleWorkflow"),
    "workflows.config": ("WorkflowConfig",),
    "workflows.graph": ("BaseNode", "BaseWorkflow"),
    "workflows.hooks": ("BaseHook",),
    "workflows.nodes": ("ExecuteNode", "InjectNode", "MatchNode", "RewriteNode", "WriteNode"),
    "workflows.run": ("Run",),
}

if TYPE_CHECKING:
    from opwright.api import acheck as acheck
    from opwright.api import adiff as adiff
    from opwright.api import afix as afix
    from opwright.api import aplan as aplan
    from opwright.api import areview as areview
    from opwright.api import atrace as atrace
    from opwright.api import awrite as awrite
    from opwright.api import check as check
    from opwright.api import diff as diff
    from opwright.api import fix as fix
    from opwright.api import plan as plan
    from opwright.api import review as review
    from opwright.api import trace as trace
    from opwright.api import write as write
    from opwright.applying import aapply as aapply
    from opwright.applying import apply as apply
    from opwright.authoring.events import Step as Step
    from opwright.authoring.result import Result as Result
    from opwright.authoring.steps.compare import Disagreement as Disagreement
    from opwright.checking.kinds.diff import Diff as Diff
    from opwright.checking.kinds.review import Question as Question
    from opwright.checking.kinds.review import Review as Review
    from opwright.errors import InputError as InputError
    from opwright.errors import ModelError as ModelError
    from opwright.errors import OpwrightError as OpwrightError
    from opwright.interactive.workflow import InteractiveWorkflow as InteractiveWorkflow
    from opwright.pipelines.tracing import Trace as Trace
    from opwright.runner.summary import ApplyError as ApplyError
    from opwright.runner.summary import Summary as Summary
    from opwright.unconfined import ModelServing as ModelServing
    from opwright.unconfined import load as load
    from opwright.workflows.built_in import AutoWorkflow as AutoWorkflow
    from opwright.workflows.built_in import EditorWorkflow as EditorWorkflow
    from opwright.workflows.built_in import OracleWorkflow as OracleWorkflow
    from opwright.workflows.config import WorkflowConfig as WorkflowConfig
    from opwright.workflows.graph import BaseNode as BaseNode
    from opwright.workflows.graph import BaseWorkflow as BaseWorkflow
    from opwright.workflows.hooks import BaseHook as BaseHook
    from opwright.workflows.nodes import ExecuteNode as ExecuteNode
    from opwright.workflows.nodes import InjectNode as InjectNode
    from opwright.workflows.nodes import MatchNode as MatchNode
    from opwright.workflows.nodes import RewriteNode as RewriteNode
    from opwright.workflows.nodes import WriteNode as WriteNode
    from opwright.workflows.run import Run as Run
else:
    __all__ = sorted(name for names in _PUBLIC.values() for name in names)

    def __getattr__(name: str) -> Any:
        for module, names in _PUBLIC.items():
            if name in names:
                return getattr(import_module(f"opwright.{module}"), name)
        raise AttributeError(f"module 'opwright' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
