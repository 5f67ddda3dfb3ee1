"""opwright apply"""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO

from opwright.cli import arguments as shared
from opwright.cli.apply_display import print_estimate, print_summary, showing_rows
from opwright.cli.isolation import confirm_isolation
from opwright.cli.output import print_json
from opwright.data.readers import Data
from opwright.errors import InputError
from opwright.pipelines.job import SavedJob, is_job
from opwright.runner.engines import run_on_its_engine
from opwright.runner.job import DEFAULT_CONCURRENCY, ENGINES, Job, Settings, prepare
from opwright.runner.outputs import Outputs
from opwright.runner.summary import ApplyError, Summary
from opwright.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "operators",
        nargs="+",
        metavar="OPERATOR",
        help="a job, or files and library names as a chain",
    )
    shared.add_rows(parser)
    add("--out", metavar="FILE", help="the output, in the format of its extension; - is stdout")
    add("--limit", type=int, metavar="N", help="try only the first N rows")
    add("--rejects", type=Path, metavar="FILE", help="failed rows (default: OUT.rejects.jsonl)")
    add("--dropped", type=Path, metavar="FILE", help="keep the rows that were left out")
    add("--estimate", action="store_true", help="run a sample, and project calls, time and cost")
    add("--resume", action="store_true", help="go on with a run that was stopped")
    add("--save-job", type=Path, metavar="JOB.yaml", help="save these steps and options as a job")
    shared.add_json(parser)
    shared.add_sandbox(parser)
    add = parser.add_argument_group("the run").add_argument
    add("--workers", type=int, metavar="N", help="worker processes (default: one for each core)")
    add(
        "--concurrency",
        type=int,
        metavar="N",
        help=f"model calls at a time (default: {DEFAULT_CONCURRENCY})",
    )
    add("--max-calls", type=int, metavar="N", help="stop, resumably, after N model calls")
    add("--fresh", action="store_true", help="for a job: use no kept results or answers")
    add("--keep-going", action="store_true", help="go on even when nearly every early row fails")
    add(
        "--allow-missing-fields",
        action="store_true",
        help="run even when no row holds a field that an operator reads",
    )
    add("--engine", choices=ENGINES, default="local", help="with ray, --out is a folder of parts")
    add("--address", metavar="HOST:PORT", help="a Ray cluster, or auto (default: start Ray here)")
    shared.add_model(parser)
    parser.epilog = (
        "In a chain, --set NAME=VALUE goes to every operator that takes NAME; "
        "OPERATOR.NAME=VALUE or POSITION.NAME=VALUE to one. --file works the same way."
    )


def run(arguments: argparse.Namespace) -> int:
    saved = _saved_job(arguments)
    if arguments.save_job and not arguments.out and not arguments.estimate:
        return 0
    on_ray, data = arguments.engine == "ray", shared.data_from(arguments)
    if data is None:
        own = saved and saved.own_data
        hint = f" The job's own, for checking it, are in {own}." if own else ""
        raise InputError(f"Say which rows to run on, with --data.{hint}")
    if on_ray and arguments.estimate:
        raise InputError("--estimate projects a run on this machine. Leave out --engine ray.")
    if not on_ray and not arguments.out and not arguments.estimate:
        raise InputError("Say where the rows go: --out FILE, or --out - for standard output.")
    if arguments.out == "-" and arguments.json and not arguments.estimate:
        raise InputError("--json and --out - both want standard output. Give --out a file.")
    # a cluster's nodes each answer for their own sandbox
    if not arguments.address:
        confirm_isolation()
    log = arguments.log and Path(arguments.log)
    if arguments.estimate:
        from opwright.runner.estimate import estimate

        with redirect_stdout(sys.stderr):
            projection = estimate(_to_estimate(arguments, saved, data), log)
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
        with redirect_stdout(sys.stderr):
            summary = _applied(arguments, saved, data, outputs, None if out else stdout.buffer)
    except ApplyError as error:
        if error.summary:
            report(error.summary)
        raise
    report(summary)
    return 0 if summary.success else 1


def _applied(
    arguments: argparse.Namespace,
    saved: SavedJob | None,
    data: Data,
    outputs: Outputs,
    stream: IO[bytes] | None,
) -> Summary:
    settings, fresh, resume = _settings(arguments), arguments.fresh, arguments.resume
    if not saved:
        job = prepare(arguments.operators, data, settings)
        with showing_rows(job):
            return run_on_its_engine(job, outputs, resume, stream)
    if arguments.engine == "ray":
        from opwright.pipelines.on_ray import apply_on_ray

        return apply_on_ray(saved, data, settings, outputs, resume, fresh, showing=showing_rows)
    from opwright.pipelines.applying import apply_job

    return apply_job(saved, data, settings, outputs, stream, fresh=fresh, showing=showing_rows)


def _saved_job(arguments: argparse.Namespace) -> SavedJob | None:
    """None for a plain chain, which needs none of what reads and writes jobs."""
    if not arguments.save_job and not any(map(is_job, arguments.operators)):
        return None
    from opwright.pipelines.assembling import job_of, on_data
    from opwright.pipelines.saving import save_job

    job = job_of(arguments.operators, dict(arguments.set), dict(arguments.file))
    if not arguments.save_job:
        return job
    data = shared.data_from(arguments)
    job = job if data is None else on_data(job, data)
    job = replace(job, private=job.private or arguments.private)
    is_own_file = job.path and job.path.resolve() == arguments.save_job.resolve()
    job = save_job(job, None if is_own_file else arguments.save_job)
    print(printable(f"Saved the job in {arguments.save_job}."), file=sys.stderr)
    if data is not None and not job.data:
        print("To check it later, name files that it can read as its `data`.", file=sys.stderr)
    return job


def _to_estimate(arguments: argparse.Namespace, saved: SavedJob | None, data: Data) -> Job:
    if not saved:
        return prepare(arguments.operators, data, _settings(arguments))
    from opwright.pipelines.applying import as_chain

    saved.require_chain("--estimate", "Try it on the first rows, with --limit.")
    return as_chain(saved, data, _settings(arguments))


def _settings(arguments: argparse.Namespace) -> Settings:
    same = ("workers", "concurrency", "limit", "max_calls", "keep_going", "timeout", "memory")
    return Settings(
        options=dict(arguments.set),
        files=dict(arguments.file),
        model_options=dict(arguments.model_option),
        **{name: getattr(arguments, name) for name in (*same, "model", "api_base")},
        engine=arguments.engine,
        address=arguments.address,
        require_fields=not arguments.allow_missing_fields,
        **shared.call_settings(arguments),
    )
