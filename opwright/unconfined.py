"""`load`: an operator in the caller's own process, with no sandbox."""

import asyncio
import os
from typing import Any

from opwright.blocking import wait_for
from opwright.errors import InputError, UnusableReplyError
from opwright.models.chat import configured_chat
from opwright.operators.bases import Operator
from opwright.operators.contract import ContractError, RejectRow
from opwright.operators.loading import build
from opwright.serving import Serving
from opwright.store.saved import open_operator

_CALLS_AT_ONCE = 4


class ModelServing(Serving):
    """Serves a loaded operator from a model, chosen as for `write`."""

    def __init__(
        self,
        model: str | None = None,
        api_base: str | None = None,
        model_options: dict[str, Any] | None = None,
    ) -> None:
        self._chat = configured_chat(model, api_base, model_options, may_download=True)

    def ask(self, prompts: list[str], system_prompt: str) -> list[str]:
        async def ask_all() -> list[str]:
            answers: list[str] = []
            for start in range(0, len(prompts), _CALLS_AT_ONCE):
                batch = prompts[start : start + _CALLS_AT_ONCE]
                answers += await asyncio.gather(
                    *(self._chat.answer(p, system_prompt) for p in batch)
                )
            return answers

        try:
            return wait_for(ask_all())
        except UnusableReplyError as error:
            raise RejectRow(str(error)) from None


def load(name_or_file: str | os.PathLike[str], **options: Any) -> Operator:
    """Build an operator file or a library operator. Its code runs unconfined, with your rights.

    `options` go to its constructor. `llm_serving` defaults to the configured model.
    """
    saved = open_operator(name_or_file)
    serving = options.pop("llm_serving", None) or ModelServing()
    files = {name: str(path) for name, path in saved.files(options).items()}
    filename = str(saved.path or f"<{name_or_file}>")
    try:
        return build(saved.source, filename, saved.options | files | options, serving)
    except ContractError as error:
        raise InputError(f"{name_or_file}: {error}") from None
