"""What a session works with, beside its request: the data and the models. It holds no policy."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from opwright.authoring.goal import Goal
from opwright.authoring.request import Request
from opwright.data.records import Record
from opwright.data.sampling import Sample, with_regressions
from opwright.models.chat import Chat
from opwright.models.embedding import Embedder
from opwright.models.remembering import Replies
from opwright.models.usage import Usage
from opwright.store.write_cache import WriteCache

T = TypeVar("T")


class Memo(Protocol):
    """May return an earlier result for the same key, instead of computing it."""

    async def __call__(self, key: str, compute: Callable[[], Awaitable[T]]) -> T: ...


async def _compute(key: str, compute: Callable[[], Awaitable[T]]) -> T:
    return await compute()


@dataclass(frozen=True)
class Context:
    # a function, so that a step which skips reads no file
    load_sample: Callable[[], Awaitable[Sample]]
    # equal only where the sample is
    data_key: str
    chat: Chat
    # the data's file, for the saved notes
    data_path: Path | None = None
    # all its rows, from the start; None where there is no data, or it can be read only once
    records: Callable[[], Iterable[Record]] | None = None
    # with one, matching goes by meaning as well as by words
    embedder: Embedder | None = None
    # the model that reviews, where it is another than the one that writes
    editor: Chat | None = None
    cache: WriteCache | None = None
    # every check ends with it; `data_key` must then stand for it too
    goal: Goal | None = None
    memo: Memo = _compute
    # templates in place of the built-in ones
    system_prompt: str = ""
    user_prompt: str = ""
    # what the model has answered an operator, so that a question about a row is not paid for again
    replies: Replies = field(default_factory=dict)
    # by `mark_of`, the examples that the user has typed just now. Others may hold real rows
    typed: frozenset[str] = frozenset()
    # where the rows come from earlier steps: the words that their fields' names may be shown with
    own_words: Callable[[], set[str]] | None = None

    async def sample(self, request: Request) -> Sample:
        return with_regressions(await self.load_sample(), request.regressions + request.set_aside)

    @property
    def usage(self) -> Usage:
        others = (model.usage for model in (self.embedder, self.editor) if model)
        return sum(others, self.chat.usage)
