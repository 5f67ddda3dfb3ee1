"""How near `apply` keeps to a service's rate limit, and whether one slow call holds up the rest.

python -m benchmarks.limits simulated   # many kinds of limit, with no time passing
python -m benchmarks.limits served      # a scripted model on loopback; about two minutes
python -m benchmarks.limits cpu         # a call's CPU time, with and without litellm's bookkeeping
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from itertools import pairwise
from unittest.mock import patch

import opwright
from benchmarks.limited import Bucket, Window, simulate
from opwright.blocking import wait_for
from opwright.models.chat import configured_chat
from opwright.models.throttle import Throttle
from tests.scripted import Raw, ScriptedModel, failure

SERVICES: dict[str, Callable[[], Bucket | Window]] = {
    "480 a minute, refilled evenly": lambda: Bucket(8, 480),
    "20 a second, refilled evenly": lambda: Bucket(20, 20),
    "20 a second, at most 2 at once": lambda: Bucket(20, 2),
    "20 in any second": lambda: Window(20, 1),
    "100 in each 10 seconds": lambda: Window(10, 10, fixed=True),
    "300 in any minute": lambda: Window(5, 60),
    "15 in any minute": lambda: Window(0.25, 60),
}


def simulated() -> bool:
    met = []
    for name, make in SERVICES.items():
        for says_when in (False, True):
            service = make()
            # in a short run, the first minute's allowance would outweigh the pace
            calls = max(3000, round(20 * service.burst))
            seconds, refused = simulate(Throttle(), service, calls, says_when=says_when)
            share = (calls - service.burst) / seconds / service.rate
            label = f"{name}, {'with' if says_when else 'no'} Retry-After"
            met.append(report(label, share, refused / (calls + refused)))
    return all(met)


def served(rows: int = 1000) -> bool:
    service, lock, refused = Bucket(20, 20), threading.Lock(), list[str]()

    def limited(prompt: str) -> bool:
        with lock:
            if wait := service.wait(time.monotonic()):
                refused.append(prompt)
        return bool(wait)

    def slow_row(prompt: str) -> bool:
        time.sleep(20 if prompt.endswith("row 10") else 0)
        return False

    starts = run(rows, limited)
    share = (rows - service.burst) / (starts[-1] - starts[0]) / service.rate
    met = report("20 a second, no Retry-After", share, len(refused) / len(starts))
    idle = max(later - earlier for earlier, later in pairwise(run(rows, slow_row)))
    print(f"row 10 takes 20 s: the longest time with no request is {idle:.1f} s (target: 1)")
    return met and idle <= 1


def cpu(calls: int = 300) -> bool:
    """All calls pass through one thread, so its time for each bounds the calls a second."""
    server = ScriptedModel(keep_alive=True)
    server.fallback = lambda _: "fine"
    chat = configured_chat("gpt-4o-mini", server.url, {}, may_download=False)

    async def milliseconds() -> float:
        await chat.answer("the first call connects")
        started = time.thread_time()
        for number in range(calls):
            await chat.answer(f"row {number}")
        return (time.thread_time() - started) * 1000 / calls

    spared = wait_for(milliseconds())
    with patch("opwright.models.transport.without_bookkeeping", lambda _, __, given: given):
        plain = wait_for(milliseconds())
    print(f"{spared:.1f} ms a call, and {plain:.1f} ms with litellm's pricing and logging")
    print("models/bookkeeping.py is worth keeping while it saves a third")
    return spared < plain * 2 / 3


def run(rows: int, refuses: Callable[[str], bool]) -> list[float]:
    """When each request came, with 16 calls at a time to a model that takes 200 ms."""
    server, starts = ScriptedModel(keep_alive=True), list[float]()

    def answer(prompt: str) -> str | Raw:
        starts.append(time.monotonic())
        if refuses(prompt):
            return failure(429)
        time.sleep(0.2)
        return "fine"

    server.fallback = answer
    data = [{"text": f"row {number}"} for number in range(rows)]
    opwright.apply("llm_summarise", data, model="scripted", api_base=server.url, concurrency=16)
    server.close()
    return starts


def report(label: str, share: float, refused: float) -> bool:
    print(f"{label}: {share:.0%} of the limit, {refused:.1%} refused (targets: 90%, 2%)")
    return share >= 0.9 and refused < 0.02


def main() -> int:
    parts: dict[str, Callable[[], bool]] = {"simulated": simulated, "served": served, "cpu": cpu}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=list(parts))
    what = parser.parse_args().what
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OPWRIGHT_HOME"] = folder
        return int(not parts[what]())


if __name__ == "__main__":
    sys.exit(main())
