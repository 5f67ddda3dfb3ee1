"""Repairs a saved operator. It is the loop of `write`, begun from code that exists."""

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


async def check_and_repair(run: Stepper, source: str, feedback: str) -> None:
    await run.run(match)
    cls = syntax.operator_class(syntax.parse(source))
    base = next((name for name in syntax.base_names(cls) if name in METHODS), "") if cls else ""
    loop = Loop(base=base or run.state.write_state.base, tried=[Attempt(source, "", "").hash])
    run.state = run.state.updated(untested(run.state, run.context, source, loop))
    await run.run(execute)
    if feedback:
        run.state = run.state.updated(_not_yet(run.state, feedback))
        ordinary = run.context
        run.context = replace(ordinary, user_prompt=_REVISE)
        await run.run(rewrite)
        run.context = ordinary
        await run.run(execute)
    while repair_is_due(run.state):
        await run.run(rewrite)
        await run.run(execute)


def _not_yet(state: State, feedback: str) -> Update:
    """The old code may pass its check, but it is not what was asked for."""
    wish = f"This change is still to be made: {feedback}"
    fault = state.error if state.verdict == "failed" else ""
    notes = {"best": None, "checked": digest(state.operator_code)}
    return Update(
        success=False,
        verdict="failed",
        proof="No new code passed, so the operator is as it was.",
        error="\n".join(filter(None, [wish, fault])),
        write_state=state.write_state.model_copy(update=notes),
    )
