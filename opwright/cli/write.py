"""opwright write"""

import argparse

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.display import print_places, print_result
from opwright.cli.output import print_json
from opwright.cli.progress import showing_progress
from opwright.cli.setup import setup_from
from opwright.commands.workflow_names import WORKFLOWS, choose_workflow
from opwright.commands.write import write
from opwright.library.builtin import CATEGORIES
from opwright.store.saved import open_operator


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="what the operator should do")
    shared.add_data(parser)
    parser.add_argument("--out", metavar="FILE.py", help="where to save an operator that passes")
    parser.add_argument(
        "--save",
        nargs="?",
        const=True,
        default=False,
        metavar="NAME",
        help="add an operator that passes to your library",
    )
    parser.add_argument("--category", help=f"match only within: {', '.join(CATEGORIES)}")
    parser.add_argument("--language", choices=["en", "zh"], help="of descriptions and diagnoses")
    parser.add_argument("--max-debug-rounds", type=int, metavar="N", help="repairs (default: 3)")
    parser.add_argument("--no-debug", action="store_true", help="make no repairs")
    parser.add_argument("--no-cache", action="store_true", help="neither use nor fill the cache")
    shared.add_embedding_model(parser)
    group = parser.add_argument_group("the workflow")
    group.add_argument("--workflow", choices=WORKFLOWS, default="auto", help="(default: auto)")
    group.add_argument(
        "--candidates", type=int, metavar="N", help="independent drafts to compare (default: 1)"
    )
    group.add_argument("--editor-model", metavar="MODEL", help="for editor (default: the writer)")
    group.add_argument(
        "--max-reviews", type=int, metavar="N", help="for editor: drafts it reads (default: 2)"
    )
    group.add_argument("--solution", metavar="OPERATOR", help="for oracle: the operator to check")
    shared.add_report(parser)
    shared.add_json(parser)
    shared.add_model(parser)
    shared.add_sandbox(parser)


def run(arguments: argparse.Namespace) -> int:
    request = {
        "target": arguments.target,
        "category": arguments.category,
        "language": arguments.language,
        "need_debug": not arguments.no_debug,
        "max_debug_rounds": arguments.max_debug_rounds,
        "output_path": arguments.out,
    }
    workflow = choose_workflow(
        arguments.workflow,
        candidates=arguments.candidates,
        editor_model=arguments.editor_model,
        max_reviews=arguments.max_reviews,
        solution=arguments.solution and open_operator(arguments.solution).source,
    )
    with showing_progress() as progress:
        setup = setup_from(arguments, progress)
        job = write(
            request,
            setup,
            workflow,
            cache=not arguments.no_cache,
            keep_failed=True,
            save=arguments.save,
            embedding_model=arguments.embedding_model,
        )
        result = wait_for(job)
    if arguments.json:
        print_json(result.model_dump(mode="json"))
    elif arguments.workflow == "interactive":
        # the person has just seen the code, the rows and the verdict
        print_places(result)
    else:
        in_library = result.library_name and f"in your library as {result.library_name}"
        places = ", and ".join(filter(None, [arguments.out, in_library]))
        print_result(result, places or "nowhere; add --out FILE.py to keep it")
    return 0 if result.success else 1
