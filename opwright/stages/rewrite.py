"""Debug and rewrite: one model call gives a diagnosis and new code."""

import re

from opwright.code.injection import inject_serving
from opwright.stages.context import Context
from opwright.stages.drafting import attempt, untested
from opwright.stages.prompting import repair_messages, write_messages
from opwright.stages.rounds import repair_is_due
from opwright.state import State, Update
from opwright.text import cut

_AFRESH = {"en": "Started afresh after: {}", "zh": "重新编写。此前的问题：{}"}
_NO_DIAGNOSIS = {"en": "The model gave no diagnosis of: {}", "zh": "模型未给出诊断。问题：{}"}


async def rewrite(state: State, context: Context) -> Update:
    if not repair_is_due(state):
        return Update()
    loop = state.write_state
    best = _best(state)
    # a repair that left the fault as it was, or did harm, shows that the approach is at fault
    stuck = loop.was_to_repair and (loop.was_to_repair == _gist(state) or best is not state)
    afresh = bool(loop.start_afresh or loop.reply_fault or stuck)
    fault = _gist(state if afresh else best)
    if afresh:
        messages = await write_messages(state, context, earlier_fault=fault)
        # an early fresh start has a prompt that is new, and later ones need chance to differ
        variety = 0.8 if state.debug_rounds > 1 or context.candidate else 0.3
        draft = await attempt(state, context, messages, variety)
        reason = _diagnosis(draft.prose) or _AFRESH[state.language].format(fault)
    else:
        messages = await repair_messages(best, context)
        draft = await attempt(state, context, messages, variety=0.3, earlier=best.operator_code)
        reason = _diagnosis(draft.prose) or _NO_DIAGNOSIS[state.language].format(fault)

    code = draft.code if draft.fault else inject_serving(draft.code)
    repeated = draft.hash in loop.tried
    notes = {
        "tried": list(dict.fromkeys([*loop.tried, draft.hash])),
        "start_afresh": repeated,
        "was_to_repair": "" if afresh else fault,
        "doubt_repaired": loop.doubt_repaired or state.verdict == "inconclusive",
    }
    if repeated:
        update = Update(write_state=loop.model_copy(update=notes))
    else:
        loop = loop.model_copy(update=notes | {"reply_fault": draft.fault, "by_model": True})
        update = untested(state, context, code, loop)
    update.debug_rounds, update.debug_reason = state.debug_rounds + 1, reason
    return update


def _best(state: State) -> State:
    """The failed draft that met the most examples. One that ran clean has no fault to show."""
    best = state.write_state.best
    if not best or best.outcome["verdict"] != "failed" or state.verdict != "failed":
        return state
    if best.outcome["operator_code"] == state.operator_code:
        return state
    return state.updated(Update.model_validate(best.outcome))


def _gist(state: State) -> str:
    return cut((state.error or "").partition("\n")[0], 300)


def _diagnosis(prose: str) -> str:
    """The first paragraph that says something, without a label or a lead-in to the code."""
    for paragraph in re.split(r"\n\s*\n", prose):
        text = " ".join(paragraph.replace("**", "").split())
        text = re.sub(r"^(#+ ?)?((diagnosis|诊断)(\s*[:：]\s*|$))?", "", text, flags=re.I)
        if text := re.sub(r"(^|(?<=[.。] ))(here is|here's)[^.]*:$", "", text, flags=re.I).strip():
            return cut(text, 600)
    return ""
