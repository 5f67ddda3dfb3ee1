"""opwright write"""

import argparse

from opwright.authoring.session import Session
from opwright.authoring.steps.questions import QUESTIONS
from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.display import print_ending, print_result, print_warnings
from opwright.cli.job_arguments import add_expect
from opwright.cli.output import print_json
from opwright.cli.setup import add_workflow, has_a_person, set_up, workflow_config
from opwright.commands.review import Keeper, ask_a_person
from opwright.commands.setup import can_be_reread
from opwright.commands.workflow_names import WORKFLOWS, choose_workflow
from opwright.commands.write import Sequel
from opwright.errors import InputError
from opwright.library.builtin import CATEGORIES
from opwright.pipelines.writing import Where, write
from opwright.store.saved import open_operator


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help="what the operator should do")
    shared.add_data(parser)
    add("--out", metavar="FILE.py", help="where to save an operator that passes")
    add("--ask", action="store_true", help="then ask about the rows that no example covers")
    add_expect(parser)
    add("--job", metavar="JOB.yaml", help="add it to this job, written on the rows at that point")
    add("--after", metavar="STEP", help="the step that it follows, or data (default: the last)")
    shared.add_report(parser)
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)
    group = add_workflow(parser, WORKFLOWS)
    add = group.add_argument
    add("--solution", metavar="OPERATOR", help="for oracle: the operator to check")
    add("--language", choices=["en", "zh"], help="the language of descriptions and diagnoses")
    add("--no-cache", action="store_true", help="neither use nor fill the cache")
    group = parser.add_argument_group("the library")
    add = group.add_argument
    add("--save", nargs="?", const=True, default=False, metavar="NAME", help="add to your library")
    add("--category", help=f"match only within: {', '.join(CATEGORIES)}")
    shared.add_embedding_model(group)


def run(arguments: argparse.Namespace) -> int:
    request = {
        "target": arguments.target,
        "category": arguments.category,
        "language": arguments.language,
        "need_debug": not arguments.no_debug,
        "max_debug_rounds": arguments.max_debug_rounds,
        "output_path": arguments.out,
    }
    solution = arguments.solution and open_operator(arguments.solution).source
    workflow = choose_workflow(arguments.workflow, **workflow_config(arguments), solution=solution)
    if arguments.ask and not (arguments.data or arguments.job):
        raise InputError("--ask asks about your rows. Give them with --data.")
    then: Sequel | None = None
    if arguments.ask:
        then = _ask if has_a_person(arguments) else Session.questions
    with set_up(arguments) as setup:
        if arguments.ask and setup.data and not can_be_reread(setup.data):
            raise InputError("--ask reads the data again, so give a file, not standard input.")
        job = write(
            request,
            setup,
            workflow,
            Where(arguments.expect, arguments.ordered, arguments.job, arguments.after),
            cache=not arguments.no_cache,
            keep_failed=True,
            save=arguments.save,
            embedding_model=arguments.embedding_model,
            then=then,
        )
        result = wait_for(job)
    in_library = result.library_name and f"in your library as {result.library_name}"
    if arguments.json:
        print_json(result.model_dump(mode="json"))
    elif arguments.workflow == "interactive":
        # the person has just seen the code, the rows and the verdict
        print_warnings(result.warnings)
        print_ending(result, in_library)
    else:
        in_job = [f"{step.use}, a step of {arguments.job}" for step in result.job_steps]
        places = ", and ".join(filter(None, [*(in_job or [arguments.out]), in_library]))
        go_on = "the same command, with --out FILE.py and --ask"
        if saved := (result.success and arguments.out) or result.library_name or result.draft_path:
            go_on = shared.review_command(arguments, saved)
        if in_job:
            go_on = shared.review_command(arguments, arguments.job)
        print_result(result, places or "nowhere; add --out FILE.py to keep it", go_on=go_on)
    return 0 if result.success else 1


async def _ask(session: Session) -> None:
    keeper = Keeper(session, session.draft)
    keeper.keep()
    await ask_a_person(session, keeper, QUESTIONS)
