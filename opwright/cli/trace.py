"""opwright trace"""

import argparse
from collections.abc import Iterator

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.output import print_json
from opwright.cli.setup import set_up
from opwright.pipelines.commands import TRACE_CALLS, trace
from opwright.pipelines.tracing import TracedStep
from opwright.text import count, printable, show, strict_json

_ROWS_SHOWN = 3


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("job", metavar="JOB.yaml", help="a job, or one operator")
    shared.add_rows(parser, piped=False)
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument("--line", type=int, metavar="N", help="the row's line in the (first) file")
    summary = "or the first row that has this value, in any file"
    shared.add_pairs(group, "--where", "FIELD=VALUE", summary, typed=False)
    most = f"the most model calls to make (default: {TRACE_CALLS})"
    add("--max-calls", type=int, default=TRACE_CALLS, metavar="N", help=most)
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)
    parser.set_defaults(examples=[])


def run(arguments: argparse.Namespace) -> int:
    with set_up(arguments) as setup:
        row = dict(arguments.where) if arguments.where else arguments.line
        found = wait_for(trace(arguments.job, setup, row, arguments.max_calls))
    if arguments.json:
        print_json(strict_json(found.model_dump()))
        return 0
    lines = [f"Line {found.line:,} of {found.file}: {show(found.row, 1000)}"]
    for number, step in enumerate(found.steps, 1):
        lines.append(f"{number}. {step.step}: {step.outcome}")
        lines += [f"     {line}" for line in _details(step)]
    if not found.reaches:
        lines.append("It is in no output.")
    elif found.reaches == ["output"]:
        lines.append("It reaches the output.")
    else:
        lines.append(f"It reaches: {', '.join(found.reaches)}.")
    print(printable("\n".join(lines)))
    return 0


def _details(step: TracedStep) -> Iterator[str]:
    for change in step.changes:
        before, after = show(change.before, 300), show(change.after, 300)
        values = {"added": after, "removed": before, "changed": f"{before} -> {after}"}
        yield f"{change.field} {change.change}: {values[change.change]}"
    if step.outcome in ("changed", "merged") and not step.changes:
        yield f"It is now in {count(step.rows_out, 'row')}:"
        yield from (f"  {show(row, 600)}" for row in step.rows[:_ROWS_SHOWN])
    if step.reason:
        is_of_a_part = step.rows_out and step.outcome != "merged"
        yield f"Of one part: {step.reason}" if is_of_a_part else step.reason
    if step.duplicate_of:
        yield f"That row is {show(step.duplicate_of.row, 600)}"
    elif step.outcome == "dropped" and step.options:
        yield f"The step's options: {show(step.options, 600)}"
