"""Says how long the model's process has yet to load or convert, since the runtime does not."""

import select
import subprocess
import time

from opwright.errors import RefusedError
from opwright.models.activity import listener

_STUCK_SECONDS = 120


def wait_for_a_line(process: subprocess.Popen[str], doing: str, peak: float, share: float) -> None:
    """Its memory grows evenly to `peak` bytes, in the first `share` of the time."""
    import psutil

    assert process.stdout
    watched, started = psutil.Process(process.pid), time.monotonic()
    most, expected, cpu, idle_seconds = 0, 0.0, 0.0, 0
    while not select.select([process.stdout], [], [], 1)[0]:
        try:
            resident, cpu_now = watched.memory_info().rss, sum(watched.cpu_times()[:2])
        except psutil.Error:
            return
        idle_seconds, cpu = 0 if cpu_now > cpu else idle_seconds + 1, cpu_now
        if idle_seconds > _STUCK_SECONDS:
            process.kill()
            raise RefusedError(
                f"The runtime got stuck while {doing}. Close other programs, and try again."
            )
        seconds = time.monotonic() - started
        if resident > most:
            most, expected = resident, seconds / min(resident / peak, 1) / share
        left = f"about {expected - seconds:.0f} s left" if expected > seconds + 1 else "nearly done"
        listener.get().status(f"{doing}, {seconds:.0f} s so far and {left}")
    listener.get().status("")
