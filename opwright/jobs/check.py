"""`check`: the verdict on an operator that exists."""

from dataclasses import replace

from opwright.data.examples import read_examples
from opwright.jobs.setup import Setup, context_for, hooks_for, recall, require_distinct
from opwright.notes import notes_of
from opwright.saved import open_operator
from opwright.stages.match import listed_keys
from opwright.state import Result, State
from opwright.storage import StrPath
from opwright.workflows.graph import BaseWorkflow
from opwright.workflows.nodes import ExecuteNode
from opwright.workflows.run import Work
from opwright.workflows.walking import walk


class _CheckWorkflow(BaseWorkflow):
    def define_graph(self) -> None:
        self.start_node = ExecuteNode()


async def check_job(operator: StrPath, setup: Setup) -> Result:
    saved = open_operator(operator)
    notes = notes_of(saved)
    examples = notes.examples if setup.examples is None else read_examples(setup.examples)
    recalled = saved.data() if setup.data is None and not examples else None
    setup = recall(saved, replace(setup, data=recalled or setup.data))
    require_distinct(setup, [], saved.path)
    context = context_for(setup, examples, may_download=False, regressions=notes.regressions)
    keys = listed_keys(await context.sample())
    state = State(
        examples=examples, operator_code=saved.source, available_keys=keys, need_debug=False
    )
    state = state.model_copy(update={"target": notes.target})
    work = Work(state, context)
    await walk(_CheckWorkflow(), work, hooks_for(setup))
    result = work.result()
    if recalled:
        result.warnings.insert(0, f"No data was given, so it ran on {recalled}, as when written.")
    return result
