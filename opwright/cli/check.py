"""opwright check"""

import argparse
import os
from pathlib import Path

from opwright.authoring.result import Result
from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.display import print_result
from opwright.cli.job_arguments import add_expect
from opwright.cli.output import print_json
from opwright.cli.setup import set_up
from opwright.commands.setup import Setup
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.pipelines.commands import check
from opwright.pipelines.folders import checkable_in
from opwright.runner.summary import ApplyError
from opwright.store.names import is_library_name
from opwright.text import printable

_ABOUT_ONE = ("examples", "expect", "report", "set", "file")


def configure(parser: argparse.ArgumentParser) -> None:
    what = "a file, a library name, a job, or a folder of them"
    parser.add_argument("operator", metavar="OPERATOR", help=what)
    shared.add_data(parser)
    add_expect(parser)
    parser.add_argument(
        "--strict", action="store_true", help="fail if some kind of row has no example"
    )
    shared.add_report(parser)
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    is_folder = os.path.isdir(arguments.operator)  # noqa: PTH112
    if is_folder and not is_library_name(arguments.operator):
        return _check_folder(arguments)
    with set_up(arguments) as setup:
        result = _checked(arguments.operator, setup, arguments)
    if arguments.json:
        print_json(result.model_dump(mode="json"))
    else:
        go_on = shared.review_command(arguments, arguments.operator, ("examples", "set", "file"))
        print_result(result, with_code=False, go_on=go_on)
    return 0 if result.success else 1


def _checked(name: str, setup: Setup, arguments: argparse.Namespace) -> Result:
    return wait_for(check(name, setup, arguments.strict, arguments.expect, arguments.ordered))


def _check_folder(arguments: argparse.Namespace) -> int:
    """One that cannot be checked fails, and the others are checked all the same."""
    if flag := next((name for name in _ABOUT_ONE if getattr(arguments, name)), None):
        raise InputError(f"--{flag} is about one operator or job. Name that, not its folder.")
    if not (files := checkable_in(Path(arguments.operator))):
        raise InputError(f"{arguments.operator} holds no job, and no operator with its notes.")
    results: dict[str, Result] = {}
    with set_up(arguments) as setup:
        for name in map(str, files):
            listener.get().notice(name)
            try:
                results[name] = _checked(name, setup, arguments)
            except (ApplyError, InputError) as error:
                results[name] = Result(error=str(error))
    if arguments.json:
        print_json([{"path": name} | r.model_dump(mode="json") for name, r in results.items()])
    else:
        for name, result in results.items():
            print(printable(f"{result.verdict:<13} {name}"))
            for line in [] if result.success else (result.error or result.proof).splitlines():
                print(printable(f"    {line}"))
        print(f"{sum(result.success for result in results.values())} of {len(results)} passed.")
    return 0 if all(result.success for result in results.values()) else 1
