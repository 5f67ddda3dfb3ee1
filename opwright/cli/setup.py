"""From the shared flags to the set-up of `write`, `check` and `fix`."""

import argparse

from opwright.cli.arguments import data_from, examples_from
from opwright.jobs.setup import Setup
from opwright.workflows.hooks import BaseHook


def setup_from(arguments: argparse.Namespace, *hooks: BaseHook) -> Setup:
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
        hooks=hooks,
        report=getattr(arguments, "report", None),
    )
