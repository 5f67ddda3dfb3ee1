"""Sends a chain to the engine that its settings name."""

from typing import IO

from opwright.runner.job import Job
from opwright.runner.local import run_job
from opwright.runner.outputs import Outputs
from opwright.runner.summary import Summary


def run_on_its_engine(
    job: Job, outputs: Outputs, resume: bool, stream: IO[bytes] | None
) -> Summary:
    if job.settings.engine == "ray":
        from opwright.runner.cluster.engine import run_on_ray

        return run_on_ray(job, outputs, resume)
    outputs = outputs.with_default_rejects(job.names, job.files)
    return run_job(job, outputs, resume, stream).summary
