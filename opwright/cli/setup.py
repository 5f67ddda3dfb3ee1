"""What `write`, `check`, `fix` and `eval` share: their set-up, and the choice of a workflow."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from opwright.cli.arguments import call_settings, data_from, examples_from
from opwright.cli.progress import showing_progress
from opwright.commands.setup import Setup


def add_workflow(parser: argparse.ArgumentParser, names: Iterable[str]) -> Any:
    """Returns the group of flags."""
    group = parser.add_argument_group("the workflow")
    add = group.add_argument
    add("--workflow", default="auto", metavar="NAME", help=f"{', '.join(names)} (default: auto)")
    add("--candidates", type=int, metavar="N", help="independent drafts to compare (default: 1)")
    add("--editor-model", metavar="MODEL", help="the model that reviews (default: --model)")
    add("--max-reviews", type=int, metavar="N", help="drafts the editor may read (default: 2)")
    add("--max-debug-rounds", type=int, metavar="N", help="the most repairs to try (default: 3)")
    add("--no-debug", action="store_true", help="make no repairs")
    return group


def workflow_config(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("candidates", "editor_model", "max_reviews")
    return {name: getattr(arguments, name) for name in names}


@contextmanager
def set_up(arguments: argparse.Namespace) -> Iterator[Setup]:
    """The steps that run within it are shown."""
    # the rows of `eval` are in its tasks
    has_rows = "data" in arguments
    with showing_progress() as progress:
        yield Setup(
            data=data_from(arguments) if has_rows else None,
            examples=examples_from(arguments) if has_rows else None,
            options=dict(getattr(arguments, "set", ())),
            files=dict(getattr(arguments, "file", ())),
            model=arguments.model,
            api_base=arguments.api_base,
            model_options=dict(arguments.model_option),
            timeout=arguments.timeout,
            memory=arguments.memory,
            log=arguments.log,
            listeners=[progress],
            report=getattr(arguments, "report", None),
            **call_settings(arguments),
        )


def has_a_person(arguments: argparse.Namespace) -> bool:
    """Whether questions can be asked, and not only listed."""
    at_a_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    return at_a_terminal and not arguments.json
