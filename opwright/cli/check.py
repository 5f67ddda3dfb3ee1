"""opwright check"""

import argparse

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.display import print_result
from opwright.cli.output import print_json
from opwright.cli.setup import set_up
from opwright.commands.check import check


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operator", metavar="OPERATOR", help="a file, or a library name")
    shared.add_data(parser)
    parser.add_argument(
        "--strict", action="store_true", help="fail while no example speaks for some kind of row"
    )
    shared.add_report(parser)
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    with set_up(arguments) as setup:
        result = wait_for(check(arguments.operator, setup, arguments.strict))
    if arguments.json:
        print_json(result.model_dump(mode="json"))
    else:
        go_on = shared.review_command(arguments, arguments.operator, ("examples", "set", "file"))
        print_result(result, with_code=False, go_on=go_on)
    return 0 if result.success else 1
