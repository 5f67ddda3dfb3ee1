"""Runs a stage as a block: the host's state in, the stage's update and `_usage` out."""

import asyncio
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from opwright.blocking import background_loop
from opwright.datagenflow import options, review, seeds
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.paths import own_seeds
from opwright.errors import InputError, OpwrightError
from opwright.models.chat import Chat
from opwright.models.embedding import Embedder
from opwright.sandbox.limits import resolve_limits
from opwright.stages.context import Context, Stage
from opwright.stages.execute import ROUNDS_LEFT, settle
from opwright.state import Request, State, Update
from opwright.text import cut, digest, encodable

OUTPUTS = [review.FIELD, *Update.model_fields]
# starts the warning after which the remaining blocks do nothing
STOPPED = "The work stopped early. "
_MODELS = Path(__file__).parents[1] / "models"


class HostContext(Protocol):
    trace_id: str
    job_id: int
    accumulated_state: dict[str, Any]

    @property
    def trace(self) -> Sequence[Any]: ...


async def run_stage(
    stage: Stage,
    host: HostContext,
    cache: TraceCache,
    chat: Chat | None = None,
    *,
    settings: Any = None,
    system_prompt: str = "",
    user_prompt: str = "",
    timeout: Any = None,
    embedder: Embedder | None = None,
    saves: bool = True,
) -> dict[str, Any]:
    """`settings` is whatever else sets this block's results apart in its cache, like its model."""
    chat = chat or Chat(_no_model)

    async def work() -> dict[str, Any]:
        seed = _seed(stage, host)
        data, state = seeds.data_in(seed), seeds.state_in(seed)
        if _has_stopped(state):
            return {}
        _require_order(stage.__name__, state)
        request = state.model_dump(include=set(Request.model_fields))
        # the server's environment sets the limits; an option can only tighten one
        limits = resolve_limits()
        seconds = min(options.number("timeout", timeout) or limits.timeout, limits.timeout)
        context = Context(
            lambda: seeds.sample_of(data, state.examples, host.trace_id),
            chat,
            replace(limits, timeout=seconds),
            data_path=data if isinstance(data, Path) else None,
            system_prompt=system_prompt,
            user_prompt=user_prompt,
            embedder=embedder,
            saves=saves,
            memo=cache.memo(host.trace_id, digest(seeds.identity(data), request, settings)),
        )
        try:
            update = await stage(state, context)
        except OpwrightError as error:
            # the host keeps neither the record nor the tokens of a block that raises
            if own_seeds.get() or not (chat.usage.calls or state.write_state.tried):
                raise
            update = _stop(state, error)
        return _outputs(host, state, update)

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


def _seed(stage: Stage, host: HostContext) -> dict[str, Any]:
    if host.job_id and not host.trace:
        seeds.require_storable(host.accumulated_state)
    seed = {k: v for k, v in host.accumulated_state.items() if v is not None and v != ""}
    if stage.__name__ == "match":
        # the matcher starts a run, so results that came in the seed mean nothing
        return {key: value for key, value in seed.items() if key not in OUTPUTS}
    return seed


def _outputs(host: HostContext, state: State, update: Update) -> dict[str, Any]:
    if not (changes := update.changes()):
        return {}
    first = host.trace[0].input if host.trace else host.accumulated_state
    # a pipeline that only checks code has to be given it
    in_seed = [name for name in OUTPUTS if name in first and name != "operator_code"]
    now = state.updated(update)
    return changes | {review.FIELD: review.summary(now, in_seed, _has_stopped(now))}


def _has_stopped(state: State) -> bool:
    return any(warning.startswith(STOPPED) for warning in state.warnings)


def _stop(state: State, error: OpwrightError) -> Update:
    """Ends on the best draft so far, and says why."""
    update = settle(state)
    kept = [warning for warning in state.updated(update).warnings if warning != ROUNDS_LEFT]
    update.warnings = [*kept, STOPPED + cut(" ".join(str(error).split()), 1000)]
    return update


def _require_order(stage: str, state: State) -> None:
    written = bool(state.operator_code or state.write_state.reply_fault)
    if stage == "write" and not state.matched_operators:
        missing = "OperatorMatcher"
    elif stage in ("inject", "execute", "rewrite", "review") and not written:
        missing = "OperatorWriter"
    elif stage in ("rewrite", "review") and state.verdict == "untested":
        missing = "OperatorExecutor"
    else:
        return
    raise InputError(
        f"Add an {missing} block before this one. The order is OperatorMatcher, OperatorWriter, "
        "ServingInjector, OperatorExecutor, then pairs of DebugRewriter and OperatorExecutor."
    )
