"""opwright review"""

import argparse

from opwright.authoring.steps.questions import QUESTIONS
from opwright.blocking import wait_for
from opwright.checking.kinds.wording import describe_question, describe_reach
from opwright.cli import arguments as shared
from opwright.cli.display import print_result
from opwright.cli.job_arguments import add_step
from opwright.cli.output import print_json
from opwright.cli.setup import has_a_person, set_up
from opwright.pipelines.commands import fields_of, review, review_with_a_person
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("operator", metavar="OPERATOR", help="a file, a library name or a job")
    shared.add_data(parser)
    most = f"the most questions to ask (default: {QUESTIONS})"
    add("--questions", type=int, default=QUESTIONS, metavar="N", help=most)
    add_step(parser, "ask only about this one")
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    if has_a_person(arguments):
        return _ask(arguments)
    with set_up(arguments) as setup:
        found = wait_for(review(arguments.operator, setup, arguments.questions, arguments.step))
    if arguments.json:
        # a NaN stays one, so that the question is still an example of its row
        print_json(found.model_dump())
        return 0
    print(f"Reach: {describe_reach(found)}")
    reads = fields_of(arguments.operator, setup)
    for question in found.questions:
        print("", *map(printable, describe_question(question, reads)), sep="\n")
    return 0


def _ask(arguments: argparse.Namespace) -> int:
    with set_up(arguments) as setup:
        wishes = arguments.questions, arguments.step
        result = wait_for(review_with_a_person(arguments.operator, setup, *wishes))
    go_on = shared.review_command(arguments, arguments.operator)
    print_result(result, arguments.operator, with_code=False, go_on=go_on)
    return 0 if result.success else 1
