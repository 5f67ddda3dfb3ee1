"""opwright export"""

import argparse
import sys
from pathlib import Path

from opwright.cli import arguments as shared
from opwright.export.rendering import TARGETS, UNCONFINED, export
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = UNCONFINED
    parser.add_argument("operator", metavar="OPERATOR", help="a file, a library name or a job")
    parser.add_argument("--to", required=True, choices=TARGETS, help="the framework")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FILE", help="the Python file to write"
    )
    parser.add_argument("--name", help="the class to define (default: Exported + the operator's)")
    parser.add_argument("--output", metavar="NAME", help="which of a job's named outputs it gives")
    shared.add_pairs(parser, "--set", "NAME=VALUE", "an argument's new default, as JSON or text")
    shared.add_pairs(parser, "--file", "NAME=PATH", "an argument: a file it reads", typed=False)


def run(arguments: argparse.Namespace) -> int:
    options, files = dict(arguments.set), dict(arguments.file)
    names = arguments.name, arguments.output
    done = export(arguments.operator, arguments.to, arguments.out, options, files, *names)
    print(printable(f"Wrote {done.name} to {arguments.out}."))
    if done.packages:
        print(printable(f"It imports: {', '.join(done.packages)}."))
    for path in done.files:
        print(printable(f"It reads {path}, which must be there wherever it runs."))
    for table in done.tables:
        print(printable(f"It holds a copy of the rows of {table}. Export again when they change."))
    print(f"{UNCONFINED} Read it first.", file=sys.stderr)
    return 0
