"""Repairs a saved operator. It is the loop of `write`, begun from code that exists."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from opwright.code import syntax
from opwright.operators.contract import METHODS
from opwright.state import MAX_DEBUG_ROUNDS, State, Update
from opwright.text import digest
from opwright.workflows.graph import BaseWorkflow
from opwright.workflows.nodes import ExecuteNode, MatchNode, RewriteNode, needs_repair
from opwright.workflows.run import Run, work_of

_REVISE = '{% include "revise.j2" %}'


@dataclass
class FixWorkflow(BaseWorkflow):
    source: str
    feedback: str
    # runs code over all the data, which a check only samples
    fault_in_data: Callable[[str], Awaitable[str]]

    def define_graph(self) -> None:
        load, check = _Load(self.source), _Check(self.fault_in_data)
        revise, rewrite = _Revise(self.feedback), RewriteNode(max_visits=MAX_DEBUG_ROUNDS)
        load.set_output_nodes(check)
        check.set_output_nodes(revise.when(lambda run: self.feedback), rewrite.when(needs_repair))
        revise.set_output_nodes(check)
        rewrite.set_output_nodes(check)
        self.start_node = load


@dataclass
class _Load(MatchNode):
    source: str

    async def execute(self, run: Run) -> str:
        said = await super().execute(run)
        cls = syntax.operator_class(syntax.parse(self.source))
        base = next((name for name in syntax.base_names(cls) if name in METHODS), "") if cls else ""
        loop = run.state.write_state
        work_of(run).apply(Update(write_state=loop.model_copy(update={"base": base or loop.base})))
        run.set_code(self.source)
        return said


@dataclass
class _Check(ExecuteNode):
    fault_in_data: Callable[[str], Awaitable[str]]

    async def execute(self, run: Run) -> str:
        said = await super().execute(run)
        if run.state.success and (fault := await self.fault_in_data(run.state.operator_code)):
            work_of(run).apply(_not_yet(run.state, fault))
            return f"{said} on the sample, but failed on the rest of the data"
        return said


@dataclass
class _Revise(RewriteNode):
    feedback: str
    max_visits = 1

    async def execute(self, run: Run) -> str:
        work = work_of(run)
        fault = f"\n{run.state.error}" * (run.state.verdict == "failed")
        work.apply(_not_yet(run.state, f"This change is still to be made: {self.feedback}{fault}"))
        ordinary = work.context
        work.context = replace(ordinary, user_prompt=_REVISE)
        try:
            return await super().execute(run)
        finally:
            work.context = ordinary


def _not_yet(state: State, error: str) -> Update:
    """This code may pass its check, but it is not what was asked for."""
    notes = {"best": None, "checked": digest(state.operator_code)}
    return Update(
        success=False,
        verdict="failed",
        proof="No new code passed, so the operator is as it was.",
        error=error,
        write_state=state.write_state.model_copy(update=notes),
    )
