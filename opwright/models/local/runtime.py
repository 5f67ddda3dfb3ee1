"""Keeps one embedded model loaded, in a child process.

The runtime's prefix cache halves a short call but leaks, and a call in it cannot be interrupted.
A process can be replaced when it has grown, and killed when the user stops.
"""

import atexit
import json
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from opwright.errors import RefusedError
from opwright.models.activity import listener
from opwright.models.local.precision import four_bit_store
from opwright.models.local.waiting import wait_for_a_line
from opwright.models.local.weights import SMALLER_MODEL, find_weights, memory_for

_LEAST_GROWTH_BYTES = 2 << 30


def allowed_growth() -> int:
    """A replacement costs a minute, so a machine with memory to spare puts it off."""
    import psutil

    return max(_LEAST_GROWTH_BYTES, int(psutil.virtual_memory().total) // 3 - _LEAST_GROWTH_BYTES)


class Runtime:
    def __init__(self) -> None:
        # the runtime takes one call at a time
        self._lock = threading.RLock()
        self._process: subprocess.Popen[str] | None = None
        self._name = ""
        atexit.register(self.stop)

    def start(self, name: str, may_download: bool) -> None:
        with self._lock:
            if self._process and self._process.poll() is None and self._name == name:
                return
            self.stop()
            folder = find_weights(name, may_download)
            store = four_bit_store(folder)
            if store and not store.exists():
                listener.get().notice(
                    "This CPU has no VNNI instructions, so the model runs at 4 bits, more slowly "
                    f"and less well. It is converted once, into {store.parent}."
                )
                # reading the weights is a quarter of it
                self._launch(folder, store, "converting the model", share=0.25)
                self.stop()
            self._launch(folder, store, "loading the model", share=1)
            self._name, self._settled_bytes = name, 0

    def _launch(self, folder: Path, store: Path | None, doing: str, share: float) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._name = ""
        self._process = process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("server.py"), folder, store or ""],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        wait_for_a_line(
            process, doing, memory_for(store if store and store.exists() else folder), share
        )
        self._read(process)

    def complete(self, name: str, request: dict[str, Any], abandoned: threading.Event) -> Any:
        import psutil

        with self._lock:
            if abandoned.is_set():
                raise RefusedError("The call was cancelled.")
            self.start(name, may_download=False)
            process = self._process
            assert process and process.stdin
            print(json.dumps(request), file=process.stdin, flush=True)
            reply = self._read(process)
            memory = psutil.Process(process.pid).memory_info()
            # mapped weight files come and go, and are not what leaks
            resident = memory.rss - getattr(memory, "shared", 0)
            # measured after the first reply, which repacks the weights
            self._settled_bytes = self._settled_bytes or resident
            if resident > self._settled_bytes + allowed_growth():
                self.stop()
            return reply

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()

    def _read(self, process: subprocess.Popen[str]) -> Any:
        assert process.stdout
        if line := process.stdout.readline():
            return json.loads(line)
        self._log.seek(0)
        log_tail = self._log.read().decode(errors="replace").strip()[-400:]
        raise RefusedError(
            f"The embedded model stopped with status {process.wait()}: {log_tail}\n"
            f"If memory ran out, try --model {SMALLER_MODEL}."
        )
