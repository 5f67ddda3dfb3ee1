"""The record beside a job's output: the job, the inputs, the versions and the counts."""

import hashlib
import json
import platform
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import opwright
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.keys import HASHED_BYTES
from opwright.pipelines.results import StepInput
from opwright.runner.job import Settings
from opwright.runner.summary import Summary
from opwright.storage import checksum, is_file, write_atomically

FORMAT_VERSION = 1


def write_record(
    path: Path,
    job: SavedJob,
    rows: StepInput,
    settings: Settings,
    summary: Summary,
) -> None:
    model = None
    if any(step.uses_model for step in job.steps):
        given = settings.model, settings.api_base, settings.model_options
        model = settings.model_in_a_run(*given).name
    outputs = summary.outputs.values() or [str(summary.out)]
    record = {
        "version": FORMAT_VERSION,
        "finished": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "opwright": opwright.__version__,
        "python": platform.python_version(),
        "model": model,
        "job": job.path and _file(job.path),
        "target": job.target,
        "inputs": [_file(file.path) for file in rows.files],
        "read": job.reading_for(rows.data),
        "limit": settings.limit,
        "steps": [_step(job, step) for step in job.steps],
        "outputs": [_file(Path(name)) for name in outputs],
        "summary": asdict(summary),
    }
    write_atomically(path, json.dumps(record, indent=2) + "\n")


def _step(job: SavedJob, step: JobStep) -> dict[str, Any]:
    program, source = step.program({}), job.input_of(step)
    return {
        "name": step.name,
        "use": str(step.use),
        "sha256": hashlib.sha256(program.source.encode(errors="replace")).hexdigest(),
        "from": _file(source) if isinstance(source, Path) else source,
        "set": program.options,
        "files": {k: _file(path) for k, path in program.files.items()},
        "tables": step.tables,
    }


def _file(path: Path) -> dict[str, Any]:
    if not is_file(path):
        return {"path": str(path)}
    status = path.stat()
    changed = datetime.fromtimestamp(status.st_mtime, timezone.utc).isoformat(timespec="seconds")
    found = checksum(path) if status.st_size <= HASHED_BYTES else None
    return {"path": str(path), "bytes": status.st_size, "changed": changed, "sha256": found}
