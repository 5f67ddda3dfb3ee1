"""Runs a block: the host's state in, and the session's new state and `_usage` out."""

import asyncio
import traceback
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from opwright.authoring.answers import mark_of
from opwright.authoring.context import Context
from opwright.authoring.session import Session
from opwright.authoring.steps.questions import QUESTIONS
from opwright.blocking import background_loop
from opwright.data.readers import read_rows
from opwright.datagenflow import options, review, seeds
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.paths import own_seeds
from opwright.datagenflow.record import FIELDS, Record, read_record, record_of, restore
from opwright.datagenflow.steps import require_order, take_step
from opwright.errors import OpwrightError
from opwright.models.chat import Chat
from opwright.models.embedding import Embedder
from opwright.models.settings import is_private_by_default
from opwright.sandbox.limits import Limits, resolve_limits
from opwright.text import cut, digest, encodable

OUTPUTS = [review.FIELD, *FIELDS]
# is shown each block's session before its step, which is how `opwright run` follows a pipeline
watcher: ContextVar[Callable[[Session], None] | None] = ContextVar("watcher", default=None)
_MODELS = Path(__file__).parents[1] / "models"


class HostContext(Protocol):
    trace_id: str
    job_id: int
    accumulated_state: dict[str, Any]

    @property
    def trace(self) -> Sequence[Any]: ...


async def run_block(
    stage: str,
    host: HostContext,
    cache: TraceCache,
    chat: Chat | None = None,
    *,
    settings: Any = None,
    system_prompt: str = "",
    user_prompt: str = "",
    timeout: float | None = None,
    embedder: Embedder | None = None,
    saves: bool = True,
    questions: int = QUESTIONS,
    private: bool = False,
) -> dict[str, Any]:
    """`settings` is whatever else sets this block's results apart in its cache, like its model."""
    chat = chat or Chat(_no_model)

    async def work() -> dict[str, Any]:
        seed = _seed(stage, host)
        data, record = seeds.data_in(seed), read_record(seed)
        earlier = record.write_state
        if earlier and earlier.stopped:
            return {}
        require_order(stage, record)
        was_private = bool(earlier and earlier.private) or is_private_by_default()
        chat.private |= (
            private or was_private or options.switch("private", seed.get("private"), False)
        )
        seconds = earlier.timeout if earlier else None
        request, data_key = seeds.request_in(seed, _limits(seconds)), digest(seeds.identity(data))
        context = Context(
            lambda: seeds.sample_of(data, request.examples, host.trace_id),
            data_key,
            chat,
            data_path=data if isinstance(data, Path) else None,
            records=None if data is None else partial(read_rows, data),
            embedder=embedder,
            memo=cache.memo(host.trace_id, digest(data_key, request, settings)),
            system_prompt=system_prompt,
            user_prompt=user_prompt,
            typed=frozenset(map(mark_of, request.examples)),
        )
        session = Session(request, context)
        session.take_answers(seeds.answers_in(seed), typed=False)
        restore(session, record, trust_verdict=stage != "execute")
        if stage == "execute" and not session.passed:
            seconds = timeout
            session.change(limits=_limits(seconds))
        if watch := watcher.get():
            watch(session)
        step = partial(take_step, stage, session, saves, questions)
        try:
            said = await session.timeline.step(stage, step)
        except OpwrightError as error:
            # the host keeps neither the record nor the tokens of a block that raises
            if own_seeds.get() or not (context.usage.calls or session.history.candidates):
                raise
            session.settle(among_all=True)
            stopped = cut(" ".join(str(error).split()), 1000)
            return _outputs(host, record_of(session, seconds, stopped))
        new = record_of(session, seconds)
        is_news = said or (earlier and new.model_dump() != record.model_dump())
        return _outputs(host, new) if is_news else {}

    try:
        if asyncio.get_running_loop() is background_loop():
            outputs = await work()
        else:
            # the host's loop either serves its pages, or waits at a job's end for stray tasks
            running = asyncio.run_coroutine_threadsafe(work(), background_loop())
            outputs = await asyncio.wrap_future(running)
    except OpwrightError as error:
        error.args = (encodable(str(error)),)
        # the host logs the variables of every frame in a traceback, and some hold the key
        raise error.with_traceback(None) from None
    except Exception as error:
        if own_seeds.get():
            raise
        report = _without_values(error)
        raise RuntimeError(report) from None
    usage = chat.usage + embedder.usage if embedder else chat.usage
    return outputs | {"_usage": usage.model_dump()}


def _without_values(error: Exception) -> str:
    """What went wrong and where, as text that holds no key."""
    frames = traceback.extract_tb(error.__traceback__)
    # the message of a model call's exception may quote the call's arguments
    in_call = any(Path(frame.filename).is_relative_to(_MODELS) for frame in frames)
    said = " in a model call" if in_call else f": {cut(str(error), 400)}"
    places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[-8:])
    return encodable(f"Opwright met an unexpected {type(error).__name__}{said} ({places}).")


async def _no_model() -> dict[str, Any]:
    raise AssertionError("this stage calls no model")


def _limits(timeout: float | None) -> Limits:
    """The server's environment sets them, and an option can only tighten one."""
    limits = resolve_limits()
    return replace(limits, timeout=min(timeout or limits.timeout, limits.timeout))


def _seed(stage: str, host: HostContext) -> dict[str, Any]:
    if host.job_id and not host.trace:
        seeds.require_storable(host.accumulated_state)
    seed = {k: v for k, v in host.accumulated_state.items() if v is not None and v != ""}
    if stage == "match":
        # the matcher starts a run, so results that came in the seed mean nothing
        return {key: value for key, value in seed.items() if key not in OUTPUTS}
    return seed


def _outputs(host: HostContext, record: Record) -> dict[str, Any]:
    first = host.trace[0].input if host.trace else host.accumulated_state
    # a pipeline that only checks code has to be given it
    in_seed = [name for name in OUTPUTS if name in first and name != "operator_code"]
    return record.model_dump(mode="json") | {review.FIELD: review.summary(record, in_seed)}
