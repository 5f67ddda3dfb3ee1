"""Runs a block: the host's state in, and the session's new state and `_usage` out."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from opwright.authoring.answers import mark_of
from opwright.authoring.context import Context
from opwright.authoring.session import Session
from opwright.authoring.steps.questions import QUESTIONS
from opwright.data.readers import read_rows
from opwright.datagenflow import options, review, seeds
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.hosting import HostContext, Outputs, filled_state, run_for
from opwright.datagenflow.paths import as_in_a_seed, own_seeds
from opwright.datagenflow.record import FIELDS, Record, read_record, record_of, restore
from opwright.datagenflow.saving import save_output, withdraw_output
from opwright.datagenflow.seed_values import seed_fields
from opwright.datagenflow.steps import require_order, take_step
from opwright.errors import OpwrightError
from opwright.models.chat import Chat
from opwright.models.embedding import Embedder
from opwright.models.settings import is_private_by_default
from opwright.sandbox.limits import Limits, resolve_limits
from opwright.text import cut, digest

OUTPUTS = [review.FIELD, *FIELDS]
# is shown each block's session before its step, which is how `opwright run` follows a pipeline
watcher: ContextVar[Callable[[Session], None] | None] = ContextVar("watcher", default=None)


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
        record, misses = read_record(seed), seeds.near_misses(seed_fields(host))
        earlier = record.write_state
        if earlier and earlier.stopped:
            return {}
        require_order(stage, record)
        was_private = bool(earlier and earlier.private) or is_private_by_default()
        chat.private |= (
            private or was_private or options.switch("private", seed.get("private"), False)
        )
        seconds = earlier.timeout if earlier else None
        session = session_for(seed, _limits(seconds), host.trace_id)
        content = digest(session.context.data_key, session.request, settings)
        session.context = context = replace(
            session.context,
            chat=chat,
            embedder=embedder,
            memo=cache.memo(host.trace_id, content),
            system_prompt=system_prompt,
            user_prompt=user_prompt,
        )
        restore(session, record, trust_verdict=stage != "execute")
        if stage == "execute" and not session.passed:
            seconds = timeout
            session.change(limits=_limits(seconds))
        if watch := watcher.get():
            watch(session)
        for warning in seeds.ignored(misses):
            session.warn(warning)
        saved_as = record.saved_as if earlier and session.passed else None
        try:
            said = await session.timeline.step(stage, partial(take_step, stage, session, questions))
            if saved_as and not session.passed:
                withdraw_output(session)
                saved_as = None
            if said and saves and stage in ("execute", "review") and (path := save_output(session)):
                saved_as = as_in_a_seed(path)
        except OpwrightError as error:
            # the host keeps neither the record nor the tokens of a block that raises
            if own_seeds.get() or not (context.usage.calls or session.history.candidates):
                raise
            session.settle(among_all=True)
            stopped = cut(" ".join(str(error).split()), 1000)
            return _outputs(host, session, record_of(session, earlier, seconds, saved_as, stopped))
        new = record_of(session, earlier, seconds, saved_as)
        is_news = said or (earlier and new.model_dump() != record.model_dump())
        return _outputs(host, session, new) if is_news else {}

    outputs = await run_for(host, work)
    usage = chat.usage + embedder.usage if embedder else chat.usage
    return outputs | {"_usage": usage.model_dump()}


def session_for(seed: dict[str, Any], limits: Limits, trace_id: str = "") -> Session:
    """With the seed's request, data and answers, and no model."""
    data, request = seeds.data_in(seed), seeds.request_in(seed, limits)
    context = Context(
        lambda: seeds.sample_of(data, request.examples, trace_id),
        digest(seeds.identity(data)),
        Chat(_no_model),
        data_path=data if isinstance(data, Path) else None,
        records=None if data is None else partial(read_rows, data),
        typed=frozenset(map(mark_of, request.examples)),
    )
    session = Session(request, context)
    session.take_answers(seeds.answers_in(seed), typed=False)
    return session


async def _no_model() -> dict[str, Any]:
    raise AssertionError("this stage calls no model")


def _limits(timeout: float | None) -> Limits:
    """The server's environment sets them, and an option can only tighten one."""
    limits = resolve_limits()
    return replace(limits, timeout=min(timeout or limits.timeout, limits.timeout))


def _seed(stage: str, host: HostContext) -> dict[str, Any]:
    seed = seeds.with_usual_names(filled_state(host))
    if stage == "match":
        # the matcher starts a run, so results that came in the seed mean nothing
        return {key: value for key, value in seed.items() if key not in OUTPUTS}
    return seed


def _outputs(host: HostContext, session: Session, record: Record) -> Outputs:
    summary = review.summary(record, session.request, seed_fields(host))
    return record.model_dump(mode="json") | {review.FIELD: summary}
