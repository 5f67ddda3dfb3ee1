"""`check`: the verdict on an operator that exists."""

from dataclasses import replace

from opwright.data.examples import read_examples
from opwright.jobs.setup import Setup, context_for, path_of, recall, require_distinct
from opwright.models.log import logging_to
from opwright.notes import notes_of
from opwright.saved import open_operator
from opwright.stages.execute import execute
from opwright.stages.match import listed_keys
from opwright.state import Result, State
from opwright.storage import StrPath
from opwright.workflows.steps import Stepper, result_of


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
    run = Stepper(state, context, setup.watcher)
    with logging_to(path_of(setup.log)):
        await run.run(execute)
    result = result_of(run.state, run.steps)
    if recalled:
        result.warnings.insert(0, f"No data was given, so it ran on {recalled}, as when written.")
    return result
