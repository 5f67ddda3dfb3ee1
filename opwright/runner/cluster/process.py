"""Runs Ray's driver in a process of its own.

In the user's process Ray would store the command line, which may hold a key; put the working
folder, and so the operators in it, on its workers' import path; take over signals and logging;
and end the process when the cluster goes away.
"""

import os
import site
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from urllib.parse import urlsplit

from opwright.errors import InputError, OpwrightError
from opwright.models.config import ModelConfig
from opwright.models.variables import DATAFLOW, FOR_EMBEDDINGS, FOR_ROWS, OURS
from opwright.runner.cluster.parts import Part
from opwright.runner.cluster.task import Attempt, NodeJob
from opwright.runner.summary import ApplyError
from opwright.text import cut

_START = (
    "import sys; sys.path[:] = sys.argv[2:]; import opwright.runner.cluster.driver as d; d.main()"
)
_REACH_SECONDS, _CONNECT_SECONDS, _STOP_SECONDS = 10, 90, 30


@dataclass(frozen=True)
class DriverRequest:
    node_job: NodeJob
    model: ModelConfig | None
    address: str | None
    workers: int | None
    # empty when the input has yet to be divided
    parts: list[Part]
    finished: set[int]
    # in dollars: --max-cost, and what the command has spent before this run
    max_cost: float | None = None
    spent: float = 0.0
    # the user's, where a Ray of our own was given another
    home: str = field(default_factory=lambda: str(Path.home()))


class Connected:
    """The driver has reached its cluster."""


@dataclass(frozen=True)
class Spent:
    """By the command, once the run is over."""

    dollars: float


# a notice, the parts once the input is divided, a part that has been run, or the final cost
Event = str | list[Part] | Attempt | Spent


def unreachable(address: str | None, cause: object) -> OpwrightError:
    if address is None:
        return ApplyError(f"Ray did not start on this machine: {cause}")
    return InputError(
        f"Cannot reach a Ray cluster at {address}: {str(cause).rstrip('.')}. Give --address the "
        "HOST:PORT of its head node, and run the command on one of its nodes."
    )


def run_driver(request: DriverRequest, cancel: threading.Event) -> Generator[Event, None, None]:
    if not all(map(find_spec, ("ray", "pandas", "pyarrow"))):
        raise InputError(
            "The Ray engine needs Ray Data, on Python 3.11 or later. "
            "Run: pip install 'opwright[ray]'"
        )
    if request.address not in (None, "auto"):
        _require_reachable(str(request.address), "--address")
    elif request.address and (named := os.environ.get("RAY_ADDRESS") or "auto") != "auto":
        _require_reachable(named, "RAY_ADDRESS")
    ours, theirs = Pipe()
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with scratch as folder, tempfile.TemporaryFile() as printed:
        with theirs:
            driver = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *_import_path()],
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env=_environment(Path(folder), local=request.address is None),
                start_new_session=True,
            )
        try:
            yield from _events(ours, request, cancel)
        except (EOFError, ConnectionError):
            printed.seek(max(0, printed.seek(0, os.SEEK_END) - 2000))
            last_words = cut(printed.read().decode(errors="replace").strip(), 800)
            raise ApplyError(f"Ray ended before the run did. It last said:\n{last_words}") from None
        finally:
            # the driver takes this as the word to stop, as it does our death
            ours.close()
            with suppress(subprocess.TimeoutExpired):
                driver.wait(_STOP_SECONDS)
            driver.kill()
            driver.wait()


def _events(
    driver: Connection, request: DriverRequest, cancel: threading.Event
) -> Generator[Event, None, None]:
    deadline: float | None = time.monotonic() + _CONNECT_SECONDS
    driver.send(request)
    while not cancel.is_set():
        if not driver.poll(0.2):
            if deadline and time.monotonic() > deadline:
                raise unreachable(request.address, f"no answer in {_CONNECT_SECONDS} seconds")
        elif (event := driver.recv()) is None:
            return
        elif isinstance(event, OpwrightError):
            raise event
        elif isinstance(event, Connected):
            deadline = None
        else:
            yield event
    raise ApplyError("The run was cancelled.")


def _require_reachable(address: str, given_as: str) -> None:
    """Ray itself keeps trying a dead address for minutes."""
    try:
        place = urlsplit(f"//{address}")
        if "/" in address or not (place.hostname and place.port):
            raise ValueError
    except ValueError:
        raise InputError(
            f"{given_as} is {address!r}. Give the head node's HOST:PORT, like 10.0.0.5:6379, or "
            "auto. Neither ray:// nor the dashboard's address will do."
        ) from None
    try:
        socket.create_connection((place.hostname, place.port), _REACH_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise unreachable(address, getattr(error, "strerror", None) or error) from None


def _import_path() -> list[str]:
    """Ours, less the working folder, where an operator may have the name of a module."""
    entries = (Path(entry).absolute() for entry in sys.path)
    return [str(e) for e in entries if e != Path.cwd() or e == Path(__file__).parents[3]]


def _environment(folder: Path, local: bool) -> dict[str, str]:
    keys = [names.api_key for names in (OURS, DATAFLOW, FOR_ROWS, FOR_EMBEDDINGS)]
    environment = {k: v for k, v in os.environ.items() if k not in keys}
    # under `uv run`, Ray would upload the working folder and install it on every node
    environment |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
    # Ray Data renews its claim on the cluster every 10 s. A driver that dies cannot give it up,
    # and until it lapses, by default after 3 minutes, the next run may get a single worker
    environment.setdefault("RAY_DATA_AUTOSCALING_REQUEST_EXPIRE_TIME_S", "30")
    if paths := environment.get("PYTHONPATH"):
        entries = (str(Path(entry).absolute()) for entry in paths.split(os.pathsep) if entry)
        environment["PYTHONPATH"] = os.pathsep.join(entries)
    if local:
        # without this file in its home, Ray asks the cloud metadata addresses where it is
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        environment |= {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}
        # despite its name, this keeps Ray on 127.0.0.1 on any system
        environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    return environment
