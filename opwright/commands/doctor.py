"""`doctor`: what works on this machine, and what to do about the rest."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from opwright.commands.setup import Setup
from opwright.errors import OpwrightError, UnusableReplyError
from opwright.models import services, variables
from opwright.models.chat import REMEDY, ROW_REMEDY, chat_with, messages_of
from opwright.models.config import DEFAULT_MODEL, ModelConfig, describe_model, resolve_model
from opwright.models.local import weights
from opwright.models.prices import price_of
from opwright.models.providers import LOCAL_PREFIX, provider_at
from opwright.sandbox.isolation import ALLOW_UNCONFINED
from opwright.sandbox.preflight import confinement_problem
from opwright.storage import home
from opwright.text import dollars

# a "note" is something missing that nothing in use needs
Status = Literal["ok", "note", "problem"]

_CALL_SECONDS = 30
_EXTRAS = {
    "ui": ("the page", ("starlette", "uvicorn")),
    "parquet": ("Parquet files", ("pyarrow",)),
    "xlsx": ("Excel files", ("openpyxl", "defusedxml")),
    "ray": ("--engine ray", ("ray", "pandas", "pyarrow")),
}


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str
    remedy: str = ""


async def examine(setup: Setup) -> AsyncIterator[Finding]:
    """Each as soon as it is known. It downloads nothing, and does not load the embedded model."""
    yield _confinement()
    in_use = []
    for name, remedy in (("model", REMEDY), ("row model", ROW_REMEDY)):
        try:
            config = _config(name, setup)
            if config:
                in_use.append(config.name)
                yield Finding(name, "ok", _settings(config))
            if config and not config.name.startswith(LOCAL_PREFIX):
                yield await _call(f"{name} call", config, remedy, setup)
        except OpwrightError as error:
            yield _failed(name, "problem", error)
    for name in [name for name in in_use if name.startswith(LOCAL_PREFIX)] or [""]:
        for finding in _embedded(name or DEFAULT_MODEL, "problem" if name else "note"):
            yield finding
    for extra, (purpose, modules) in _EXTRAS.items():
        if all(map(find_spec, modules)):
            yield Finding(f"extra {extra}", "ok", f"Installed, for {purpose}.")
        else:
            install = f"Run: pip install 'opwright[{extra}]'"
            yield Finding(f"extra {extra}", "note", f"Missing; it is for {purpose}.", install)
    yield _home()


def _confinement() -> Finding:
    try:
        problem = confinement_problem()
    except OpwrightError as error:
        return _failed("confinement", "problem", error)
    if not problem:
        refused = "reading a planted file, writing outside its folder and connecting to a listener"
        return Finding("confinement", "ok", f"A worker was refused {refused}.")
    remedy = (
        "Use Linux 5.13 or later with Landlock and libseccomp, or accept unconfined code with "
        f"{ALLOW_UNCONFINED}=1."
    )
    status: Status = "note" if os.environ.get(ALLOW_UNCONFINED) == "1" else "problem"
    return Finding("confinement", status, f"Code cannot be confined: {problem}.", remedy)


def _config(name: str, setup: Setup) -> ModelConfig | None:
    if name == "model":
        return resolve_model(setup.model, setup.api_base, setup.model_options)
    return setup.model_for_rows(setup.model, setup.api_base)


def _settings(config: ModelConfig) -> str:
    origins = {name: origin for name, origin in config.origins.items() if origin}
    said = [f"{describe_model(config.parameters())}."]
    if config.name.startswith(LOCAL_PREFIX):
        return f"{said[0]} Its name is from {origins['name']}."
    parameters = services.addressed(config.parameters())
    provider = provider_at(config.api_base) or services.provider_in(parameters)
    own = variables.provider_names(provider, os.environ).api_key
    if os.environ.get(own) and parameters.get("api_key") != services.NO_KEY:
        origins.setdefault("key", own)
    withheld = origins.pop("withheld", "")
    said += [f"Its {name} is from {origin}." for name, origin in origins.items()]
    if "key" not in origins:
        said.append("No key is set for it.")
    if withheld:
        said.append(f"{withheld} is not sent, since it was not set for this service.")
    if price := price_of(parameters):
        rates = (dollars(1000 * price.of(*tokens)) for tokens in ((1000, 0), (0, 1000)))
        said.append("A million tokens cost {} in and {} out.".format(*rates))
    else:
        said.append("Its price is not known.")
    return " ".join(said)


async def _call(name: str, config: ModelConfig, remedy: str, setup: Setup) -> Finding:
    impatient = replace(config, options={"timeout": _CALL_SECONDS} | config.options)
    chat = chat_with(lambda: impatient, remedy, announce=False, meter=setup.meter())
    try:
        await chat.complete(messages_of("Reply with the word OK."))
    except UnusableReplyError as error:
        return _failed(name, "note", error)
    except OpwrightError as error:
        return _failed(name, "problem", error)
    usage = chat.usage
    tokens = usage.input_tokens + usage.cached_tokens + usage.output_tokens
    return Finding(name, "ok", f"It answered one call, of {tokens} tokens.")


def _embedded(model: str, if_lacking: Status) -> list[Finding]:
    name, another = model.removeprefix(LOCAL_PREFIX), "Or name another model with --model."
    try:
        weights.require_runtime()
        size, cache = weights.size_and_place(name)
    except OpwrightError as error:
        return [_failed("embedded model", if_lacking, error)]
    disk = Finding("disk", "ok", f"{name} is on this machine.")
    if cache:
        free = _free_bytes(cache)
        needs = f"{size / 1e9:.1f} GB" if size else "its size"
        detail = f"{name} will be downloaded, {needs}, to {cache}: {free / 1e9:.1f} GB is free."
        disk = Finding("disk", "ok", detail)
        if free < size:
            disk = Finding("disk", if_lacking, detail, f"Set HF_HOME elsewhere. {another}")
    if not size:
        return [disk]
    try:
        return [disk, Finding("memory", "ok", f"For {name}: {weights.memory_note(size)}")]
    except OpwrightError as error:
        return [disk, Finding("memory", if_lacking, str(error), another)]


def _home() -> Finding:
    folder = home()
    try:
        tempfile.TemporaryFile(dir=_existing(folder)).close()
    except OSError as error:
        detail = f"Cannot write to {folder}: {error.strerror}."
        return Finding("home", "problem", detail, "Set OPWRIGHT_HOME to another folder.")
    return Finding("home", "ok", f"{folder}, with {_free_bytes(folder) / 1e9:.1f} GB free.")


def _free_bytes(folder: Path) -> int:
    return shutil.disk_usage(_existing(folder)).free


def _existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def _failed(name: str, status: Status, error: OpwrightError) -> Finding:
    detail, _, remedy = str(error).partition("\n")
    return Finding(name, status, detail, remedy)
