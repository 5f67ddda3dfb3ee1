"""opwright diff"""

import argparse

from opwright.blocking import wait_for
from opwright.checking.kinds.wording import describe_diff
from opwright.cli import arguments as shared
from opwright.cli.output import print_json
from opwright.cli.setup import set_up
from opwright.code.fields import fields_read
from opwright.commands.review import compare
from opwright.store.saved import open_operator
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="an operator file, or a library name")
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
        reads = fields_read(open_operator(arguments.new).source, setup.options).names
        print(*map(printable, describe_diff(found, reads)), sep="\n")
    return 0
