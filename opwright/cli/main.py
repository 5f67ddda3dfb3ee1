"""Parses the command, runs it, and turns errors into messages and exit statuses."""

import argparse
import atexit
import gc
import importlib
import os
import sys

import opwright
from opwright.cli.parser import Parser
from opwright.cli.signals import Terminated, stop_on_signals
from opwright.errors import OpwrightError
from opwright.text import printable

# a command's module is imported only when it is the one that runs
COMMANDS = {
    "write": "have a model write an operator, and repair it until it passes",
    "plan": "have a model turn a longer request into a job of several steps",
    "ui": "do the whole job on a page in your browser",
    "check": "run an operator or a job in the sandbox and give its verdict",
    "review": "ask about the kinds of row that no example speaks for",
    "diff": "show the rows on which two operators or jobs differ",
    "apply": "run operators or a job over a whole dataset, in the sandbox",
    "trace": "follow one row through a job's steps",
    "fix": "repair a saved operator on the rows that it fails, or change it",
    "clear": "delete the results and answers that jobs have kept",
    "eval": "measure how often operators are right on hidden rows",
    "doctor": "say what works on this machine, and how to mend the rest",
    "match": "find the library operators closest to a request",
    "library": "list, show or remove library operators",
    "export": "write an operator as one file for DataFlow, AWEL or DataGenFlow",
    "run": "run a DataGenFlow template on seeds, without DataGenFlow",
    "save": "save the operator of a record that DataGenFlow has exported",
    "install": "put the blocks and the templates into a DataGenFlow checkout",
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = Parser(
        prog="opwright",
        description=opwright.__doc__,
        allow_abbrev=False,
        epilog="exit status: 0 success, 1 the operator failed, 2 bad input, 3 the model failed",
    )
    parser.add_argument("--version", action="version", version=opwright.__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"opwright.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    """Without `argv` it takes the process to be its own."""
    if sys.platform == "win32":
        print("error: Opwright needs Linux or macOS. On Windows, use WSL 2.", file=sys.stderr)
        return 2
    if argv is None:
        argv = sys.argv[1:]
        stop_on_signals()
        # walking litellm's objects, now and at exit, costs a second
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        if argv[:1] == ["apply"]:
            from opwright.sandbox.fork_server import start_early

            start_early()
    # a terminal that cannot show a character gets its escape, not a crash
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = build_parser(argv[0] if argv else None).parse_args(argv)
        return int(arguments.run(arguments))
    except OpwrightError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return error.exit_status
    except Terminated as stop:
        print(f"interrupted by {stop.signal.name}", file=sys.stderr)
        return 128 + stop.signal
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # the reader has gone, as `head` does; without this the last flush complains
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
