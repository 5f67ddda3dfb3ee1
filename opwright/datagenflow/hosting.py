"""What every block does for its host: it works off the host's loop, and fails with no key shown."""

import asyncio
import traceback
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any, Protocol

from opwright.blocking import background_loop
from opwright.datagenflow import seeds
from opwright.datagenflow.paths import own_seeds
from opwright.errors import OpwrightError
from opwright.text import cut, encodable

Outputs = dict[str, Any]
_MODELS = Path(__file__).parents[1] / "models"


class HostContext(Protocol):
    trace_id: str
    job_id: int
    accumulated_state: dict[str, Any]

    @property
    def trace(self) -> Sequence[Any]: ...


def filled_state(host: HostContext) -> dict[str, Any]:
    """Without what a form leaves empty."""
    if host.job_id and not host.trace:
        seeds.require_storable(host.accumulated_state)
    return {k: v for k, v in host.accumulated_state.items() if v is not None and v != ""}


async def run_for(host: HostContext, work: Callable[[], Coroutine[Any, Any, Outputs]]) -> Outputs:
    try:
        if asyncio.get_running_loop() is background_loop():
            return await work()
        # the host's loop either serves its pages, or waits at a job's end for stray tasks
        running = asyncio.run_coroutine_threadsafe(work(), background_loop())
        return await asyncio.wrap_future(running)
    except OpwrightError as error:
        error.args = (encodable(f"{_which_seed(host)}{error}"),)
        # the host logs the variables of every frame in a traceback, and some hold the key
        raise error.with_traceback(None) from None
    except Exception as error:
        if own_seeds.get():
            raise
        report = _which_seed(host) + _without_values(error)
        raise RuntimeError(report) from None


def _which_seed(host: HostContext) -> str:
    """A job shows one message for all its seeds. `opwright run` numbers them itself."""
    if own_seeds.get() or not host.job_id:
        return ""
    if target := host.accumulated_state.get("target"):
        return f'The seed "{seeds.in_short(str(target))}": '
    names = [name for name in host.accumulated_state if name != "job_id"]
    return f"The seed with {cut(', '.join(names), 100) or 'no fields'}: "


def _without_values(error: Exception) -> str:
    """What went wrong and where, as text that holds no key."""
    frames = traceback.extract_tb(error.__traceback__)
    # the message of a model call's exception may quote the call's arguments
    in_call = any(Path(frame.filename).is_relative_to(_MODELS) for frame in frames)
    said = " in a model call" if in_call else f": {cut(str(error), 400)}"
    places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[-8:])
    return encodable(f"Opwright met an unexpected {type(error).__name__}{said} ({places}).")
