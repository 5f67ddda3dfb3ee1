"""Runs a stage as a block: the host's state in, the stage's update and `_usage` out."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from opwright.data.examples import read_examples
from opwright.data.readers import Data
from opwright.data.sampling import Sample
from opwright.data.sources import load_sample
from opwright.datagenflow import options
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.paths import seed_path
from opwright.errors import InputError
from opwright.models.chat import Chat
from opwright.sandbox.limits import resolve_limits
from opwright.stages.context import Context, Stage
from opwright.state import Request, State, Update, parse_state
from opwright.storage import require_operator_path
from opwright.text import digest

OUTPUTS = list(Update.model_fields)
# read by the matcher and used by every later block; few, because a sample can be large
SAMPLES = TraceCache(max_entries=8)


class HostContext(Protocol):
    trace_id: str
    accumulated_state: dict[str, Any]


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
) -> dict[str, Any]:
    """`settings` is whatever else sets this block's results apart in its cache, like its model."""
    seed = {k: v for k, v in host.accumulated_state.items() if v is not None and v != ""}
    if stage.__name__ == "match":
        # the matcher starts a run, so results that came in the seed mean nothing
        seed = {key: value for key, value in seed.items() if key not in OUTPUTS}
    data = _data(seed)
    state = _state(seed)
    _require_order(stage.__name__, state)
    content = digest(_identity(data), state.model_dump(include=set(Request.model_fields)), settings)

    async def sample() -> Sample:
        remember = SAMPLES.memo(host.trace_id, digest(_identity(data), state.examples))
        return await remember("", lambda: asyncio.to_thread(load_sample, data, state.examples))

    # the server's environment sets the limits; an option can only tighten one
    limits = resolve_limits()
    seconds = min(options.number("timeout", timeout) or limits.timeout, limits.timeout)
    chat = chat or Chat(_no_model)
    context = Context(
        sample,
        chat,
        replace(limits, timeout=seconds),
        data_path=data if isinstance(data, Path) else None,
        system_prompt=system_prompt,
        user_prompt=user_prompt,
        memo=cache.memo(host.trace_id, content),
    )
    update = await stage(state, context)
    return update.changes() | {"_usage": chat.usage.model_dump()}


async def _no_model() -> dict[str, Any]:
    raise AssertionError("this stage calls no model")


def _data(seed: dict[str, Any]) -> Data | None:
    if "samples" in seed and "json_file" in seed:
        raise InputError("The seed has both samples and json_file. Give one of them.")
    if "json_file" in seed:
        return seed_path("json_file", seed["json_file"])
    if not isinstance(seed.get("samples", []), list):
        raise InputError("samples must be a list of rows. To name a file, use json_file.")
    return seed.get("samples")


def _identity(data: Data | None) -> Any:
    if isinstance(data, Path) and data.is_file():
        status = data.stat()
        return str(data.resolve()), status.st_mtime_ns, status.st_size
    return data


def _state(seed: dict[str, Any]) -> State:
    examples = seed.get("examples")
    if examples is not None and not isinstance(examples, list):
        examples = seed_path("examples", examples)
    fields = seed | {"examples": read_examples(examples)}
    if "output_path" in seed:
        path = require_operator_path(seed_path("output_path", seed["output_path"]))
        fields["output_path"] = str(path)
    return parse_state(fields)


def _require_order(stage: str, state: State) -> None:
    written = bool(state.operator_code or state.write_state.reply_fault)
    if stage == "write" and not state.matched_operators:
        missing = "OperatorMatcher"
    elif stage in ("inject", "execute", "rewrite") and not written:
        missing = "OperatorWriter"
    elif stage == "rewrite" and state.verdict == "untested":
        missing = "OperatorExecutor"
    else:
        return
    raise InputError(
        f"Add an {missing} block before this one. The order is OperatorMatcher, OperatorWriter, "
        "ServingInjector, OperatorExecutor, then pairs of DebugRewriter and OperatorExecutor."
    )
