"""Inject serving: ordinary code declares the model that an operator calls."""

from opwright.code.injection import inject_serving
from opwright.stages.context import Context
from opwright.stages.drafting import untested
from opwright.state import State, Update
from opwright.text import digest


async def inject(state: State, context: Context) -> Update:
    async def edit() -> str:
        return inject_serving(state.operator_code)

    code = await context.memo(digest(state.operator_code), edit)
    if code == state.operator_code:
        return Update()
    return untested(state, context, code, state.write_state)
