"""What a new worker must fail to reach, before it counts as confined."""

import socket
import tempfile
from pathlib import Path

from opwright.sandbox.child.proof import PLANTED, SOCKET


class Bait:
    """A folder with a file in it, and a listener, both of our own making."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="opwright-", ignore_cleanup_errors=True)
        self._listener: socket.socket | None = None
        try:
            Path(self._folder.name, PLANTED).write_text("planted")
            self.port = self._listen()
        except BaseException:
            self.close()
            raise
        self.folder = self._folder.name

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        self._folder.cleanup()

    def _listen(self) -> int:
        try:
            self._listener = socket.create_server(("127.0.0.1", 0))
        # a container may have no network at all
        except OSError:
            path = str(Path(self._folder.name, SOCKET))
            self._listener = socket.create_server(path, family=socket.AF_UNIX)
            return 0
        return int(self._listener.getsockname()[1])
