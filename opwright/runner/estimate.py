"""`--estimate`: runs a small random sample, and projects the whole."""

import io
import statistics
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from opwright.data.readers import Record, parse_line
from opwright.data.sampling import reservoir
from opwright.errors import InputError
from opwright.models.activity import Exchange, listener, listening
from opwright.operators.contract import Row
from opwright.runner.chunks import Chunk
from opwright.runner.input_checks import InputChecks
from opwright.runner.job import Job
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs

ROWS_WITH_A_MODEL, ROWS_WITHOUT = 20, 5000


@dataclass(frozen=True)
class Estimate:
    rows: int
    sampled: int
    # the rest are projected to all the rows
    rows_out: int
    rejected: int
    calls: int
    input_tokens: int
    output_tokens: int
    seconds: float
    # in US dollars; None where litellm does not know the price
    cost: float | None
    # what the sample itself used
    usage: dict[str, int]
    sample_cost: float | None


def estimate(job: Job, log: Path | None = None) -> Estimate:
    # a sample may lack a field that the data has, so it is the data that is judged
    checks = InputChecks(job)
    checks.look_ahead()
    started = time.monotonic()
    size = ROWS_WITH_A_MODEL if job.uses_model() else ROWS_WITHOUT
    rows, sample = _count_and_sample(checks.read(), size)
    reading_seconds = time.monotonic() - started
    if not sample:
        raise InputError(
            "The data holds no rows that can be read, so there is nothing to estimate."
        )
    outer, waits = listener.get(), list[float]()

    def timed(exchange: Exchange) -> None:
        waits.append(exchange.seconds)
        outer.exchange(exchange)

    with listening(replace(outer, exchange=timed)):
        settings = replace(job.settings, require_fields=False)
        trial = replace(job, data=sample, files=[], settings=settings)
        recorder = run_job(trial, Outputs(None, None, None, log), stream=io.BytesIO())
    summary, scale = recorder.summary, rows / len(sample)
    usage = summary.usage
    calls = usage["calls"] * scale
    plain = sum(
        s for s, step in zip(recorder.busy_seconds, job.steps, strict=True) if not step.uses_model
    )
    # the median, since the first calls also pay for connecting
    waiting = calls * statistics.median(waits) / job.concurrency() if waits else 0
    tokens_in = round((usage["input_tokens"] + usage["cached_tokens"]) * scale)
    tokens_out = round(usage["output_tokens"] * scale)
    given = job.settings
    paced = [
        60 * n / most
        for n, most in ((calls, given.rpm), (tokens_in + tokens_out, given.tpm))
        if most
    ]
    return Estimate(
        rows,
        len(sample),
        round(summary.rows_out * scale),
        round(summary.rejected * scale),
        round(calls),
        tokens_in,
        tokens_out,
        round(max(reading_seconds, plain * scale / job.workers + waiting, *paced), 1),
        summary.cost and round(summary.cost * scale, 6),
        usage,
        summary.cost,
    )


def _count_and_sample(chunks: Iterable[Chunk], size: int) -> tuple[int, list[Row]]:
    lines = (line for chunk in chunks for line in filter(bytes.strip, chunk.body.split(b"\n")))
    seen, kept = reservoir(enumerate(lines, 1), size)
    parsed = (parse_line(number, line) for number, line in sorted(kept))
    return seen, [item.row for item in parsed if isinstance(item, Record)]
