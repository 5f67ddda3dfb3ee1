"""What a worker may use."""

import os
import re
from dataclasses import dataclass

from opwright.errors import InputError

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


@dataclass(frozen=True)
class Limits:
    # seconds for one row, not counting waits for the model
    timeout: float = 10.0
    memory_bytes: int = 2 << 30
    # model calls that an operator may make in one check
    max_calls: int = 200
    scratch_bytes: int = 256 << 20
    printed_bytes: int = 16 << 20
    cpu_seconds: int | None = None
    # only the guards' control tests switch this off
    kernel: bool = True


def resolve_limits(
    timeout: float | None = None, memory: str | int | None = None, max_calls: int | None = None
) -> Limits:
    """Each limit from its argument, else from the environment, else its default."""
    seconds = _setting(timeout, "OPWRIGHT_TIMEOUT", Limits.timeout)
    size = _setting(memory, "OPWRIGHT_MEMORY", Limits.memory_bytes)
    calls = _setting(max_calls, "OPWRIGHT_MAX_CALLS", Limits.max_calls)
    if not re.fullmatch(r"\d*\.?\d+", seconds) or not 0 < float(seconds) < 1e7:
        raise InputError(f"The timeout must be a number of seconds above 0, not {seconds!r}.")
    if not calls.isdecimal():
        raise InputError(f"The limit on model calls must be a whole number, not {calls!r}.")
    memory_bytes = bytes_in(size) or 0
    if not 128 << 20 <= memory_bytes <= 1 << 46:
        raise InputError(f"The memory limit must be a size from 128MB up, like 4GB, not {size!r}.")
    return Limits(float(seconds), memory_bytes, int(calls))


def bytes_in(size: str) -> int | None:
    """Of a text like 512MB; None if it is no size."""
    found = re.fullmatch(r"(\d{0,20}\.?\d{1,20})\s*([kmg]?)(?:i?b)?", size.strip().lower())
    return int(float(found[1]) * _UNITS[found[2]]) if found else None


def _setting(given: object, variable: str, default: object) -> str:
    return str(given if given is not None else os.environ.get(variable) or default).strip()
