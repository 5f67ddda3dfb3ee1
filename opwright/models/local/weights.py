"""Finds a model's files, saying what a download will cost before it starts."""

import importlib.util
import json
import platform
import shutil
import sys
from fnmatch import fnmatch
from pathlib import Path

from opwright.errors import RefusedError
from opwright.models import variables
from opwright.models.activity import listener
from opwright.models.local import download
from opwright.models.providers import SERVICES

SMALLER_MODEL = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"
_SIZES = {
    "HuggingFaceTB/SmolLM3-3B": 6_200_000_000,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 3_400_000_000,
}
_WANTED = ("*.json", "*.safetensors", "*.jinja", "*.txt", "*.model")
# peak memory while the weights are quantized, as measured on SmolLM3-3B and SmolLM2-1.7B
_MEMORY_TIMES_WEIGHTS = 1.6


def require_runtime() -> None:
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        raise RefusedError(
            "The embedded model has no build for Intel Macs, or for an Intel Python under "
            "Rosetta. Run a model with Ollama and give --model ollama_chat/NAME, or name a "
            "hosted one."
        )
    if not all(map(importlib.util.find_spec, ("mistralrs", "huggingface_hub", "psutil"))):
        raise RefusedError(
            "The embedded model needs the `local` extra: run `pip install '.[local]'` in "
            "Opwright's checkout. Or name another model with --model or OPWRIGHT_MODEL."
        )


def find_weights(name: str, may_download: bool) -> Path:
    require_runtime()
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached(name) or _download(name, may_download)
    listener.get().notice(f"Loading {name}. {memory_note(_size_of(folder))}")
    return folder


def size_and_place(name: str) -> tuple[int, Path | None]:
    """Its bytes, or 0 if only the hub knows them; and where they would go, unless they are here."""
    from huggingface_hub import constants

    given = Path(name).expanduser()
    if not (folder := given if given.is_dir() else _cached(name)):
        return _SIZES.get(name, 0), Path(constants.HF_HUB_CACHE)
    return _size_of(folder), None


def memory_for(folder: Path) -> float:
    """At the peak of loading what it holds."""
    return _MEMORY_TIMES_WEIGHTS * sum(file.stat().st_size for file in folder.iterdir())


def _size_of(folder: Path) -> int:
    if not _is_whole(folder):
        raise RefusedError(f"{folder} is no model: it needs config.json and .safetensors files.")
    return sum(file.stat().st_size for file in folder.glob("*.safetensors"))


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves a folder with some of the files."""
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ()
    needed = {"config.json", "tokenizer.json", *(shards or ["model.safetensors"])}
    return all((folder / name).exists() for name in needed)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise RefusedError(f"{name} is neither a folder nor a hub name like OWNER/MODEL.") from None
    return (
        Path(config).parent if isinstance(config, str) and _is_whole(Path(config).parent) else None
    )


def _download(name: str, may_download: bool) -> Path:
    from huggingface_hub import HfApi, constants

    if not may_download:
        raise RefusedError(
            f"This operator calls a model, and {name} is not downloaded. Name a model with "
            "--model or OPWRIGHT_MODEL, or run `opwright write` once to fetch the embedded one."
        )
    try:
        files = {
            file.path: file.size
            for file in HfApi().list_repo_tree(name)
            if hasattr(file, "size") and any(fnmatch(file.path, pattern) for pattern in _WANTED)
        }
        size, cache = sum(files.values()), Path(constants.HF_HUB_CACHE)
        note, left = memory_note(size), max(size - download.bytes_here(name), 0)
        free = shutil.disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free
        if free < left:
            raise RefusedError(
                f"{name} needs {left / 1e9:.1f} GB of disk in {cache}, and {free / 1e9:.1f} GB is "
                "free. Set HF_HOME elsewhere."
            )
        if hint := _hint_of_a_key():
            listener.get().notice(hint)
        amount = f"the last {left / 1e9:.1f} GB" if left < size else f"{size / 1e9:.1f} GB"
        listener.get().notice(
            f"Downloading {name}, {amount}, to {cache}. If you stop, the next run goes on from "
            f"there. {note}"
        )
        listener.get().download_started()
        # not snapshot_download, which lists the files again in a way that some mirrors lack
        paths = {file: download.fetch(name, file) for file in sorted(files, key=files.__getitem__)}
        if "config.json" not in paths:
            raise RefusedError(f"{name} is no model: it needs config.json and .safetensors files.")
        return paths["config.json"].parent
    except RefusedError:
        raise
    # the hub's client raises the errors of whichever HTTP library its version uses
    except Exception as error:
        raise RefusedError(
            f"Could not download {name} from huggingface.co: {str(error).strip()[:300]}\n"
            "Check the name and the network and run again, or name another model with --model."
        ) from None


def _hint_of_a_key() -> str:
    for service in SERVICES:
        if variables.variable(key := variables.provider_names(service, {}).api_key):
            return (
                f"{key} is set. To use that service instead, which is quicker and more often "
                f"right, stop this and add --model {service}/MODEL, with one of its models. It "
                "is paid, and sees sample rows."
            )
    return ""


def memory_note(weight_bytes: int) -> str:
    import psutil

    needed, memory = weight_bytes * _MEMORY_TIMES_WEIGHTS, psutil.virtual_memory()
    note = f"It needs about {needed / 1e9:.1f} GB of memory"
    smaller = f"--model {SMALLER_MODEL} needs 5.5 GB, and downloads 3.4 GB."
    if memory.total < needed:
        raise RefusedError(f"{note}, and this machine has {memory.total / 1e9:.1f} GB. {smaller}")
    if memory.available < needed:
        return f"{note}, and only {memory.available / 1e9:.1f} GB is free. {smaller}"
    return f"{note}."
