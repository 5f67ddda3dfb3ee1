"""What the two blocks for jobs share: the host's model and the rule for paths."""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opwright.datagenflow import options
from opwright.datagenflow.hosting import HostContext, Outputs, filled_state, run_for
from opwright.datagenflow.paths import seed_path
from opwright.datagenflow.seed_values import seed_fields
from opwright.errors import InputError, ModelError, OpwrightError
from opwright.models.chat import Chat
from opwright.models.config import ModelConfig
from opwright.models.privacy import require_fit_for_rows
from opwright.models.settings import ChosenModel, is_private_by_default
from opwright.pipelines.confining import confined
from opwright.text import cut, strict_json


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
    in_seed = options.switch("private", host.accumulated_state.get("private"), False)

    def chat() -> Chat:
        made = new_chat()
        made.private |= private or in_seed or is_private_by_default()
        made.send_rows |= send_rows
        return made

    return chat


async def run_job_block(
    host: HostContext,
    work: Callable[[ChosenModel], Awaitable[Outputs]],
    new_chat: Callable[[], Chat],
) -> Outputs:
    """`work` runs off the host's loop, with the host's model. What it gives is made storable."""

    def chat(private: bool) -> Chat:
        made = new_chat()
        made.private |= private
        return made

    async def with_the_model() -> Outputs:
        return await work(ChosenModel(chat, await _config_of(new_chat())))

    outputs: Outputs = strict_json(await run_for(host, with_the_model))
    return outputs


async def _config_of(chat: Chat) -> Callable[[bool], ModelConfig]:
    """A job whose steps call no model runs on a host that has none."""
    try:
        given, problem = await chat.parameters_for_rows(), ""
    except OpwrightError as error:
        given, problem = {}, str(error)

    def config(private: bool) -> ModelConfig:
        if problem:
            raise ModelError(problem)
        if private and not chat.send_rows:
            require_fit_for_rows(given, is_row_model=bool(chat.for_rows))
        rest = dict(given)
        name, base, key = (rest.pop(part, "") or "" for part in ("model", "api_base", "api_key"))
        metadata = rest.pop("metadata", None)
        return _HostConfig(name, base, key, rest, metadata=metadata)

    return config


def state_of(host: HostContext, outputs: list[str]) -> dict[str, Any]:
    """Without what a form leaves empty. `outputs` are the block's."""
    if clashing := ", ".join(sorted(seed_fields(host).intersection(outputs))):
        raise InputError(f"An export leaves out results that are in the seed. Rename {clashing}.")
    return filled_state(host)


@contextmanager
def under_the_data_folder(scratch: Path | None = None) -> Iterator[None]:
    """For every path in a job's file. A job that is made in `scratch` may name its files there."""

    def rule(path: Path) -> None:
        if not (scratch and Path(os.path.realpath(path)).is_relative_to(scratch.resolve())):
            seed_path(f"The job's file {cut(path.name, 80)}", os.fspath(path.absolute()))

    with confined(rule):
        yield
