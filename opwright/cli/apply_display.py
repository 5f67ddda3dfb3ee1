"""The progress bar, the summary and the estimate of `apply`."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, TextIO

from opwright.models.activity import Exchange, Listener, listening
from opwright.runner.job import Job
from opwright.runner.size import rough_rows
from opwright.runner.summary import OperatorSummary, Summary
from opwright.text import count, describe_usage, dollars, printable

if TYPE_CHECKING:
    from opwright.runner.estimate import Estimate

_MAX_NOTICES = 20


@contextmanager
def showing_rows(job: Job) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    class Rate(progress.ProgressColumn):
        def render(self, task: progress.Task) -> Text:
            rate = f"{task.speed or 0:,.{0 if (task.speed or 0) >= 10 else 1}f} rows/s"
            calls = f", {count(made, 'model call')}" if made else ""
            return Text(f"{task.completed:,.0f} rows, {rate}{calls},")

    made, on_ray = 0, job.settings.engine == "ray"
    columns = (progress.BarColumn(24), Rate(), progress.TimeRemainingColumn(), "left")
    # rows that go to stdout must not be drawn into the bar
    bar = progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=300,
    )
    task = bar.add_task("", total=None)
    first = True

    def advance(summary: Summary) -> None:
        nonlocal first, made
        # Ray's workers report their calls with each part
        if on_ray:
            made = max(made, summary.usage.get("calls", 0))
        # rows that an earlier run finished must not count towards the rate
        if first:
            bar.reset(task, completed=summary.rows_in)
        else:
            bar.update(task, completed=summary.rows_in)
        first = False

    def measure() -> None:
        known = [size for size in (rough_rows(job.files), job.settings.limit) if size]
        bar.update(task, total=min(known, default=None))

    def expect(rows: int) -> None:
        # `update` would forget the rate whenever the total changes
        bar.tasks[0].total = rows

    def exchange(_: Exchange) -> None:
        nonlocal made
        made += 1

    job.progress = advance
    job.expected = expect
    # a cluster's input is too large to count here
    if not on_ray:
        threading.Thread(target=measure, daemon=True).start()
    with bar, listening(Listener(lambda text: bar.console.print(Text(printable(text))), exchange)):
        yield


def print_summary(summary: Summary, file: TextIO) -> None:
    names = ("rows_in", "rows_out", "dropped", "rejected", "calls", "input_tokens", "output_tokens")
    titles = ("in", "out", "dropped", "rejected", "calls", "tokens in", "tokens out")
    shown = len(names) if summary.usage.get("calls") else 4
    table = [["operator", *titles[:shown]]] + [
        [printable(tally.name), *(f"{getattr(tally, name):,}" for name in names[:shown])]
        for tally in summary.operators
    ]
    if any(tally.seconds is not None for tally in summary.operators):
        table[0][0] = "step"
        for row, cell in zip(table, ["time", *map(_time, summary.operators)], strict=True):
            row.append(cell)
    if summary.cost and len(summary.operators) > 1:
        costs = (dollars(tally.cost) if tally.cost else "" for tally in summary.operators)
        for row, cell in zip(table, ["cost", *costs], strict=True):
            row.append(cell)
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in table]
    lines += summary.left_out[:_MAX_NOTICES]
    if len(summary.left_out) > _MAX_NOTICES:
        lines.append("More was left out, which --json lists.")
    if summary.unreadable:
        lines.append(f"{count(summary.unreadable, 'line')} could not be read.")
    if summary.usage.get("calls"):
        lines.append(f"Tokens: {describe_usage(summary.usage, summary.cost)}")
    if summary.isolation == "process":
        lines.append("Warning: it ran in processes of its own, but unconfined.")
    if summary.finished:
        where = ", ".join(summary.outputs.values()) or summary.out or "standard output"
        lines.append(
            f"Wrote {count(summary.rows_out, 'row')} to {where} in {summary.seconds:.1f} s."
        )
    if summary.rejects_file:
        lines.append(f"Rejected {count(summary.rejected, 'row')}, kept in {summary.rejects_file}.")
    if summary.finished and summary.retryable and summary.out:
        lines.append(f"The model failed {summary.retryable:,} of them: --resume tries those again.")
    print(printable("\n".join(lines)), file=file)


def _time(tally: OperatorSummary) -> str:
    if tally.seconds is None:
        return ""
    return "kept" if tally.kept else f"{tally.seconds:.1f} s"


def print_estimate(estimate: "Estimate") -> None:
    cost = "unknown for this model" if estimate.cost is None else dollars(estimate.cost)
    lines = [
        f"From {estimate.sampled:,} of {count(estimate.rows, 'row')}, a whole run gives about:",
        f"  rows    {estimate.rows_out:,} out, {estimate.rejected:,} rejected",
        f"  time    {timedelta(seconds=round(estimate.seconds))}, and a few seconds to start",
    ]
    if estimate.calls:
        used = describe_usage(estimate.usage, estimate.sample_cost)
        lines += [
            f"  calls   {estimate.calls:,}",
            f"  tokens  {estimate.input_tokens:,} in, {estimate.output_tokens:,} out",
            f"  cost    {cost}",
            f"The sample itself used tokens: {used}.",
        ]
    print("\n".join(lines))
