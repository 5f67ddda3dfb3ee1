"""One operator in one confined process. Its methods block, so async callers use a thread."""

import json
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn, Protocol

import msgspec

from opwright.code import syntax
from opwright.errors import InputError
from opwright.operators.sql.tables import Layout
from opwright.operators.table_files import Files
from opwright.sandbox import channel
from opwright.sandbox.calls import Calls, Server
from opwright.sandbox.channel import ChannelError, Fault
from opwright.sandbox.fork_server import START_SECONDS
from opwright.sandbox.isolation import isolation_for
from opwright.sandbox.limits import Limits
from opwright.sandbox.process import Process
from opwright.sandbox.results import ChunkResult, fits, from_operator, without_declined
from opwright.sandbox.side_tables import SideTable, only_queries, side_tables
from opwright.storage import home

_TICK_SECONDS = 0.05
_ANSWER_TICK_SECONDS, _MANY_CALLS = 0.01, 16
# a stream that sorts or groups does its work after the last row, so it earns time for each row
_STREAM_SECONDS_A_ROW = 0.0002
# and it may spill to disk, so it earns scratch space for each byte
_STREAM_SCRATCH_A_BYTE, _ANY_SIZE = 30, 1 << 50
# for the machine's limits on memory and cores; it does not start without them
_READ_BY_DUCKDB = ("/proc/self/cgroup", "/sys/fs/cgroup")
# its code takes 90 MB of addresses, and the C library reserves up to 128 MB for its threads
_SPARE_FOR_DUCKDB = 220 << 20


@dataclass(frozen=True)
class Program:
    source: str
    options: dict[str, Any] = field(default_factory=dict)
    # constructor arguments that are paths which the worker may read
    files: dict[str, Path] = field(default_factory=dict)
    # the operator's own source, where `source` only wraps it
    wrapped: str = ""

    def tables(self) -> dict[str, SideTable]:
        return side_tables(self.wrapped or self.source, self.options, self.files)


class FileReceiver(Protocol):
    """Gets the output's file from a query, in the place of rows."""

    def begin(self, types: dict[str, str]) -> Layout | None: ...

    def write(self, piece: bytes) -> None: ...


class FaultError(Exception):
    """The operator did not load, its stream broke, or (kind "stopped") its worker is gone."""

    def __init__(self, fault: Fault, suspects: Iterable[int] = ()) -> None:
        super().__init__(fault.message)
        self.fault = fault
        # the rows in hand when the worker stopped; with threads, any of them may be to blame
        self.suspects = sorted(suspects)
        self.timed_out = fault.timed_out


