"""The arguments that `write`, `check` and `fix` share, and the session that is made from them."""

import os
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from opwright.authoring.answers import mark_of
from opwright.authoring.context import Context
from opwright.authoring.events import Listener
from opwright.authoring.goal import Goal
from opwright.authoring.request import make_request
from opwright.authoring.session import Session
from opwright.blocking import in_daemon_thread
from opwright.code.arguments import require_arguments
from opwright.data.readers import Data, list_files, read_rows
from opwright.data.sampling import Sample
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.models.chat import KeptAnswers, configured_chat
from opwright.models.log import logging_to
from opwright.models.settings import CallSettings
from opwright.sandbox.limits import resolve_limits
from opwright.storage import (
    StrPath,
    is_file,
    require_readable,
    require_unused,
    require_writable,
    stamp,
)
from opwright.store.notes import notes_of
from opwright.store.saved import SavedOperator, notes_path
from opwright.target import MAX_TARGET_CHARACTERS
from opwright.text import digest
from opwright.workflows.hooks import BaseHook, hooks_watching
from opwright.workflows.run import Run


@dataclass(frozen=True)
class Setup(CallSettings):
    data: Data | None = None
    examples: Data | None = None
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, StrPath] = field(default_factory=dict)
    model: str | None = None
    api_base: str | None = None
    model_options: dict[str, Any] = field(default_factory=dict)
    timeout: float | None = None
    memory: str | int | None = None
    log: StrPath | None = None
    hooks: Sequence[BaseHook] = ()
    report: StrPath | None = None
    listeners: Sequence[Listener] = ()
    goal: Goal | None = None
    own_words: Callable[[], set[str]] | None = None
    kept_answers: KeptAnswers | None = None

    def with_privacy_of(self, saved: SavedOperator) -> "Setup":
        return replace(self, private=self.private or saved.is_private)

    def with_arguments_of(self, saved: SavedOperator) -> "Setup":
        """Adds the options and files that an operator was saved with."""
        given = [*self.options, *self.files]
        require_arguments(saved.source, given)
        files = {**saved.files(given), **self.files}
        return replace(self, options=saved.options | self.options, files=files)


def new_session(setup: Setup, may_download: bool, **asked: Any) -> Session:
    """`asked` are the request's fields, other than those that `setup` gives."""
    files = {name: require_readable(Path(path), name) for name, path in setup.files.items()}
    for name in (*setup.options, *files):
        if not name.isidentifier() or name == "llm_serving":
            raise InputError(f"{name!r} cannot name a constructor argument. Use a Python name.")
    options = next(read_rows([setup.options])).row
    limits = resolve_limits(setup.timeout, setup.memory)
    request = make_request(**asked, options=options, files=files, limits=limits)
    loaded: list[Sample] = []

    async def load_once() -> Sample:
        if not loaded:
            loaded.append(await in_daemon_thread(load_sample, setup.data, request.examples))
        return loaded[0]

    path = path_of(setup.data)
    chat = configured_chat(setup.model, setup.api_base, setup.model_options, may_download, setup)
    chat.kept = setup.kept_answers
    data_path, typed = path if path and is_file(path) else None, map(mark_of, request.examples)
    context = Context(load_once, _data_key(setup.data), chat, data_path, typed=frozenset(typed))
    context = replace(context, own_words=setup.own_words)
    if setup.data is not None and can_be_reread(setup.data):
        context = replace(context, records=partial(read_rows, setup.data))
    if setup.goal:
        context = replace(context, goal=setup.goal, data_key=uuid.uuid4().hex)
    session = Session(request, context)
    session.timeline.listeners.extend(setup.listeners)
    return session


def saved_session(saved: SavedOperator, setup: Setup, may_download: bool, **asked: Any) -> Session:
    """Takes up an operator, with the request that it was saved with, except for `asked`."""
    notes = notes_of(saved)
    kept = notes.model_dump(include={"language", "category", "regressions", "set_aside"})
    kept |= {"target": notes.target[:MAX_TARGET_CHARACTERS], "examples": notes.examples}
    session = new_session(setup.with_privacy_of(saved), may_download, **kept | asked)
    # its notes do not say which of their examples were answers about real rows
    session.context = replace(session.context, typed=frozenset())
    session.edit(saved.source)
    session.history.answers.lines = notes.lines
    return session


async def restore_answers(session: Session, saved: SavedOperator) -> None:
    """Gives saved answers their whole rows back, since a repair may begin to read another field."""
    if data := saved.data():
        book = session.history.answers
        session.change(**await in_daemon_thread(book.restore, session.request, data))


@asynccontextmanager
async def running(session: Session, setup: Setup) -> AsyncIterator[Run]:
    """With the log and the hooks. However it ends, it ends on the best draft."""
    hooks, run = setup.hooks, Run(session)
    if not isinstance(hooks, Sequence) or not all(isinstance(hook, BaseHook) for hook in hooks):
        raise InputError(f"hooks cannot be {hooks!r}. Give a list of instances of BaseHook.")
    with logging_to(path_of(setup.log)):
        async with hooks_watching(run, hooks):
            try:
                yield run
            except BaseException:
                session.settle(among_all=True)
                raise
            session.settle()
            await session.measure_reach()
        # a hook may have sent it back at the very end
        session.settle()


def path_of(value: object) -> Path | None:
    return Path(value) if isinstance(value, str | os.PathLike) else None


def require_distinct(setup: Setup, outputs: list[Path], operator: Path | None = None) -> None:
    """Of `outputs`, the log and the report, none may be another or a file that is read."""
    listed = [
        file
        for given in (setup.data, setup.examples)
        if isinstance(given, str | os.PathLike)
        for file in list_files(given)
    ]
    saved = (operator, notes_path(operator)) if operator else ()
    inputs = map(path_of, (*listed, *saved, *setup.files.values()))
    for path in outputs:
        require_writable(path)
    require_unused([*outputs, path_of(setup.log), path_of(setup.report)], inputs)


def can_be_reread(data: Data) -> bool:
    if isinstance(data, str | os.PathLike):
        return all(is_file(Path(file)) for file in list_files(data))
    return not isinstance(data, Iterator)


def _data_key(data: Data | None) -> str:
    if data is None:
        return ""
    if isinstance(data, str | os.PathLike) and can_be_reread(data):
        return digest([(file, stamp(Path(file))) for file in list_files(data)])
    # rows in memory or from a pipe cannot be told from others, so no other session shares them
    return uuid.uuid4().hex
