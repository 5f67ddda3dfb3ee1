"""What the two blocks for jobs share: the host's model, the rule for paths, and Review's layout."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from opwright.blocking import background_loop
from opwright.datagenflow import seeds
from opwright.datagenflow.adapter import HostContext, _without_values
from opwright.datagenflow.paths import seed_path
from opwright.errors import InputError, ModelError, OpwrightError
from opwright.models.chat import Chat
from opwright.models.config import ModelConfig
from opwright.models.settings import is_private_by_default
from opwright.pipelines.chosen_model import ChosenModel, using_model
from opwright.pipelines.confining import confined
from opwright.text import cut, encodable, strict_json

Outputs = dict[str, Any]


@dataclass(frozen=True)
class _HostConfig(ModelConfig):
    # not among the options, which tell one model's kept answers from another's
    metadata: Any = field(default=None, repr=False)

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"metadata": self.metadata}


def with_privacy(
    host: HostContext, new_chat: Callable[[], Chat], private: bool, send_rows: bool
) -> Callable[[], Chat]:
    """The data is private if the block, the seed or the server says so."""
    in_seed = str(host.accumulated_state.get("private")).lower() == "true"

    def chat() -> Chat:
        made = new_chat()
        made.private |= private or in_seed or is_private_by_default()
        made.send_rows |= send_rows
        return made

    return chat


async def run_job_block(
    work: Callable[[], Awaitable[Outputs]], new_chat: Callable[[], Chat]
) -> Outputs:
    """`work` runs off the host's loop, with the host's model. What it gives is made storable."""

    async def with_the_model() -> Outputs:
        with using_model(ChosenModel(new_chat, await _config_of(new_chat()))):
            return await work()

    try:
        running = asyncio.run_coroutine_threadsafe(with_the_model(), background_loop())
        outputs: Outputs = strict_json(await asyncio.wrap_future(running))
    except OpwrightError as error:
        error.args = (encodable(str(error)),)
        # the host logs the variables of every frame in a traceback, and some hold the key
        raise error.with_traceback(None) from None
    except Exception as error:
        report = _without_values(error)
        raise RuntimeError(report) from None
    return outputs


async def _config_of(chat: Chat) -> Callable[[], ModelConfig]:
    """A job whose steps call no model runs on a host that has none."""
    try:
        given, problem = await chat.parameters_for_rows(), ""
    except OpwrightError as error:
        given, problem = {}, str(error)

    def config() -> ModelConfig:
        if problem:
            raise ModelError(problem)
        rest = dict(given)
        name, base, key = (rest.pop(part, "") or "" for part in ("model", "api_base", "api_key"))
        metadata = rest.pop("metadata", None)
        return _HostConfig(name, base, key, rest, metadata)

    return config


def state_of(host: HostContext, outputs: list[str]) -> dict[str, Any]:
    """Without what a form leaves empty. `outputs` are the block's."""
    if clashing := ", ".join(sorted(seed_fields(host).intersection(outputs))):
        raise InputError(f"An export leaves out results that are in the seed. Rename {clashing}.")
    if host.job_id and not host.trace:
        seeds.require_storable(host.accumulated_state)
    return {k: v for k, v in host.accumulated_state.items() if v is not None and v != ""}


def seed_fields(host: HostContext) -> set[str]:
    """An export has these as the seed gave them, whatever a block has made of them."""
    return set(host.trace[0].input if host.trace else host.accumulated_state)


@contextmanager
def under_the_data_folder(scratch: Path | None = None) -> Iterator[None]:
    """For every path in a job's file. A job that is made in `scratch` may name its files there."""

    def rule(path: Path) -> None:
        if not (scratch and Path(os.path.realpath(path)).is_relative_to(scratch.resolve())):
            seed_path(f"The job's file {cut(path.name, 80)}", os.fspath(path.absolute()))

    with confined(rule):
        yield


def free_path(wanted: Path, is_free: Callable[[Path], bool]) -> Path:
    """rows.csv, or else rows_2.csv and so on, since two seeds may name the same file."""
    stem, dot, ending = wanted.name.partition(".")
    names = (f"{stem}_{number}{dot}{ending}" if number > 1 else wanted.name for number in count(1))
    return next(filter(is_free, map(wanted.with_name, names)))


def as_in_a_seed(path: Path) -> str:
    return Path(os.path.relpath(path, seed_path("The path", "."))).as_posix()


async def lay_out(manager: Any, pipeline_id: int, primary: list[str], others: list[str]) -> None:
    """Gives a layout to a pipeline with none, where Single View would be empty."""
    order = {"primary": primary, "secondary": [n for n in others if n not in primary], "hidden": []}
    try:
        known = (await manager.storage.get_pipeline(pipeline_id)).validation_config.field_order
        if not any(dict(known).values()):
            save = manager.storage.update_pipeline_validation_config
            await save(pipeline_id, {"field_order": order})
    # the host's storage is no part of its block API, and a layout is not worth a record
    except Exception as error:
        logging.getLogger(__name__).warning("Review has no layout; use Configure Layout: %s", error)
