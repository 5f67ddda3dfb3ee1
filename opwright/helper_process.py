"""Calls one of our own functions in another process, where it cannot hold up or exhaust this one.

This is no sandbox: generated code goes to `opwright.sandbox`.
"""

import os
import pickle
import resource
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from opwright.errors import OpwrightError

T = TypeVar("T")

# multiprocessing would run the main module again, which in a server is the whole application
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "LANG", "LC_ALL", "LC_CTYPE")


class ExhaustedError(Exception):
    """The process ended without an answer."""


def call_in_process(
    function: Callable[..., T], *arguments: Any, cpu_seconds: int = 0, memory_bytes: int = 0
) -> T:
    """Blocks until it returns. A limit of 0 is none."""
    limits = {resource.RLIMIT_CPU: cpu_seconds, resource.RLIMIT_AS: memory_bytes}
    done = subprocess.run(
        [sys.executable, "-c", _START, *sys.path],
        input=pickle.dumps((function, arguments, limits)),
        capture_output=True,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ExhaustedError(last_line or f"stopped with status {done.returncode}")
    answer: T | OpwrightError = pickle.loads(done.stdout)
    if isinstance(answer, OpwrightError):
        raise answer
    return answer


def _serve() -> None:
    function, arguments, limits = pickle.load(sys.stdin.buffer)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for kind, limit in limits.items():
        # macOS rejects a limit on address space
        with suppress(ValueError, OSError):
            if limit:
                resource.setrlimit(kind, (limit, limit))
    try:
        answer = function(*arguments)
    except OpwrightError as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)
