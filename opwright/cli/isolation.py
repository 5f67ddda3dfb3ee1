"""The question that is asked where generated code cannot be confined."""

import os
import sys

from opwright.sandbox.isolation import ALLOW_UNCONFINED, UnconfinedError, isolation_for
from opwright.sandbox.preflight import confinement_problem


def confirm_isolation() -> None:
    """At a terminal, ask. Elsewhere the engine refuses, naming the variable."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return
    try:
        isolation_for(confinement_problem())
    except UnconfinedError as error:
        print(f"{error.risk}\nRun it unconfined? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise
        os.environ[ALLOW_UNCONFINED] = "1"
