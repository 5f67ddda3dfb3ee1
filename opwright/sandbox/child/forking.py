"""The fork server: it has made a worker's imports once, and forks a worker for each request.

It never sees an operator, a row or a key, so no worker inherits anything of another's.

A request is one byte with descriptors. The first is a socket that holds the worker's `Start`.
On it the server sends the worker's process id. When the other end is shut, it kills the worker
and sends its exit status.
"""

import fcntl
import os
import selectors
import signal
import socket
import struct
from contextlib import suppress

import msgspec

NUMBER = struct.Struct("q")
# the most that Linux passes in one message
MAX_DESCRIPTORS = 253


class Start(msgspec.Struct):
    folder: bytes
    bait: bytes
    port: int
    # of the pipes for commands, answers, replies and the output's file, and of its progress
    channel: tuple[int, ...]
    # the number that each descriptor of the request, after the first, is to have in the worker
    numbers: list[int]


def fork_on_request(requests: socket.socket) -> Start:
    """Returns only in a new worker. The server exits, with its workers, when its parent does."""
    # a daemon may ignore this signal, and pass that on. No worker's status would then be kept
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # poll, unlike epoll, shares nothing with a forked process
    selector = selectors.PollSelector()
    selector.register(requests, selectors.EVENT_READ)
    workers: dict[socket.socket, int] = {}
    while True:
        for ready, _ in selector.select():
            if ready.fileobj is not requests:
                assert isinstance(ready.fileobj, socket.socket)
                selector.unregister(ready.fileobj)
                _end(workers.pop(ready.fileobj), ready.fileobj)
                continue
            request, descriptors, _, _ = socket.recv_fds(requests, 1, MAX_DESCRIPTORS)
            if not request:
                for control, pid in workers.items():
                    _end(pid, control)
                os._exit(0)
            control = socket.socket(fileno=descriptors.pop(0))
            start = control.recv(1 << 16)
            if not (pid := os.fork()):
                for inherited in (requests, control, *workers):
                    inherited.close()
                return _become_worker(msgspec.msgpack.decode(start, type=Start), descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            workers[control] = pid
            selector.register(control, selectors.EVENT_READ)
            _tell(control, pid)


def _become_worker(start: Start, descriptors: list[int]) -> Start:
    os.setsid()
    # out of the way first, since one may now have the number that another is to get
    above = max(*descriptors, *start.numbers) + 1
    copies = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, above) for descriptor in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for copy, number in zip(copies, start.numbers, strict=True):
        os.dup2(copy, number)
        os.close(copy)
    os.chdir(start.folder)
    return start


def _end(pid: int, control: socket.socket) -> None:
    """With whatever it started. Until it is waited for, its id cannot pass to another process."""
    for kill in (os.killpg, os.kill):
        with suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
    _tell(control, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    control.close()


def _tell(control: socket.socket, number: int) -> None:
    # the parent may have been interrupted, and closed its end
    with suppress(OSError):
        control.sendall(NUMBER.pack(number))
