"""A second model reads a draft that passed, and approves it or sends it back."""

import asyncio
from functools import partial

from opwright.authoring.context import Context
from opwright.authoring.draft import Draft, Opinion
from opwright.authoring.private.faults import on_made_up_rows
from opwright.authoring.private.screens import Screen
from opwright.authoring.private.view import view_of
from opwright.authoring.request import Request
from opwright.authoring.steps.rendering import render
from opwright.blocking import in_daemon_thread
from opwright.checking.preview import Change
from opwright.errors import UnusableReplyError
from opwright.models.chat import messages_of
from opwright.operators.contract import RejectRow
from opwright.serving import Serving
from opwright.text import cut, digest, show

# the reason comes first, so that a small model has looked before it decides
_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "approved": {"type": "boolean"}},
    "required": ["reason", "approved"],
}


async def review(request: Request, context: Context, draft: Draft) -> Opinion:
    assert draft.check
    view = await view_of(request, context, draft.code)
    preview, prompts = draft.check.preview, draft.check.prompts
    if view.is_private:
        twin = await on_made_up_rows(context, view, draft.code)
        preview, prompts = (twin.preview, twin.evidence.prompts[:2]) if twin else ([], [])
    values = {
        "target": request.target,
        "language": request.language,
        "code": cut(draft.code.strip(), 12_000),
        "rows": [_row(change) for change in preview],
        "prompts": [show(prompt, 600) for prompt in prompts],
    }
    prompt, editor = render(context.user_prompt, "review", values), _Editor(context, view.screen)
    try:
        opinion = await in_daemon_thread(editor.generate_json, prompt, _SCHEMA)
    except (RejectRow, UnusableReplyError) as problem:
        # the verdict is the check's, and an editor that says nothing takes nothing from it
        return Opinion(decision="no readable answer", reason=str(problem))
    reason = cut(" ".join(opinion["reason"].split()), 600) or "It gave no reason."
    return Opinion(decision="approved" if opinion["approved"] else "sent back", reason=reason)


def _row(change: Change) -> str:
    before = "(several rows)" if change.before is None else show(change.before, 500)
    return f"{before} -> {', '.join(show(row, 500) for row in change.after) or '(dropped)'}"


class _Editor(Serving):
    """Lends the editor `generate_json`, which blocks, and so is called from another thread."""

    def __init__(self, context: Context, screen: Screen) -> None:
        self._context, self._screen, self._loop = context, screen, asyncio.get_running_loop()

    def ask(self, prompts: list[str], system_prompt: str) -> list[str]:
        (prompt,) = prompts
        chat = self._context.editor or self._context.chat
        messages = self._screen.clear(messages_of(prompt))
        answer = self._context.memo(digest(prompt), partial(chat.reply, messages))
        return [asyncio.run_coroutine_threadsafe(answer, self._loop).result()]
