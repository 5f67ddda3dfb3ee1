"""Review: a second model reads a draft that passed, and approves it or sends it back."""

from functools import partial
from typing import Any

from opwright.checking.preview import Change
from opwright.errors import UnusableReplyError
from opwright.operators.contract import RejectRow
from opwright.serving import Serving
from opwright.stages.context import Context
from opwright.stages.execute import save, send_back
from opwright.stages.rendering import render
from opwright.state import State, Update
from opwright.text import cut, digest, show

# the reason comes first, so that a small model has looked before it decides
_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "approved": {"type": "boolean"}},
    "required": ["reason", "approved"],
}
_SAVED_EARLY = (
    "output_path holds a draft that the editor then sent back. "
    "Turn off `save` in every OperatorExecutor block."
)


async def review(state: State, context: Context) -> Update:
    if not state.success or state.write_state.let_through == digest(state.operator_code):
        return Update()
    try:
        opinion = await _opinion(state, context)
    except (RejectRow, UnusableReplyError) as problem:
        # the verdict is the check's, and an editor that says nothing takes nothing from it
        update = _let_through(state, context, "no readable answer")
        update.warnings = [*state.warnings, f"The editor did not review it: {problem}"]
        return update
    reason = cut(" ".join(opinion["reason"].split()), 600) or "It gave no reason."
    if opinion["approved"]:
        return _let_through(state, context, f"approved: {reason}")
    loop = state.write_state
    notes = {"sent_back": loop.sent_back + 1, "review": f"sent back: {reason}"}
    warnings = state.warnings + [_SAVED_EARLY] * loop.saved
    counted = Update(write_state=loop.model_copy(update=notes), warnings=warnings)
    return send_back(state.updated(counted), f"The editor sent it back: {reason}")


def _let_through(state: State, context: Context, said: str) -> Update:
    if context.saves:
        save(state, context)
    notes = {"let_through": digest(state.operator_code), "review": said}
    return Update(write_state=state.write_state.model_copy(update=notes))


async def _opinion(state: State, context: Context) -> dict[str, Any]:
    values = {
        "target": state.target,
        "language": state.language,
        "code": cut(state.operator_code.strip(), 12_000),
        "rows": [_row(change) for change in state.preview],
        "prompts": [show(prompt, 600) for prompt in state.write_state.prompts],
    }
    prompt, heard = render(context.user_prompt, "review", values), _Heard()
    chat = context.editor or context.chat
    # generate_json reads the answer, and asks once more if it must. It blocks, so each question
    # that it has is answered out here, and then it starts over
    while True:
        try:
            return dict(heard.generate_json(prompt, _SCHEMA))
        except _UnansweredError as unanswered:
            (question,) = unanswered.args
        heard.answers[question] = await context.memo(
            digest(question), partial(chat.answer, question)
        )


def _row(change: Change) -> str:
    before = "(several rows)" if change.before is None else show(change.before, 500)
    return f"{before} -> {', '.join(show(row, 500) for row in change.after) or '(dropped)'}"


class _UnansweredError(Exception):
    pass


class _Heard(Serving):
    def __init__(self) -> None:
        self.answers: dict[str, str] = {}

    def ask(self, prompts: list[str], system_prompt: str) -> list[str]:
        if prompts[0] not in self.answers:
            raise _UnansweredError(prompts[0])
        return [self.answers[prompts[0]]]
