"""What a stage needs beside the state. A driver supplies it, and has no policy of its own."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from opwright.checking.report import Report
from opwright.data.sampling import Sample
from opwright.models.chat import Chat
from opwright.models.embedding import Embedder
from opwright.models.usage import Usage
from opwright.sandbox.limits import Limits
from opwright.state import State, Update

T = TypeVar("T")


class Memo(Protocol):
    async def __call__(self, key: str, compute: Callable[[], Awaitable[T]]) -> T: ...


async def forgetful(key: str, compute: Callable[[], Awaitable[T]]) -> T:
    return await compute()


@dataclass(frozen=True)
class Context:
    # a function, so that a stage which skips reads no file
    sample: Callable[[], Awaitable[Sample]]
    chat: Chat
    limits: Limits
    data_path: Path | None = None
    # constructor arguments: plain values, and paths that the sandbox may read
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    # templates in place of the built-in ones
    system_prompt: str = ""
    user_prompt: str = ""
    # may return an earlier result for the same key instead of computing it
    memo: Memo = forgetful
    # with one, matching goes by meaning as well as by words
    embedder: Embedder | None = None
    # how many independent drafts came before this one, which should differ from them
    candidate: int = 0
    # the model that reviews, where it is another than the one that writes
    editor: Chat | None = None
    # false where a later step has the last word on which draft goes to `output_path`
    saves: bool = True
    # each check's report, by the hash of its code: too large for the state
    reports: dict[str, Report] = field(default_factory=dict)

    @property
    def usage(self) -> Usage:
        others = (model.usage for model in (self.embedder, self.editor) if model)
        return sum(others, self.chat.usage)


Stage = Callable[[State, Context], Awaitable[Update]]
