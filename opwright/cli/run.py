"""opwright run"""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from opwright.authoring.result import Result
from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.display import print_result
from opwright.cli.output import print_json
from opwright.cli.progress import showing_progress
from opwright.commands.setup import Setup
from opwright.datagenflow.running import run_template
from opwright.datagenflow.templates import read_seeds, read_template
from opwright.models.log import logging_to
from opwright.storage import require_unused

_PATH_FIELDS = ("json_file", "examples", "output_path", "data", "out")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "template",
        metavar="TEMPLATE",
        help="a name such as operator_write, or a YAML file",
    )
    parser.add_argument("--seeds", type=Path, required=True, metavar="FILE", help="a seed file")
    shared.add_json(parser)
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    template, seeds = read_template(arguments.template), read_seeds(arguments.seeds)
    setup = Setup(
        model=arguments.model,
        api_base=arguments.api_base,
        model_options=dict(arguments.model_option),
        **shared.call_settings(arguments),
    )
    log = Path(arguments.log) if arguments.log else None
    named = [seed.metadata.get(field) for seed in seeds for field in _PATH_FIELDS]
    tables = [seed.metadata.get(field) for seed in seeds for field in ("tables", "files", "file")]
    named += [path for each in tables if isinstance(each, dict) for path in each.values()]
    paths = [Path(name) for name in (arguments.template, *named) if isinstance(name, str)]
    require_unused([log], [arguments.seeds, *paths])
    results: list[Result] = []
    stdout = sys.stdout

    def finished(result: Result, saved_as: str | None) -> None:
        results.append(result)
        if not arguments.json:
            with redirect_stdout(stdout):
                print_result(result, saved_as)

    try:
        with showing_progress() as progress, logging_to(log):
            wait_for(run_template(template, seeds, setup, progress, finished))
    finally:
        # what was finished is printed even when a later execution stops the run
        if arguments.json and results:
            print_json([result.model_dump(mode="json") for result in results])
    return 0 if all(result.success for result in results) else 1
