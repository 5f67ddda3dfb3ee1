"""The stages as nodes."""

from dataclasses import replace

from opwright.errors import InputError
from opwright.stages.execute import execute
from opwright.stages.inject import inject
from opwright.stages.match import match
from opwright.stages.rewrite import rewrite
from opwright.stages.write import write
from opwright.state import Update
from opwright.workflows.graph import BaseNode
from opwright.workflows.run import Run, work_of


class MatchNode(BaseNode):
    """Samples the data, and finds the references closest to the request."""

    name = "match"

    async def execute(self, run: Run) -> str:
        work = work_of(run)
        said = await work.stage(match)
        work.matched = Update(**{name: getattr(work.state, name) for name in Update.model_fields})
        return said


class WriteNode(BaseNode):
    """Has the model write a draft. Each visit starts afresh, with all the repair rounds."""

    name = "write"

    async def execute(self, run: Run) -> str:
        work = work_of(run)
        if not work.matched.model_fields_set:
            raise InputError("There is nothing to write from. Put a MatchNode before this node.")
        before = work.state
        work.set_aside = work.best()
        work.apply(work.matched)
        work.context = replace(work.context, candidate=work.fresh_drafts)
        work.fresh_drafts += 1
        try:
            return await work.stage(write)
        except BaseException:
            work.state = before
            raise


class InjectNode(BaseNode):
    """Declares `llm_serving` in a draft that calls a model."""

    name = "inject"

    async def execute(self, run: Run) -> str:
        return await work_of(run).stage(inject)


class ExecuteNode(BaseNode):
    """Runs the draft in the sandbox, and gives the verdict."""

    name = "execute"

    async def execute(self, run: Run) -> str:
        # without a target this is `check`, for which an empty file is a failed operator
        if run.state.target and not (run.state.operator_code or run.state.write_state.tried):
            raise InputError("There is no draft to execute. Put a WriteNode before this node.")
        return await work_of(run).stage(execute)


class RewriteNode(BaseNode):
    """Has the model repair the draft, if `run.needs_repair`."""

    name = "rewrite"

    async def execute(self, run: Run) -> str:
        return await work_of(run).stage(rewrite)


def needs_repair(run: Run) -> bool:
    return run.needs_repair
