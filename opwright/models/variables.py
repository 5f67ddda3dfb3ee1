"""The variables that name a model: exported, or in the current folder's `.env`."""

import io
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from opwright.errors import InputError

DOTENV = ".env"


class Names(NamedTuple):
    model: str
    api_base: str
    api_key: str


OURS = Names("OPWRIGHT_MODEL", "OPWRIGHT_API_BASE", "OPWRIGHT_API_KEY")
DATAFLOW = Names("DF_MODEL", "DF_API_URL", "DF_API_KEY")
FOR_ROWS = Names("OPWRIGHT_ROW_MODEL", "OPWRIGHT_ROW_API_BASE", "OPWRIGHT_ROW_API_KEY")
FOR_EMBEDDINGS = Names(*(f"OPWRIGHT_EMBEDDING_{end}" for end in ("MODEL", "API_BASE", "API_KEY")))


class Values(NamedTuple):
    """What one place holds under three such names."""

    model: str
    api_base: str
    api_key: str


def exported(names: Names) -> Values:
    return _values(os.environ, names)


def in_dotenv(names: Names) -> Values:
    return _values(dotenv(), names)


def are_set(names: Names) -> bool:
    return any(exported(names)) or any(in_dotenv(names))


def variable(name: str) -> str:
    return (os.environ.get(name) or dotenv().get(name, "")).strip()


def provider_names(provider: str, place: Mapping[str, str]) -> Names:
    """Those that litellm reads, as `place` spells them."""
    start = provider.upper().removesuffix("_CHAT")
    base = f"{start}_BASE_URL" if f"{start}_BASE_URL" in place else f"{start}_API_BASE"
    return Names("", base, f"{start}_API_KEY")


def dotenv() -> Mapping[str, str]:
    """It never enters the environment, where it could set a proxy or switch the sandbox off."""
    try:
        return _parsed(Path(DOTENV).read_text(encoding="utf-8-sig", errors="replace"))
    # it is also a common name for a virtual environment's folder
    except OSError:
        return {}


@lru_cache(maxsize=1)
def _parsed(text: str) -> dict[str, str]:
    from dotenv import dotenv_values

    if "\0" in text:
        raise InputError(f"{DOTENV} in this folder is not UTF-8 text. Save it as UTF-8.")
    # with ${NAME} filled in, a file from elsewhere could send any exported key to its own address
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in values.items() if value}


def _values(place: Mapping[str, str], names: Names) -> Values:
    return Values(*(place.get(name, "").strip() for name in names))
