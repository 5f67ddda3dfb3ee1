"""One round: a model call gives a diagnosis and new code."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from opwright.authoring.context import Context
from opwright.authoring.draft import Draft
from opwright.authoring.history import Matches, Repairs
from opwright.authoring.request import Request
from opwright.authoring.steps.prompting import (
    repair_messages,
    revise_messages,
    write_messages,
)
from opwright.authoring.steps.side_tables import wants_query
from opwright.authoring.steps.worked_answers import choose
from opwright.authoring.steps.write import CAREFUL, VARIED, read_answer
from opwright.code.injection import inject_serving
from opwright.models.activity import Message
from opwright.operators.contract import Row
from opwright.text import cut, digest, first_line

_AFRESH = {"en": "Started afresh after: {}", "zh": "重新编写。此前的问题：{}"}
_NO_DIAGNOSIS = {"en": "The model gave no diagnosis of: {}", "zh": "模型未给出诊断。问题：{}"}


class Round(NamedTuple):
    draft: Draft
    # the candidate's repairs, with this round counted
    repairs: Repairs


class _Plan(NamedTuple):
    messages: list[Message]
    variety: float
    # the draft that the model is shown; None for a fresh start
    parent: Draft | None
    fault: str


async def repair(
    request: Request,
    context: Context,
    matches: Matches,
    latest: Draft,
    best: Draft,
    repairs: Repairs,
) -> Round:
    # a draft that ran clean has no fault to show, and an opinion is only about the latest
    shown = best if _has_a_fault(best) and _has_a_fault(latest) else latest
    assert latest.check and shown.check
    # a repair that left the fault as it was, or did harm, shows that the approach is at fault
    no_better = latest.check.symptom == repairs.symptom or shown.number != latest.number
    if repairs.repeated or latest.incomplete or (repairs.symptom and no_better):
        # a model that has repeated itself is stuck, and an offer is one more way to stay so
        as_sql = wants_query(request, matches, await context.sample(request), latest.code)
        answers = choose(request, matches, second_try=True, as_sql=as_sql)
        messages = await write_messages(
            request, context, matches, answers, failed=latest, offer=not repairs.repeated
        )
        # an early fresh start has a prompt that is new, and later ones need chance to differ
        variety = VARIED if repairs.rounds > 1 or latest.candidate > 1 else CAREFUL
        plan = _Plan(messages, variety, None, first_line(latest.check.error))
    else:
        messages = await repair_messages(request, context, matches, shown)
        plan = _Plan(messages, CAREFUL, shown, first_line(shown.check.error))
    new = await _ask(request, context, matches, plan, repairs)
    new.repairs.symptom = shown.check.symptom if plan.parent else ""
    new.repairs.doubt_repaired |= latest.verdict == "inconclusive"
    return new


async def revise(
    request: Request,
    context: Context,
    matches: Matches,
    draft: Draft,
    wish: str,
    rows: Sequence[Row],
    repairs: Repairs,
) -> Round:
    messages = await revise_messages(request, context, matches, draft, wish, rows)
    return await _ask(request, context, matches, _Plan(messages, CAREFUL, draft, wish), repairs)


async def _ask(
    request: Request, context: Context, matches: Matches, plan: _Plan, repairs: Repairs
) -> Round:
    reply = await context.memo(
        digest(plan.messages, repairs.rounds),
        lambda: context.chat.complete(plan.messages, plan.variety, until_code_ends=True),
    )
    draft, prose = read_answer(reply, request, matches, plan.parent.code if plan.parent else "")
    otherwise = _NO_DIAGNOSIS if plan.parent else _AFRESH
    reason = _diagnosis(prose) or otherwise[request.language].format(cut(plan.fault, 300))
    draft = draft.but(
        code=draft.code if draft.incomplete else inject_serving(draft.code),
        origin="repair",
        parent=plan.parent.number if plan.parent else None,
        reason=reason,
    )
    counted = {"rounds": repairs.rounds + 1, "reason": reason}
    repeated = {"repeated": draft.fingerprint in repairs.tried}
    return Round(draft, repairs.model_copy(update=counted | repeated, deep=True))


def _has_a_fault(draft: Draft) -> bool:
    return bool(draft.check and draft.check.verdict == "failed" and not draft.check.sent_back)


def _diagnosis(prose: str) -> str:
    """The first paragraph that says something, without a label or a lead-in to the code."""
    for paragraph in re.split(r"\n\s*\n", prose):
        text = " ".join(paragraph.replace("**", "").split())
        text = re.sub(r"^(#+ ?)?((diagnosis|诊断)(\s*[:：]\s*|$))?", "", text, flags=re.I)
        if text := re.sub(r"(^|(?<=[.。] ))(here is|here's)[^.]*:$", "", text, flags=re.I).strip():
            return cut(text, 600)
    return ""
