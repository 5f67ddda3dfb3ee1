"""Starts workers by way of a fork server, which takes a tenth of the time of a new Python."""

import atexit
import os
import select
import signal
import site
import socket
import struct
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from opwright.errors import InputError
from opwright.sandbox.child.forking import MAX_DESCRIPTORS, NUMBER, Start

START_SECONDS = 60.0
_BOOT = Path(__file__).parent / "child" / "boot.py"


class Forked:
    """A worker's process. It ends at `kill`, or with this process."""

    def __init__(self, hash_seed: int, start: Start, descriptors: list[int]) -> None:
        if len(descriptors) >= MAX_DESCRIPTORS:
            raise InputError("One operator cannot take so many side tables. Join some first.")
        self._status: int | None = None
        self._control, theirs = socket.socketpair()
        try:
            # open until the answer, since macOS may lose a socket that is closed on its way
            with theirs:
                self._control.settimeout(START_SECONDS)
                self._control.sendall(msgspec.msgpack.encode(start))
                server = _send(hash_seed, [theirs.fileno(), *descriptors])
                pid = self._next_number() if server.answers_on(self._control) else None
            if pid is None:
                said = server.stop()
                raise InputError(f"The sandbox did not start. Check the installation.\n{said}")
        except BaseException:
            self._control.close()
            raise
        self.pid = pid

    def kill(self) -> int:
        """Ends the worker and whatever it started. Returns its exit status."""
        if self._status is None:
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_WR)
            status = self._next_number()
            self._status = -signal.SIGKILL if status is None else status
            self._control.close()
        return self._status

    def _next_number(self) -> int | None:
        """None if the server is gone."""
        try:
            return int(NUMBER.unpack(self._control.recv(NUMBER.size))[0])
        except (OSError, struct.error):
            return None


class _Server:
    def __init__(self, hash_seed: int, import_path: list[str]) -> None:
        self.import_path, self._owner = import_path, os.getpid()
        self.requests, theirs = socket.socketpair()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self._popen = subprocess.Popen(
                [sys.executable, "-su", "-Xutf8", str(_BOOT), str(theirs.fileno()), *import_path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                pass_fds=[theirs.fileno()],
                cwd="/",
                env=_start_up_environment(hash_seed),
                start_new_session=True,
            )
        atexit.register(self._close)

    def is_running(self) -> bool:
        """A process that was forked from its owner must leave it alone."""
        return self._owner == os.getpid() and self._popen.poll() is None

    def answers_on(self, control: socket.socket) -> bool:
        poller, deadline = select.poll(), time.monotonic() + START_SECONDS
        poller.register(control, select.POLLIN)
        while not poller.poll(50):
            if not self.is_running() or time.monotonic() > deadline:
                return False
        return True

    def stop(self) -> str:
        """Returns the end of what it printed."""
        if self.is_running():
            with suppress(OSError):
                self.requests.shutdown(socket.SHUT_WR)
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(5)
            self._popen.kill()
        self._errors.seek(0)
        return self._errors.read()[-2000:].decode(errors="replace")

    def _close(self) -> None:
        self.stop()
        self.requests.close()
        self._errors.close()


# by hash seed, which is fixed when Python starts
_servers: dict[int, _Server] = {}
_lock = threading.Lock()


def _forget_servers() -> None:
    """In a forked process. Its copy of a socket would keep that server alive past its owner."""
    global _lock
    _lock = threading.Lock()
    while _servers:
        _servers.popitem()[1].requests.close()


os.register_at_fork(after_in_child=_forget_servers)


def start_early() -> None:
    """Without waiting for it, so that it makes its imports while this process makes its own."""
    # the first worker tries again, and says what is wrong
    with _lock, suppress(OSError):
        _server_for(0)


def _server_for(hash_seed: int) -> _Server:
    server, import_path = _servers.get(hash_seed), _import_path()
    if not (server and server.is_running() and server.import_path == import_path):
        server = _servers[hash_seed] = _Server(hash_seed, import_path)
    return server


def _send(hash_seed: int, descriptors: list[int]) -> _Server:
    with _lock:
        server = _server_for(hash_seed)
        # if it has just died, it will not answer
        with suppress(BrokenPipeError, ConnectionResetError):
            socket.send_fds(server.requests, [b"w"], descriptors)
        return server


def _import_path() -> list[str]:
    """The standard library and installed packages; never the user's project or a checkout."""
    # Homebrew's Python names the same folders both by links and by their real paths
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    packages = [*site.getsitepackages(), str(Path(msgspec.__file__).parents[1])]
    installed = {Path(folder).resolve() for folder in packages}
    return [
        entry
        for entry in filter(os.path.isabs, sys.path)
        if Path(entry).resolve() in installed
        or Path(entry).resolve().is_relative_to(standard)
        or Path(entry).name in ("site-packages", "dist-packages", "lib-dynload")
    ]


def _start_up_environment(hash_seed: int) -> dict[str, str]:
    """Read while Python starts; the worker empties it before an operator loads."""
    # a fixed seed makes runs repeat; fewer malloc arenas keep threads within the address space
    environment = {"PYTHONHASHSEED": str(hash_seed), "MALLOC_ARENA_MAX": "2"}
    # otherwise each chunk's memory goes back to the kernel, and is faulted in again for the next
    environment |= {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(8 << 20)}
    needed = ("LD_LIBRARY_PATH", "PYTHONHOME")
    return environment | {name: os.environ[name] for name in needed if name in os.environ}