class Worker:
    def __init__(
        self,
        program: Program,
        limits: Limits,
        hash_seed: int = 0,
        cancelled: Callable[[], bool] = lambda: False,
        scratch_in: Path | None = None,
        readable: Iterable[str] = (),
    ) -> None:
        self._program, self._limits = program, limits
        self._paths = {name: str(path.resolve()) for name, path in program.files.items()}
        self._readable = [*self._paths.values(), *readable]
        # for one row; a caller may change it between runs
        self.timeout = limits.timeout
        self._cancelled = cancelled
        self._tables = program.tables()
        self._given_bytes = sum(table.size for table in self._tables.values())
        is_query = only_queries(program.wrapped or program.source)
        self._sources: dict[str, int | Files] = {
            name: (is_query and table.for_query()) or table.descriptor()
            for name, table in self._tables.items()
        }
        descriptors = [given for given in self._sources.values() if isinstance(given, int)]
        self._process = Process(hash_seed, descriptors, scratch_in)
        self._inbox: deque[tuple[channel.Message, bytes]] = deque()
        self._file_bytes = 0
        self._scratch_checked = time.monotonic()
        self.stdout, self.stderr = self._process.stdout, self._process.stderr
        try:
            self.problem = self._confine()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.close()

    def load(self, server: Server) -> channel.Base:
        self.isolation = isolation_for(self.problem) if self._limits.kernel else "process"
        options = json.dumps(self._program.options | self._paths).encode()
        load = channel.Load(self._program.source)
        if syntax.reads_tables(self._program.wrapped or load.source):
            load.tables = self._sources
        self._begin(server, load, options)
        message, _ = self._receive(self._time_for(0))
        if not isinstance(message, channel.Loaded):
            self._fail(message)
        self._require_answers()
        self.base = message.base
        self.partition_by, self.has_links = message.partition_by, message.has_links
        return message.base

    def run(
        self,
        chunk: bytes,
        server: Server,
        threads: int = 1,
        max_bytes: int = 512 << 20,
        rows: int = 0,
    ) -> ChunkResult:
        """Run a row-wise operator on lines that each end in a newline: `rows` of them."""
        self.start(chunk, server, threads, rows)
        return self.finish(max_bytes)

    def start(self, chunk: bytes, server: Server, threads: int = 1, rows: int = 0) -> None:
        """The first half of `run`, for a caller with other work to do before `finish`."""
        rows = rows or channel.count_lines(chunk)
        threads = min(threads, channel.MAX_THREADS)
        self._begin(server, channel.Rows(threads), chunk, threads, rows)

    def finish(self, max_bytes: int = 512 << 20) -> ChunkResult:
        rows = self._rows
        bodies: list[bytes] = []
        counts: list[int] = []
        faults: dict[int, Fault] = {}
        size = 0
        while not bodies or len(counts) < rows:
            message, body = self._receive(self.timeout)
            if not isinstance(message, channel.Results):
                self._fail(message)
            span = range(len(counts), len(counts) + len(message.counts))
            if span.stop > rows or (rows and not span) or not fits(self.base, message, body, span):
                self._stop(_protocol_error("results that do not fit the rows"))
            bodies.append(body)
            if (size := size + len(body)) > max_bytes:
                self.flooded(max_bytes)
            counts += message.counts
            faults |= {fault.row: from_operator(fault) for fault in message.faults}
        result = ChunkResult(b"".join(bodies), counts, faults)
        return without_declined(result, self._calls.declined) if self._calls.declined else result

    def stream(
        self, chunks: Iterable[bytes], server: Server, command: channel.Stream | None = None
    ) -> Iterator[bytes]:
        """Run a stream operator, yielding chunks of its output."""
        replies = self.exchange(command or channel.Stream(), chunks, server)
        return (body for _, body in replies if body)

    def exchange(
        self,
        command: channel.Stream,
        chunks: Iterable[bytes],
        server: Server,
        receiver: FileReceiver | None = None,
    ) -> Iterator[tuple[channel.Output, bytes]]:
        """As `stream`, with all that the command asks to be told."""
        self._begin(server, command)
        remaining = filter(None, chunks)
        has_layout = gave_rows = gave_file = False
        in_files = command.files.count if command.files else 0
        self._given_bytes += command.files.size if command.files else 0
        while True:
            message, body = self._receive(self._time_for(self._rows + in_files))
            self._require_answers()
            may_write = not (gave_rows or gave_file)
            if isinstance(message, channel.FilePiece) and receiver and has_layout and may_write:
                self._file_bytes += len(body)
                receiver.write(body)
                continue
            if not isinstance(message, channel.Output):
                self._fail(message)
            gave_rows, gave_file = (
                gave_rows or bool(body),
                gave_file or message.file_rows is not None,
            )
            if gave_file and (gave_rows or not has_layout):
                self._stop(_protocol_error("a file in the place of rows"))
            if body and not body.endswith(b"\n"):
                self._stop(_protocol_error("half a row"))
            if command.tells_turns and len(message.turns) != channel.count_lines(body):
                self._stop(_protocol_error("rows that it did not count"))
            message.duplicates = [pair for pair in message.duplicates if max(pair) < self._rows]
            if message.then == "wants_layout":
                if not (receiver and may_write):
                    self._stop(_protocol_error("a message out of turn"))
                layout = receiver.begin(message.types)
                has_layout, self._file_bytes = bool(layout), 0
                self._process.expect_file()
                self._process.send(channel.Layout(*layout or ()))
                continue
            if message.then == "wants_rows":
                chunk = next(remaining, b"")
                self._rows += channel.count_lines(chunk)
                self._given_bytes += len(chunk)
                self._process.send(channel.Rows(), chunk)
                if chunk:
                    self._printed_before = self._printed()
            yield message, body
            if message.then == "done":
                return

    def flooded(self, limit: int) -> NoReturn:
        self._stop(f"It gave over {limit >> 20} MB of output rows. Look for an endless loop.")

    def _time_for(self, rows: int) -> float:
        rows += sum(table.count for table in self._tables.values())
        return self.timeout + rows * _STREAM_SECONDS_A_ROW

    def _confine(self) -> str:
        is_stream = syntax.base_of(self._program.source) == "StreamOperator"
        is_table = syntax.is_table_operator(self._program.wrapped or self._program.source)
        settings = channel.Confine(
            readable=[*self._readable, *(_READ_BY_DUCKDB if is_table else ())],
            memory_bytes=self._limits.memory_bytes,
            spare_bytes=_SPARE_FOR_DUCKDB if is_table else 0,
            file_bytes=_ANY_SIZE if is_stream else self._limits.scratch_bytes,
            cpu_seconds=self._limits.cpu_seconds,
            kernel=self._limits.kernel,
            private=_private_folders(),
        )
        self._process.send(settings)
        deadline = time.monotonic() + START_SECONDS
        while not self._process.hung_up and time.monotonic() < deadline:
            for message, _ in self._process.pump(_TICK_SECONDS):
                assert isinstance(message, channel.Confined)
                return message.problem
        self._process.kill()
        raise InputError(f"The sandbox did not start. Check the installation.\n{self.stderr}")

    def _begin(
        self,
        server: Server,
        command: channel.Message,
        body: bytes = b"",
        threads: int = 1,
        rows: int = 0,
    ) -> None:
        self._calls = Calls(server)
        self._rows, self._file_bytes = rows, 0
        self._printed_before = self._printed()
        # per thread: the furthest row it has reached, and the seconds it has spent there
        self._reached, self._spent = [0] * threads, [0.0] * threads
        self._process.send(command, body)

    def _receive(self, timeout: float) -> tuple[channel.Message, bytes]:
        """The next message that is not a model call. Serves those, and watches the limits."""
        try:
            while not self._inbox:
                if self._process.hung_up:
                    self._stop(_exit_reason(self._process.kill(), self._limits))
                waiting = self._calls.waiting_rows()
                started = time.monotonic()
                # with many calls queued the model stays busy anyway, and each look delays them
                eager = 0 < self._calls.waiting_calls() < _MANY_CALLS
                frames = self._process.pump(_ANSWER_TICK_SECONDS if eager else _TICK_SECONDS)
                # capped, so that a suspended machine does not time every row out
                self._watch(min(time.monotonic() - started, 1.0), waiting, timeout)
                for message, body in frames:
                    if isinstance(message, channel.Ask):
                        self._calls.start(message)
                    else:
                        self._inbox.append((message, body))
                for answer in self._calls.finished():
                    self._process.send(answer)
        except ChannelError as error:
            self._stop(_protocol_error(str(error)))
        return self._inbox.popleft()

    def _watch(self, seconds: float, waiting: set[int], timeout: float) -> None:
        if self._cancelled():
            self._stop("The run was cancelled.")
        slots = self._process.slots(len(self._reached))
        for thread, slot in enumerate(slots):
            # only going forward resets a clock, so a worker that lies gains a bounded time
            if self._reached[thread] < slot <= self._rows:
                self._reached[thread], self._spent[thread] = slot, 0.0
            elif (slot or not any(slots)) and not waiting & {slot - 1, -1}:
                self._spent[thread] += seconds
                if self._spent[thread] > timeout:
                    self._stop(
                        f"Timed out after {self.timeout:g} s. Look for an endless loop "
                        "or work that grows too fast; if it is only slow, raise the timeout.",
                        slot - 1,
                        timed_out=True,
                    )
        if self._printed() - self._printed_before > self._limits.printed_bytes:
            megabytes = self._limits.printed_bytes >> 20
            self._stop(f"It printed over {megabytes} MB of output. Remove the prints.")
        if time.monotonic() - self._scratch_checked > 0.25:
            allowed = self._limits.scratch_bytes + _STREAM_SCRATCH_A_BYTE * self._given_bytes
            if self._process.scratch_exceeds(allowed - self._file_bytes):
                self._stop(f"It wrote over {allowed >> 20} MB of files. Return values instead.")
            self._scratch_checked = time.monotonic()

    def _printed(self) -> int:
        return self.stdout.size + self.stderr.size

    def _fail(self, message: channel.Message) -> NoReturn:
        if not isinstance(message, channel.Failed):
            self._stop(_protocol_error("a message out of turn"))
        self._require_answers()
        row = message.fault.row if 0 <= message.fault.row < self._rows else -1
        raise FaultError(msgspec.structs.replace(from_operator(message.fault), row=row))

    def _require_answers(self) -> None:
        if self._calls.declined:
            self._process.kill()
            raise FaultError(Fault("model", next(iter(self._calls.declined.values()))))

    def _stop(self, cause: str, row: int = -1, timed_out: bool = False) -> NoReturn:
        self._process.kill()
        slots = self._process.slots(len(self._reached))
        suspects = {slot - 1 for slot in slots if 0 < slot <= self._rows}
        row = row if row in suspects else min(suspects, default=-1)
        raise FaultError(Fault("stopped", cause, row=row, timed_out=timed_out), suspects)


def _private_folders() -> list[str]:
    folders = []
    for find in (Path.cwd, Path.home, home):
        # the working folder may have been removed, and a user may have no home
        with suppress(OSError, RuntimeError):
            folders.append(os.path.realpath(find()).encode(errors="replace").decode())
    return folders


def _protocol_error(what: str) -> str:
    return f"The worker sent {what} down its channel. Do not write to file descriptors."


def _exit_reason(status: int, limits: Limits) -> str:
    if status >= 0:
        return f"The process exited with status {status} in mid-work. Never exit; return or raise."
    if status == -signal.SIGXCPU:
        return f"It used up its {limits.cpu_seconds} s of CPU time. Make it do less work."
    return (
        f"The process died ({signal.strsignal(-status)}): a crash in native code, a closed "
        f"channel, or more than its {limits.memory_bytes >> 20} MB of memory."
    )
