"""opwright fix"""

import argparse
import difflib
import shlex

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.display import print_code, print_result
from opwright.cli.job_arguments import add_expect, add_step
from opwright.cli.output import print_json
from opwright.cli.setup import set_up
from opwright.pipelines.commands import Fix, fix
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "operator",
        metavar="OPERATOR",
        help="a saved operator or a job; only code that passes replaces it",
    )
    shared.add_data(parser, piped=False)
    add("--feedback", default="", metavar="TEXT", help="a change to make, in words")
    add_step(parser, "the one that --feedback is about")
    add_expect(parser)
    add("--out", metavar="FILE.py", help="save the result here instead")
    shared.add_debug_rounds(parser, "the most repairs to try")
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    with set_up(arguments) as setup:
        names = ("feedback", "out", "max_debug_rounds", "step", "expect", "ordered")
        wishes = Fix(*(getattr(arguments, name) for name in names))
        fixed = wait_for(fix(arguments.operator, setup, wishes))
    result = fixed.result
    if arguments.json:
        print_json(result.model_dump(mode="json"))
        return 0 if result.success else 1
    old, new = fixed.before.splitlines(), result.operator_code.splitlines()
    if changes := "\n".join(difflib.unified_diff(old, new, "before", "after", lineterm="")):
        print_code(changes, "diff")
    # --data may be a rejects file, and review knows the data that it was written on
    go_on = shlex.join(["opwright", "review", str(fixed.saved_as or arguments.operator)])
    go_on += " --private" if arguments.private else ""
    print_result(result, str(fixed.saved_as or ""), with_code=False, go_on=go_on)
    if fixed.backup and changes:
        print(printable(f"The earlier version is in {fixed.backup}."))
    elif result.success and not changes and not result.job_steps:
        saved = " Its examples are saved." if fixed.saved_as else ""
        print(f"Nothing to fix: it fails none of these rows.{saved}")
    return 0 if result.success else 1
