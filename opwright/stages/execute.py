"""Execute: run the draft in the sandbox, give the verdict, and save a success."""

from pathlib import Path
from typing import Any

from opwright.checking.judge import RANKS, Ruling
from opwright.checking.report import Report, examine
from opwright.code import fields, syntax
from opwright.mending.edits import earlier_notes
from opwright.mending.trying import mended
from opwright.notes import Notes, save_operator
from opwright.sandbox.preflight import require_sandbox
from opwright.sandbox.worker import Program
from opwright.stages.context import Context
from opwright.stages.rounds import repair_is_due
from opwright.state import Draft, State, Update
from opwright.text import cut, digest, encodable

ROUNDS_LEFT = (
    "Repair rounds were left unused: the pipeline ran out of DebugRewriter and OperatorExecutor "
    "pairs before max_debug_rounds, or was stopped. Add pairs to go on."
)
SENT_BACK = (
    "It passed its check, but was sent back, which proves neither that it is right nor that it is "
    "wrong. Read the reason and the rows."
)
_OF_A_DRAFT = {"success", "verdict", "proof", "operator_code", "input_key", "error"}
_OF_A_DRAFT |= {"stdout", "stderr", "warnings", "preview", "isolation"}


async def execute(state: State, context: Context) -> Update:
    if state.write_state.checked == digest(state.operator_code):
        return Update() if state.success else _conclude(state, Update())
    state, report = await _mended(state, context, await _report(state, context))
    context.reports[digest(state.operator_code)] = report
    ruling = report.ruling
    # a remembered operator passes at once, so nothing else would name its added steps
    added = [] if state.write_state.by_model else earlier_notes(state.operator_code)
    update = Update(
        success=ruling.verdict in ("verified", "ran"),
        verdict=ruling.verdict,
        proof=ruling.proof,
        operator_code=state.operator_code,
        input_key=fields.input_key(
            state.operator_code, context.options, (await context.sample()).keys
        ),
        error=ruling.error and encodable(ruling.error),
        stdout=report.stdout,
        stderr=report.stderr,
        warnings=[*map(encodable, added + ruling.warnings), *state.write_state.warnings],
        preview=report.preview,
        isolation=report.isolation,
    )
    # a draft that has none to show loses to any that has
    rank = (RANKS[ruling.verdict] - bool(state.write_state.reply_fault), ruling.examples_met)
    best = state.write_state.best
    if best is None or rank >= best.rank:
        best = Draft(rank=rank, outcome=update.changes())
    notes: dict[str, Any] = {"checked": digest(state.operator_code), "best": best}
    if update.success:
        prompts = [cut(prompt, 400) for prompt in report.evidence.prompts[:2]]
        saved = context.saves and bool(state.output_path)
        notes |= {"best": None, "prompts": prompts, "saved": saved}
    update.write_state = state.write_state.model_copy(update=notes)
    if not update.success:
        return _conclude(state, update)
    if context.saves:
        save(state, context)
    return update


def save(state: State, context: Context) -> None:
    if state.output_path:
        notes = Notes(
            target=state.target,
            language=state.language,
            examples=state.examples,
            options=context.options,
            data=context.data_path,
            files=context.files,
        )
        save_operator(Path(state.output_path), state.operator_code, notes)


def send_back(state: State, reason: str) -> Update:
    """An opinion proves no fault: a draft that passed goes to repair, but ends `inconclusive`."""
    update = Update(
        success=False,
        verdict="failed",
        proof="It was sent back, so do not use it.",
        error="\n".join(filter(None, [state.error, reason])),
    )
    best = state.write_state.best
    if state.success:
        update.proof = SENT_BACK
        outcome = state.updated(update).model_dump(mode="json", include=_OF_A_DRAFT)
        rank = (RANKS["inconclusive"], len(state.examples))
        best = Draft(rank=rank, outcome=outcome | {"verdict": "inconclusive"})
    notes = {"checked": digest(state.operator_code), "best": best}
    update.write_state = state.write_state.model_copy(update=notes)
    return _conclude(state, update)


def settle(state: State) -> Update:
    """No repair will follow, so it ends on the best draft. One that has yet to run stays."""
    if state.success or state.write_state.checked != digest(state.operator_code):
        return Update()
    kept = [warning for warning in state.warnings if warning != ROUNDS_LEFT]
    return _conclude(state.model_copy(update={"need_debug": False}), Update(warnings=kept))


async def _report(state: State, context: Context) -> Report:
    if fault := state.write_state.reply_fault:
        # half an operator may well run, and must never pass
        ruling = Ruling("failed", "The model gave no whole operator to run.", fault, [], 0)
        return Report(ruling, await require_sandbox(), "", "", [])
    program = Program(state.operator_code, context.options, context.files)
    sample = await context.sample()
    return await context.memo(
        digest(program, context.limits, state.examples, state.target),
        lambda: examine(
            program, context.limits, sample, state.examples, context.chat, state.target
        ),
    )


async def _mended(state: State, context: Context, report: Report) -> tuple[State, Report]:
    """Ordinary code gets the first try at repairing what a model wrote, but never a user's code."""
    loop = state.write_state
    wanted = state.need_debug and state.examples and loop.by_model and not loop.reply_fault
    # checking an operator that calls a model again would be paid for again
    if not wanted or report.ruling.verdict != "failed" or syntax.calls_model(state.operator_code):
        return state, report

    def having(code: str) -> State:
        return state.model_copy(update={"operator_code": code})

    code, report = await mended(
        state.operator_code, state.examples, report, lambda code: _report(having(code), context)
    )
    return having(code), report


def _conclude(state: State, update: Update) -> Update:
    """Either says that a repair is due, in case none follows, or ends on the best draft."""
    now = state.updated(update)
    warnings = [warning for warning in now.warnings if warning != ROUNDS_LEFT]
    final: dict[str, Any]
    if repair_is_due(now):
        final = {"warnings": [*warnings, ROUNDS_LEFT]}
    elif best := now.write_state.best:
        notes = {"best": None, "checked": digest(best.outcome["operator_code"]), "reply_fault": ""}
        final = best.outcome | {"write_state": now.write_state.model_copy(update=notes)}
    else:
        return update
    return Update.model_validate(update.changes() | final)
