"""Makes `kill` and a closed terminal end a command as Ctrl-C does."""

import math
import os
import signal
import time
from types import FrameType

# `timeout`, shells and service managers send several signals at once, and the later ones must not
# break off the clean-up that the first began
_CLEAN_UP_SECONDS = 10


class Terminated(KeyboardInterrupt):
    """A KeyboardInterrupt, so that whatever cleans up after Ctrl-C cleans up after this too."""

    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


def stop_on_signals() -> None:
    """Only for a process of our own: a program that calls Opwright keeps its own handlers."""
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]
    stopped_at = -math.inf

    def stop(number: int, _: FrameType | None) -> None:
        nonlocal stopped_at
        for descriptor in terminals:
            # writing to a terminal that has closed raises, which would end the clean-up
            if not os.isatty(descriptor):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        if time.monotonic() - stopped_at > _CLEAN_UP_SECONDS:
            stopped_at = time.monotonic()
            raise Terminated(number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        # `nohup` has it ignored, and means that
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)
