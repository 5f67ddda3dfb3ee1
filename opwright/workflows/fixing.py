"""Repairs a saved operator. It is the loop of `write`, begun from code that exists."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from opwright.code import syntax
from opwright.operators.contract import METHODS
from opwright.stages.drafting import Attempt, untested
from opwright.stages.execute import execute
from opwright.stages.match import match
from opwright.stages.rewrite import rewrite
from opwright.stages.rounds import repair_is_due
from opwright.state import Loop, State, Update
from opwright.text import digest
from opwright.workflows.steps import Stepper

_REVISE = '{% include "revise.j2" %}'


async def check_and_repair(
    run: Stepper, source: str, feedback: str, fault_in_data: Callable[[str], Awaitable[str]]
) -> None:
    """`fault_in_data` runs code over all the data, which a check only samples."""

    async def check() -> None:
        await run.run(execute)
        if run.state.success and (fault := await fault_in_data(run.state.operator_code)):
            run.state = run.state.updated(_not_yet(run.state, fault))

    await run.run(match)
    cls = syntax.operator_class(syntax.parse(source))
    base = next((name for name in syntax.base_names(cls) if name in METHODS), "") if cls else ""
    loop = Loop(base=base or run.state.write_state.base, tried=[Attempt(source, "", "").hash])
    run.state = run.state.updated(untested(run.state, run.context, source, loop))
    await check()
    if feedback:
        fault = f"\n{run.state.error}" * (run.state.verdict == "failed")
        wish = f"This change is still to be made: {feedback}{fault}"
        run.state = run.state.updated(_not_yet(run.state, wish))
        ordinary = run.context
        run.context = replace(ordinary, user_prompt=_REVISE)
        await run.run(rewrite)
        run.context = ordinary
        await check()
    while repair_is_due(run.state):
        await run.run(rewrite)
        await check()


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
