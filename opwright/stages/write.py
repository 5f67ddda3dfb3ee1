"""Write: one model call turns the request, the rows and the references into a draft."""

from opwright.sandbox.preflight import require_sandbox
from opwright.stages.choosing import choose
from opwright.stages.context import Context
from opwright.stages.drafting import attempt, untested
from opwright.stages.prompting import write_messages
from opwright.state import Loop, State, Update


async def write(state: State, context: Context) -> Update:
    messages = await write_messages(state, context)
    await require_sandbox()
    # a candidate is left to chance only when there is no other prompt left to try
    new = not context.candidate or (context.candidate == 1 and choose(state, True).reasons)
    draft = await attempt(state, context, messages, variety=0.0 if new else 0.8)
    base, warnings = state.write_state.base, state.write_state.warnings
    loop = Loop(
        base=base, warnings=warnings, tried=[draft.hash], reply_fault=draft.fault, by_model=True
    )
    return untested(state, context, draft.code, loop)
