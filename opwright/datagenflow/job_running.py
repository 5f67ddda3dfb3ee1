"""The block JobRunner: a saved job on a record, on a list of rows in it, or on a file.

DataGenFlow exports a seed's own fields as they came. So where the job changes or removes one of
those, no record is made; and a field of an earlier block is taken out of the record.
"""

import json
import os
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from opwright.blocking import in_stoppable_thread
from opwright.data.readers import Data, read_rows
from opwright.datagenflow import job_planning, seeds
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.hosting import HostContext, Outputs
from opwright.datagenflow.job_blocks import run_job_block, state_of, under_the_data_folder
from opwright.datagenflow.paths import DATA_DIR, as_in_a_seed, free_path, seed_path
from opwright.datagenflow.seed_values import all_came_out, lost_fields, seed_fields
from opwright.errors import InputError
from opwright.models.chat import Chat
from opwright.models.settings import ChosenModel
from opwright.models.usage import Usage
from opwright.operators.contract import Row
from opwright.pipelines.applying import apply_job, job_workspace, output_paths
from opwright.pipelines.job import SavedJob, is_job
from opwright.pipelines.job_file import read_job
from opwright.runner.job import Settings
from opwright.runner.outputs import Outputs as Files
from opwright.runner.outputs import record_path
from opwright.runner.rejects import rejects_path
from opwright.runner.summary import Summary
from opwright.storage import is_file, stamp
from opwright.text import count, cut, describe_usage, digest

SUMMARY, ROWS, REJECTS, SAVED = "job_summary", "job_rows", "job_rejects", "job_output"
OUTPUTS = [SUMMARY, ROWS, REJECTS, SAVED]
MAX_ROWS_MB, _REJECTS_LISTED = 1, 100
# they say how to run the job, or are the host's own, and so are no part of a row
_NOT_DATA = {"job", "job_id", "job_path", "job_files", "rows_path", "trace_id", *OUTPUTS}
_QUOTING = [name for name in job_planning.OUTPUTS if name not in ("success", "verdict", "job_path")]
_BRING_IN = (
    f"Put the rows in a file under {DATA_DIR} and give its name as json_file, or have an earlier "
    "block make them."
)


@dataclass(frozen=True)
class Choices:
    """The block's options."""

    job: str
    rows_field: str
    max_calls: int | None


@dataclass
class _Ran:
    summary: Summary
    # by output, whose name is empty for the only one; or else the files that they are in
    rows: dict[str, list[Row]] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    rejects: list[Row] = field(default_factory=list)

    @property
    def all_rows(self) -> list[Row]:
        return [row for rows in self.rows.values() for row in rows]


async def run_saved_job(
    host: HostContext, cache: TraceCache, new_chat: Callable[[], Chat], choices: Choices, model: Any
) -> Outputs:
    """`model` sets this block's results apart in its cache."""
    usage = Usage()

    async def run(
        job: SavedJob, data: Data, out: Path | None, scratch: Path, settings: Settings
    ) -> _Ran:
        nonlocal usage
        cancel = threading.Event()
        ran = await in_stoppable_thread(
            cancel, lambda: _run(job, data, out, scratch, settings, cancel)
        )
        usage = Usage(**ran.summary.usage)
        return ran

    async def work(chosen: ChosenModel) -> Outputs:
        settings = Settings(max_calls=choices.max_calls, require_fields=True, chosen=chosen)
        state, in_seed = state_of(host, OUTPUTS), seed_fields(host)
        source, data = _source(host, state, choices.rows_field)
        # rows that may yet be refused are never written
        if "rows_path" in state and not isinstance(data, Path):
            raise InputError("rows_path is for a json_file's rows. Give that, or leave it out.")
        out = seed_path("rows_path", state["rows_path"]) if "rows_path" in state else None
        with tempfile.TemporaryDirectory(prefix="opwright-") as folder:
            job = _job_in(state, choices.job, Path(folder))
            side = [stamp(path) for step in job.steps for path in step.program({}).files.values()]
            key = digest(repr(job.steps), job.outputs, job.reading, side, seeds.identity(data))
            remember = cache.memo(host.trace_id, digest(key, out, choices, model))
            ran = await remember("run", lambda: run(job, data, out, Path(folder), settings))
        if not isinstance(data, list):
            outputs, lost = _of_rows(ran), []
        elif source:
            outputs, lost = _of_rows(ran), [] if all_came_out(data, ran.all_rows) else [source]
        else:
            outputs, lost = _of_the_record(ran, data[0])
        _require_exportable([name for name in (*lost, *outputs) if name in in_seed], source)
        # a result can only add fields. A plan's questions and warnings quote rows as they came
        for name in (*lost, *(_QUOTING if "job_files" in state else ())):
            if name not in in_seed:
                host.accumulated_state.pop(name, None)
        return outputs | {SUMMARY: _summary(ran)}

    return await run_job_block(host, work, new_chat) | {"_usage": usage.model_dump()}


