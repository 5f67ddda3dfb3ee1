"""Finds out what the sandbox can do here, before anything is downloaded or paid for."""

from functools import cache

from opwright.sandbox.channel import Isolation
from opwright.sandbox.isolation import isolation_for
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program, Worker


@cache
def confinement_problem() -> str:
    with Worker(Program(""), Limits()) as worker:
        return worker.problem


async def require_sandbox() -> Isolation:
    # imported here for the sake of `apply`, which needs no event loop
    import asyncio

    return isolation_for(await asyncio.to_thread(confinement_problem))
