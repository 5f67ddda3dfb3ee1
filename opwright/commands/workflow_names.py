"""The workflows that have a name, and the one that a user's arguments choose."""

import copy
import pkgutil
from typing import Any

from opwright.errors import InputError
from opwright.workflows.config import WorkflowConfig
from opwright.workflows.graph import BaseWorkflow

# a workflow's module is imported only when it is the one that runs
WORKFLOWS = {
    "auto": "opwright.workflows.built_in:AutoWorkflow",
    "editor": "opwright.workflows.built_in:EditorWorkflow",
    "interactive": "opwright.interactive.workflow:InteractiveWorkflow",
    "oracle": "opwright.workflows.built_in:OracleWorkflow",
}
# settings that the other named workflows would silently ignore
_ONLY_FOR = {"editor_model": "editor", "max_reviews": "editor", "solution": "oracle"}

Workflow = str | BaseWorkflow | type[BaseWorkflow]


def choose_workflow(workflow: Workflow, **settings: Any) -> BaseWorkflow:
    """Those of `settings` that are not None go over the workflow's own config."""
    given = {name: value for name, value in settings.items() if value is not None}
    chosen: object = workflow
    if isinstance(workflow, str) and workflow in WORKFLOWS:
        for name in given:
            if (owner := _ONLY_FOR.get(name, workflow)) != workflow:
                raise InputError(f"Only the {owner} workflow takes {name}. Add --workflow {owner}.")
        chosen = pkgutil.resolve_name(WORKFLOWS[workflow])
    if isinstance(chosen, type) and issubclass(chosen, BaseWorkflow):
        chosen = chosen()
    if not isinstance(chosen, BaseWorkflow):
        raise InputError(
            f"There is no workflow {workflow!r}. Give {', '.join(WORKFLOWS)}, "
            "or in Python a BaseWorkflow of your own."
        )
    if not isinstance(chosen.config, WorkflowConfig):
        raise InputError(f"A workflow's config cannot be {chosen.config!r}. Give a WorkflowConfig.")
    if given:
        chosen = copy.copy(chosen)
        chosen.config = type(chosen.config)(**dict(chosen.config) | given)
    return chosen
