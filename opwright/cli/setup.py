"""From the shared flags to the set-up of `write`, `check` and `fix`."""

import argparse

from opwright.authoring.events import Listener
from opwright.cli.arguments import data_from, examples_from
from opwright.commands.setup import Setup


def setup_from(arguments: argparse.Namespace, progress: Listener) -> Setup:
    return Setup(
        data=data_from(arguments),
        examples=examples_from(arguments),
        options=dict(arguments.set),
        files=dict(arguments.file),
        model=arguments.model,
        api_base=arguments.api_base,
        model_options=dict(arguments.model_option),
        timeout=arguments.timeout,
        memory=arguments.memory,
        log=arguments.log,
        listeners=[progress],
        report=getattr(arguments, "report", None),
    )
