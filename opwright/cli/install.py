"""opwright install"""

import argparse
import shlex
from pathlib import Path

from opwright.authoring.request import MAX_DEBUG_ROUNDS
from opwright.datagenflow import host_python
from opwright.datagenflow.installing import DEFAULT_ROUNDS, Actions, install, uninstall
from opwright.errors import InputError
from opwright.text import count, printable

_KEPT = {
    "edited": "you edited it",
    "outdated": "you edited it; delete it and install again to get the new one",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", type=Path, metavar="DATAGENFLOW_DIR", help="its checkout")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--rounds",
        type=int,
        metavar="N",
        help=f"repair rounds in the templates (default: as last installed, else {DEFAULT_ROUNDS})",
    )
    choice.add_argument("--uninstall", action="store_true", help="remove what was installed")


def run(arguments: argparse.Namespace) -> int:
    if arguments.uninstall:
        actions = uninstall(arguments.host)
        _list(actions)
        print("\nRestart DataGenFlow." if actions else "Opwright has no files there.")
        return 1 if "edited" in actions.values() else 0
    if not 0 <= (arguments.rounds or 0) <= MAX_DEBUG_ROUNDS:
        raise InputError(f"--rounds must be from 0 to {MAX_DEBUG_ROUNDS}.")
    actions, rounds = install(arguments.host, arguments.rounds)
    _list(actions)
    if rounds != DEFAULT_ROUNDS:
        print(
            f"\nFor {count(rounds, 'repair round')}, a seed needs "
            f'"max_debug_rounds": {rounds}, as in the example seed.'
        )
    ready = _check_engine(arguments.host)
    print(
        "\nRestart DataGenFlow to load the blocks. It has no login, so keep it on loopback:\n"
        "  HOST=127.0.0.1 make run"
    )
    return 0 if ready and "outdated" not in actions.values() else 1


def _list(actions: Actions) -> None:
    for path, action in actions.items():
        if action in _KEPT:
            print(printable(f"{'kept':<10}{path} ({_KEPT[action]})"))
        else:
            print(printable(f"{action:<10}{path}"))


def _check_engine(host: Path) -> bool:
    python = host_python.find_python(host)
    problem = host_python.engine_problem(python) if python else ""
    fix = f"  {host_python.fix_command(python)}"
    if not python:
        said = (
            f"{host} has no .venv, so its Python was not checked. The blocks appear only if "
            f"that Python has the engine. In its environment, run:\n{fix}"
        )
    elif problem:
        said = f"{python} {problem}. The blocks will not work until you run:\n{fix}"
    else:
        said = f"{python} can import the engine."
    declare = shlex.join(["uv", "add", "--project", str(host), host_python.source()])
    said += f"\nIts `make dev` removes undeclared packages. To declare this one:\n  {declare}"
    print(printable(f"\n{said}"))
    return not problem
