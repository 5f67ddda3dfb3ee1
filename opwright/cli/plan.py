"""opwright plan"""

import argparse
import shlex
from pathlib import Path

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.display import print_result
from opwright.cli.job_arguments import add_expect
from opwright.cli.output import print_json
from opwright.cli.setup import set_up
from opwright.pipelines.planning import Wishes, plan


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help="what the job should do, in up to 20,000 characters")
    shared.add_data(parser, piped=False)
    add(
        "--out",
        type=Path,
        required=True,
        metavar="JOB.yaml",
        help="the job to write; its steps go in steps/",
    )
    add_expect(parser)
    add(
        "--language",
        choices=["en", "zh"],
        default="en",
        help="the language of descriptions and diagnoses",
    )
    shared.add_debug_rounds(parser, "the most repairs for a step")
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    names = ("target", "out", "expect", "ordered", "language", "max_debug_rounds")
    wishes = Wishes(**{name: getattr(arguments, name) for name in names})
    with set_up(arguments) as setup:
        result = wait_for(plan(wishes, setup))
    if arguments.json:
        print_json(result.model_dump(mode="json"))
        return 0 if result.success else 1
    go_on = shlex.join(["opwright", "review", result.draft_path or str(wishes.out)])
    print_result(result, str(wishes.out), go_on=go_on)
    return 0 if result.success else 1
