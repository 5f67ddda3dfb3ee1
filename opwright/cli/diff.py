"""opwright diff"""

import argparse

from opwright.blocking import wait_for
from opwright.checking.kinds.wording import describe_diff
from opwright.cli import arguments as shared
from opwright.cli.output import print_json
from opwright.cli.setup import set_up
from opwright.pipelines.commands import compare, fields_of
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="an operator file, a library name or a job")
    parser.add_argument("new", metavar="NEW", help="the one to compare with it")
    shared.add_rows(parser, required=True)
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)
    parser.set_defaults(examples=[])


def run(arguments: argparse.Namespace) -> int:
    with set_up(arguments) as setup:
        found = wait_for(compare(arguments.old, arguments.new, setup))
    if arguments.json:
        print_json(found.model_dump())
    else:
        reads = fields_of(arguments.new, setup)
        print(*map(printable, describe_diff(found, reads)), sep="\n")
    return 0
