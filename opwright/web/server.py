"""Starts the server on loopback, and says where it is."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from opwright.commands.setup import Setup
from opwright.errors import InputError
from opwright.storage import home
from opwright.text import printable
from opwright.web.app import make_app
from opwright.web.guard import Guard
from opwright.web.workshop import Workshop

HOST, USUAL_PORT = "127.0.0.1", 8765


def serve(folder: Path, setup: Setup, port: int | None, opens_browser: bool) -> None:
    """Until a signal ends it."""
    _enter(folder)
    workshop = Workshop(setup)
    with _listening(port) as listener:
        # connections inherit it. Without it, each reply on one that is reused waits 40 ms
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(32)
        guard = Guard(make_app(workshop), port, token)
        address = f"http://{HOST}:{port}/?token="
        print(address + token, flush=True)
        print(printable(f"Serving {Path.cwd()}. Ctrl-C stops it."), file=sys.stderr)
        if opens_browser:
            # other users of this machine can read a browser's arguments
            first_visit = address + guard.ticket()
            threading.Thread(target=webbrowser.open, args=[first_visit], daemon=True).start()
        config = uvicorn.Config(
            guard,
            loop="asyncio",
            ws="none",
            # it would hold the token
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([listener])


def _enter(folder: Path) -> None:
    """Paths on the page, in messages and in copied commands are then all relative to it."""
    os.environ["OPWRIGHT_HOME"] = str(home().absolute())
    try:
        os.chdir(folder)
    except OSError as error:
        raise InputError(f"Cannot open {folder}: {error.strerror}. Give a folder.") from None


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    if not 0 <= (port or 0) <= 65535:
        raise InputError(f"--port cannot be {port}. Give a number from 0 to 65535.")
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot use port {port}: {cause}. Give another, or --port 0.") from None
