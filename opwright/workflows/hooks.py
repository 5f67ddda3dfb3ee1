"""Hooks watch a run."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from opwright.models.log import logging_to
from opwright.state import Step
from opwright.workflows.graph import BaseNode
from opwright.workflows.run import Run


class BaseHook:
    """Override any of these, as plain or as async methods. What they return is not used."""

    def before_run(self, run: Run) -> Any:
        """Once the graph has been found sound."""

    def before_node(self, run: Run, node: BaseNode) -> Any:
        """Before each visit to a node."""

    def after_node(self, run: Run, node: BaseNode, step: Step) -> Any:
        """After a node that did not raise. `run.state` is what it left."""

    def on_error(self, run: Run, node: BaseNode, error: BaseException) -> Any:
        """When a node raises or is interrupted, whether or not it has a fallback."""

    def after_run(self, run: Run) -> Any:
        """However the run ended. `run.state` is the draft that it ended on."""


class LogHook(BaseHook):
    """`--log`: every prompt and reply of the run goes to a file."""

    def __init__(self, path: Path) -> None:
        self._path, self._open = path, ExitStack()

    def before_run(self, run: Run) -> None:
        self._open.enter_context(logging_to(self._path))

    def after_run(self, run: Run) -> None:
        self._open.close()
