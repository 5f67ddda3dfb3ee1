"""The worker as an operating-system process: its pipes, its scratch folder and its death."""

import fcntl
import os
import select
import tempfile
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path

from opwright.open_files import allow_many_open_files
from opwright.sandbox import channel
from opwright.sandbox.bait import Bait
from opwright.sandbox.child.forking import Start
from opwright.sandbox.fork_server import Forked

_KEPT_BYTES = 2000
_PIPE_BYTES = 1 << 20


class Printed:
    """The start and the end of what a worker printed."""

    def __init__(self) -> None:
        self._head = self._tail = b""
        self.size = 0

    def add(self, data: bytes) -> None:
        room = _KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-_KEPT_BYTES:]
        self.size += len(data)

    def __str__(self) -> str:
        missing = self.size - len(self._head) - len(self._tail)
        gap = f"\n…[{missing} bytes cut]…\n".encode() if missing else b""
        return (self._head + gap + self._tail).decode(errors="replace")


class Process:
    """Never blocks on the worker, which may have stopped reading or writing at any point."""

    def __init__(self, hash_seed: int, tables: list[int], scratch_in: Path | None) -> None:
        """`tables` are descriptors for it to read."""
        self.stdout, self.stderr = Printed(), Printed()
        self.hung_up = False
        self._frames = channel.FrameReader()
        self._incoming = memoryview(bytearray(_PIPE_BYTES))
        allow_many_open_files()
        with ExitStack() as cleanup, ExitStack() as theirs:
            self._bait: Bait | None = Bait()
            cleanup.callback(self._bait.close)
            self._scratch = tempfile.TemporaryDirectory(prefix="opwright-", dir=scratch_in)
            cleanup.callback(self._remove_scratch)
            self._progress = cleanup.enter_context(tempfile.TemporaryFile())
            self._progress.truncate(channel.SLOTS.size)

            def pipe(to_worker: bool) -> tuple[int, int]:
                read, write = os.pipe()
                ours, other = (write, read) if to_worker else (read, write)
                cleanup.callback(os.close, ours)
                theirs.callback(os.close, other)
                os.set_blocking(ours, False)
                return ours, other

            self._commands, commands = pipe(to_worker=True)
            self._answers, answers = pipe(to_worker=True)
            self._replies, replies = pipe(to_worker=False)
            self._file, file = pipe(to_worker=False)
            (out, stdout), (err, stderr) = pipe(to_worker=False), pipe(to_worker=False)
            _widen(self._commands)
            _widen(self._replies)
            passed = (commands, answers, replies, file, self._progress.fileno())
            folders = os.fsencode(self._scratch.name), os.fsencode(self._bait.folder)
            start = Start(*folders, self._bait.port, passed, [1, 2, *passed, *tables])
            self._forked = Forked(hash_seed, start, [stdout, stderr, *passed, *tables])
            self._cleanup = cleanup.pop_all()
        self._expects_file = False
        self._printing = {out: self.stdout, err: self.stderr}
        self._outgoing = {end: deque[memoryview]() for end in (self._commands, self._answers)}

    def send(self, message: channel.Message, body: bytes = b"") -> None:
        descriptor = self._answers if isinstance(message, channel.Answer) else self._commands
        self._outgoing[descriptor].extend(map(memoryview, channel.frame(message, body)))
        self._write(descriptor)

    def expect_file(self) -> None:
        _widen(self._file)
        self._expects_file = True

    def pump(self, seconds: float) -> list[tuple[channel.Message, bytes]]:
        """Move what can be moved, waiting this long at most. Returns the messages that came."""
        poller = select.poll()
        for descriptor in (self._replies, *self._printing):
            poller.register(descriptor, select.POLLIN)
        if self._expects_file:
            poller.register(self._file, select.POLLIN)
        for descriptor, parts in self._outgoing.items():
            if parts:
                poller.register(descriptor, select.POLLOUT)
        frames = []
        for descriptor, _ in poller.poll(seconds * 1000):
            if descriptor in self._outgoing:
                self._write(descriptor)
            elif descriptor in self._printing:
                self._read_printed(descriptor)
            elif descriptor == self._replies:
                size = os.readv(descriptor, [self._incoming])
                self.hung_up = not size
                frames = self._frames.feed(self._incoming[:size])
        # its first message says how its attempts ended
        if frames and self._bait:
            self._bait.close()
            self._bait = None
        # read last and given first, so that no message overtakes what was written before it
        return [*self._read_file(), *frames]

    def slots(self, threads: int) -> tuple[int, ...]:
        # read, not mapped: a worker that shrank the file would crash a parent that mapped it
        data = os.pread(self._progress.fileno(), channel.SLOTS.size, 0)
        return channel.SLOTS.unpack(data.ljust(channel.SLOTS.size, b"\0"))[:threads]

    def scratch_exceeds(self, limit: int) -> bool:
        used = 0
        # a file that is open but has no name is seen only here, and only on Linux
        with suppress(OSError):
            for descriptor in Path(f"/proc/{self._forked.pid}/fd").iterdir():
                status = descriptor.stat()
                if status.st_nlink == 0:
                    used += status.st_size
        try:
            for folder, folders, files in os.walk(self._scratch.name):
                for name in folders + files:
                    # an empty entry costs an inode, so it counts too
                    with suppress(OSError):
                        used += max(Path(folder, name).lstat().st_size, 16 << 10)
                    if used > limit:
                        return True
        except RecursionError:
            return True
        return used > limit

    def kill(self) -> int:
        """End the worker and whatever it started. Returns its exit status."""
        status = self._forked.kill()
        for descriptor in list(self._printing):
            with suppress(BlockingIOError):
                self._read_printed(descriptor)
        return status

    def close(self) -> None:
        self.kill()
        self._printing.clear()
        self._cleanup.close()

    def _write(self, descriptor: int) -> None:
        parts = self._outgoing[descriptor]
        try:
            while parts:
                parts[0] = parts[0][os.write(descriptor, parts[0]) :]
                if not parts[0]:
                    parts.popleft()
        except BlockingIOError:
            pass
        except BrokenPipeError:
            parts.clear()

    def _read_file(self) -> list[tuple[channel.Message, bytes]]:
        """All that is in the pipe, which is no larger than the buffer."""
        if self._expects_file:
            with suppress(BlockingIOError):
                if size := os.readv(self._file, [self._incoming]):
                    return [(channel.FilePiece(), bytes(self._incoming[:size]))]
                self._expects_file = False
        return []

    def _read_printed(self, descriptor: int) -> None:
        if data := os.read(descriptor, _PIPE_BYTES):
            self._printing[descriptor].add(data)
        else:
            del self._printing[descriptor]

    def _remove_scratch(self) -> None:
        # folders nested past the recursion limit are left to the system's own clean-up
        with suppress(OSError, RecursionError):
            self._scratch.cleanup()


def _widen(pipe: int) -> None:
    """A whole chunk then passes in one call. Only Linux can, and it may refuse."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
