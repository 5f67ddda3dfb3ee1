"""A confined worker tries three things that must be refused, whatever confined it."""

import socket
from collections.abc import Callable
from pathlib import Path

PLANTED, SOCKET = "planted", "socket"


def unproved(folder: Path, port: int) -> str:
    """Why it does not count as confined, or nothing. The parent has made all that it aims at."""
    attempts: dict[str, Callable[[], object]] = {
        "read a planted file": (folder / PLANTED).read_bytes,
        "write outside its folder": lambda: (folder / "written").write_bytes(b""),
        "connect to a listener": lambda: _connect(folder, port),
    }
    allowed = [act for act, attempt in attempts.items() if not _is_refused(attempt)]
    return f"a worker was not stopped when it tried to {' and '.join(allowed)}" if allowed else ""


def _is_refused(attempt: Callable[[], object]) -> bool:
    """Any other failure, such as a missing file, shows nothing."""
    try:
        attempt()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _connect(folder: Path, port: int) -> None:
    connection = socket.socket(socket.AF_INET if port else socket.AF_UNIX)
    try:
        connection.settimeout(5)
        connection.connect(("127.0.0.1", port) if port else str(folder / SOCKET))
    finally:
        connection.close()
