"""opwright apply"""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

from opwright.cli import arguments as shared
from opwright.cli.apply_display import print_estimate, print_summary, showing_rows
from opwright.cli.isolation import confirm_isolation
from opwright.cli.output import print_json
from opwright.errors import InputError
from opwright.runner.job import DEFAULT_CONCURRENCY, ENGINES, Job, Settings, prepare
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs
from opwright.runner.summary import ApplyError, Summary


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("operators", nargs="+", metavar="OPERATOR", help="files or library names, run as a chain")
    shared.add_rows(parser, required=True)
    add("--out", metavar="FILE", help="the output, in the format of its extension; - is stdout")
    add("--rejects", type=Path, metavar="FILE", help="failed rows (default: OUT.rejects.jsonl)")
    add("--dropped", type=Path, metavar="FILE", help="keep what filters, not streams, removed")
    add("--limit", type=int, metavar="N", help="try only the first N rows")
    add("--estimate", action="store_true", help="run a sample, and project calls, time and cost")
    add("--resume", action="store_true", help="go on with a run that was stopped")
    add("--keep-going", action="store_true", help="even when nearly every early row fails")
    add(
        "--allow-missing-fields",
        action="store_true",
        help="even when no row holds a field that an operator reads",
    )
    add("--workers", type=int, metavar="N", help="processes (default: the cores)")
    add(
        "--concurrency",
        type=int,
        metavar="N",
        help=f"calls at a time (default: {DEFAULT_CONCURRENCY})",
    )
    add("--max-calls", type=int, metavar="N", help="stop, resumably, after N model calls")
    add("--engine", choices=ENGINES, default="local", help="with ray, --out is a folder of parts")
    add("--address", metavar="HOST:PORT", help="a Ray cluster, or auto (default: start Ray here)")
    shared.add_json(parser)
    shared.add_sandbox(parser)
    shared.add_model(parser)
    parser.epilog = (
        "In a chain, --set NAME=VALUE goes to every operator that takes NAME; "
        "OPERATOR.NAME=VALUE or POSITION.NAME=VALUE to one. --file works the same way."
    )


def run(arguments: argparse.Namespace) -> int:
    on_ray = arguments.engine == "ray"
    if on_ray and arguments.estimate:
        raise InputError("--estimate projects a run on this machine. Leave out --engine ray.")
    if not on_ray and not arguments.out and not arguments.estimate:
        raise InputError("Say where the rows go: --out FILE, or --out - for standard output.")
    if arguments.out == "-" and arguments.json and not arguments.estimate:
        raise InputError("--json and --out - both want standard output. Give --out a file.")
    # a cluster's nodes each answer for their own sandbox
    if not arguments.address:
        confirm_isolation()
    job = _job(arguments)
    log = arguments.log and Path(arguments.log)
    if arguments.estimate:
        from opwright.runner.estimate import estimate

        with redirect_stdout(sys.stderr):
            projection = estimate(job, log)
        print_json(asdict(projection)) if arguments.json else print_estimate(projection)
        return 0
    out = None if arguments.out in ("-", "", None) else Path(arguments.out)
    if out and not out.name and not on_ray:
        raise InputError(f"{out} is a folder. Give the name of a file to write.")
    outputs = Outputs(out, arguments.rejects, arguments.dropped, log, to_stdout=not out)
    stdout = sys.stdout

    def report(summary: Summary) -> None:
        if arguments.json:
            print_json(asdict(summary))
        else:
            print_summary(summary, stdout if out else sys.stderr)

    try:
        with showing_rows(job), redirect_stdout(sys.stderr):
            if on_ray:
                from opwright.runner.cluster.engine import run_on_ray

                summary = run_on_ray(job, outputs, arguments.resume)
            else:
                stream = None if out else stdout.buffer
                outputs = outputs.with_default_rejects(job)
                summary = run_job(job, outputs, arguments.resume, stream).summary
    except ApplyError as error:
        if error.summary:
            report(error.summary)
        raise
    report(summary)
    return 0 if summary.success else 1


def _job(arguments: argparse.Namespace) -> Job:
    same = ("workers", "concurrency", "limit", "max_calls", "keep_going", "timeout", "memory")
    settings = Settings(
        options=dict(arguments.set),
        files=dict(arguments.file),
        model_options=dict(arguments.model_option),
        **{name: getattr(arguments, name) for name in (*same, "model", "api_base")},
        engine=arguments.engine,
        address=arguments.address,
        require_fields=not arguments.allow_missing_fields,
        **shared.call_settings(arguments),
    )
    data = shared.data_from(arguments)
    assert data is not None
    return prepare(arguments.operators, data, settings)
