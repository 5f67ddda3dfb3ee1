"""A model that is never asked the same thing twice."""

from opwright.errors import UnusableReplyError
from opwright.models.chat import Chat

# by prompt and system prompt
Replies = dict[tuple[str, str], str]


class RememberingChat(Chat):
    """Answers an operator from `replies`. What is new goes to `model`, or else has no answer."""

    def __init__(self, replies: Replies, model: Chat | None) -> None:
        self._replies, self._model = replies, model

    async def answer_once(
        self, prompt: str, system_prompt: str, asker: object = None, wants_another: bool = False
    ) -> str:
        asked = prompt, system_prompt
        if asked not in self._replies:
            if not self._model:
                raise UnusableReplyError("The model has not been asked this.")
            self._replies[asked] = await self._model.answer_once(prompt, system_prompt)
        return self._replies[asked]
