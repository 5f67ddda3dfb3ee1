"""Whether generated code may run on a system whose kernel will not confine it."""

import os

from opwright.errors import InputError
from opwright.sandbox.channel import Isolation

ALLOW_UNCONFINED = "OPWRIGHT_ALLOW_UNCONFINED"


class UnconfinedError(InputError):
    def __init__(self, problem: str) -> None:
        self.risk = (
            f"Generated code cannot be confined here: {problem}. Unconfined, it runs in a "
            "process of its own but can read and change your files and use the network."
        )
        super().__init__(f"{self.risk} To accept that, set {ALLOW_UNCONFINED}=1.")


def isolation_for(problem: str) -> Isolation:
    if not problem:
        return "kernel"
    if os.environ.get(ALLOW_UNCONFINED) != "1":
        raise UnconfinedError(problem)
    return "process"
