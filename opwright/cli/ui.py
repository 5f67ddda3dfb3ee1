"""opwright ui"""

import argparse
from importlib.util import find_spec
from pathlib import Path

from opwright.cli import arguments as shared
from opwright.cli.isolation import confirm_isolation
from opwright.commands.setup import Setup
from opwright.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="FOLDER",
        help="holds the data and the operators; the page sees nothing else (default: this one)",
    )
    add(
        "--port",
        type=int,
        metavar="N",
        help="the port; 0 takes any (default: 8765, or any if that is taken)",
    )
    add("--no-browser", action="store_true", help="only print the address")
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError("The page needs the `ui` extra. Run: pip install 'opwright[ui]'")
    from opwright.web.server import serve

    confirm_isolation()
    setup = Setup(
        model=arguments.model,
        api_base=arguments.api_base,
        model_options=dict(arguments.model_option),
        log=arguments.log and Path(arguments.log).absolute(),
        **shared.call_settings(arguments),
    )
    serve(arguments.folder, setup, arguments.port, opens_browser=not arguments.no_browser)
    return 0