def _source(host: HostContext, state: dict[str, Any], rows_field: str) -> tuple[str, Data]:
    """The field that has or names the rows, which is empty where the record is the one row."""
    # anywhere but after a planner, `data` may well be a field of the row
    seed = seeds.with_usual_names(state) if "job_files" in state else state
    if not rows_field and (data := seeds.data_in(seed)) is not None:
        return next(name for name in ("samples", "json_file", "data") if name in state), data
    if not rows_field:
        return "", [{k: v for k, v in host.accumulated_state.items() if k not in _NOT_DATA}]
    rows = state.get(rows_field)
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"The field {rows_field} must hold a list of objects. Mend rows_field.")
    return rows_field, rows


def _job_in(state: dict[str, Any], chosen: str, scratch: Path) -> SavedJob:
    given = chosen or state.get("job_path") or state.get("job")
    if isinstance(given, dict):
        # JSON is YAML too. The folder holds nothing else, so it can name only the server's data
        path = scratch / "job.yaml"
        path.write_text(json.dumps({"version": 1} | given, ensure_ascii=False), encoding="utf-8")
    elif given is None and "job_files" in state:
        raise InputError("The plan was not finished, or not saved. Give the seed an output_path.")
    elif given is None:
        raise InputError("No job is named. Set the block's option job, or give job in the seed.")
    elif not (is_job(path := seed_path("job", given)) and is_file(path)):
        raise InputError(f"There is no job {cut(str(given), 200)} under {DATA_DIR}. Mend the name.")
    with under_the_data_folder():
        return read_job(path)


def _run(
    job: SavedJob,
    data: Data,
    out: Path | None,
    scratch: Path,
    settings: Settings,
    cancel: threading.Event,
) -> _Ran:
    def made_by(rows: Path) -> list[Path]:
        workspace = job_workspace(rows)
        named = [path for path in output_paths(job, rows).values() if path]
        links = [workspace] if workspace.is_symlink() else []
        return [*named, rejects_path(rows), record_path(rows), *links]

    if out:
        out = free_path(out, lambda path: not any(map(os.path.lexists, made_by(path))))
    rows = out or scratch / "rows.jsonl"
    # a seed's repetitions are meant to be asked of the model again
    fresh = not isinstance(data, Path)
    summary = apply_job(job, data, settings, Files(rows, None, None), fresh=fresh, cancel=cancel)
    ran, paths = _Ran(summary), {k: v for k, v in output_paths(job, rows).items() if v}
    if summary.rejects_file:
        with Path(summary.rejects_file).open("rb") as file:
            ran.rejects = list(map(json.loads, islice(file, _REJECTS_LISTED)))
    if out:
        ran.files = list(paths.values())
    elif sum(path.stat().st_size for path in paths.values()) > MAX_ROWS_MB << 20:
        raise InputError(
            f"The job gives over {MAX_ROWS_MB} MB of rows, which is too much for a record. Give "
            "the rows as json_file, and name a file for the result as rows_path."
        )
    else:
        ran.rows = {name: _rows_in(path) for name, path in paths.items()}
    return ran


def _rows_in(path: Path) -> list[Row]:
    return [row for _, row in read_rows(path)] if path.stat().st_size else []


def _of_rows(ran: _Ran) -> Outputs:
    """A reject's row and reason would hold values that later steps had yet to mask."""
    rejects = [
        {"line": entry["line"], "step": entry["operator"], "kind": entry["kind"]}
        for entry in ran.rejects
    ]
    if ran.files:
        return {SAVED: list(map(as_in_a_seed, ran.files)), REJECTS: rejects}
    return {ROWS: ran.rows.get("", ran.rows), REJECTS: rejects}


def _of_the_record(ran: _Ran, record: Row) -> tuple[Outputs, list[str]]:
    """Its new and changed fields, and those whose values some row of the result no longer has."""
    rows = ran.all_rows
    if not rows:
        step = next(each for each in ran.summary.operators if not each.rows_out)
        fate = f"set it aside: {ran.rejects[0]['reason']}" if ran.rejects else "dropped it."
        raise InputError(f"No record is made, since the step {step.name} {cut(fate, 300)}")
    lost = lost_fields(record, rows)
    if len(rows) > 1 or "" not in ran.rows:
        return _of_rows(ran), lost
    return {k: v for k, v in rows[0].items() if k in lost or k not in record}, lost


def _require_exportable(from_the_seed: list[str], source: str) -> None:
    if from_the_seed:
        what = "rows or values of" if source else "the value of"
        names = cut(", ".join(dict.fromkeys(from_the_seed)), 200)
        raise InputError(
            f"The job changes or removes {what} the seed's {names}, and DataGenFlow would export "
            f"that as it came, so no record is made. {_BRING_IN}"
        )


def _summary(ran: _Ran) -> str:
    summary = ran.summary
    first = f"{count(summary.rows_in, 'row')} in, {summary.rows_out:,} out"
    lines = [f"{first}, {summary.rejected:,} set aside." if summary.rejected else f"{first}."]
    if ran.files:
        lines.append(f"Written to {', '.join(map(as_in_a_seed, ran.files))}.")
    if summary.usage["calls"]:
        lines.append(f"Tokens: {describe_usage(summary.usage, summary.cost)}")
    for number, step in enumerate(summary.operators, 1):
        lines.append(f"{number}. {step.name}: {step.rows_in:,} in, {step.rows_out:,} out")
    return "\n".join(lines)
