"""opwright doctor"""

import argparse
from dataclasses import asdict

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.output import print_json
from opwright.commands.doctor import Finding, examine
from opwright.commands.setup import Setup, path_of
from opwright.models.log import logging_to
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_json(parser)
    shared.add_model(parser)


def run(arguments: argparse.Namespace) -> int:
    setup = Setup(
        model=arguments.model,
        api_base=arguments.api_base,
        model_options=dict(arguments.model_option),
        **shared.call_settings(arguments),
    )
    findings: list[Finding] = []

    async def look() -> None:
        async for finding in examine(setup):
            findings.append(finding)
            if not arguments.json:
                remedy = f"\n{'':25}{finding.remedy}" if finding.remedy else ""
                line = f"{finding.status:<9}{finding.name:<16}{finding.detail}{remedy}"
                print(printable(line), flush=True)

    with logging_to(path_of(arguments.log)):
        wait_for(look())
    success = all(finding.status != "problem" for finding in findings)
    if arguments.json:
        print_json({"success": success, "findings": list(map(asdict, findings))})
    return 0 if success else 1
