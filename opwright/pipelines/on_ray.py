"""`apply` on Ray. A job that branches runs as several chains, each into a folder of parts."""

import json
import os
import re
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from opwright.data.files import PARTS_SUMMARY
from opwright.data.readers import Data, DataFile
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.pipelines.applying import (
    add_counts,
    as_chain,
    output_paths,
    own_files,
    renumbered,
    without_unreadable,
    workspace,
)
from opwright.pipelines.job import DATA, JobStep, SavedJob
from opwright.pipelines.kept import link_or_copy
from opwright.pipelines.keys import data_key, step_key
from opwright.pipelines.record import write_record
from opwright.pipelines.results import StepInput, files_of
from opwright.pipelines.running import chain_of
from opwright.runner.checkpoint import Identity
from opwright.runner.cluster.engine import run_on_ray
from opwright.runner.cluster.folder import Folder, Plan, open_folder, require_folder
from opwright.runner.cluster.task import Attempt
from opwright.runner.job import Job, Settings
from opwright.runner.large_inputs import LargeInputs
from opwright.runner.outputs import Outputs, record_path
from opwright.runner.serving import forgetting_waste
from opwright.runner.summary import ApplyError, OperatorSummary, Summary
from opwright.runner.workspace import SPOOLS
from opwright.storage import require_writable, stamp

Run = Callable[[Job, Outputs, bool], Summary]


@dataclass
class _Chain:
    """Steps that have run, one after another."""

    steps: list[JobStep]
    source: "_Chain | str | Path"
    folder: Path
    summary: Summary
    was_kept: bool

    @property
    def parts(self) -> list[Path]:
        return sorted(self.folder.glob("part-*[0-9].jsonl"))

    @cached_property
    def table(self) -> Path:
        """Its rows in one file, which is left alone if it is there, so that a chain can resume."""
        file = self.folder.with_name(data_key([*map(DataFile, self.parts)]) + ".jsonl")
        if not file.exists():
            with file.with_suffix(".tmp").open("wb") as joined:
                for part in self.parts:
                    with part.open("rb") as rows:
                        shutil.copyfileobj(rows, joined)
            file.with_suffix(".tmp").rename(file)
        return file

    def named_in(self, entry: bytes) -> bytes:
        """The path of a part would mean nothing to a person."""
        folder = re.escape(json.dumps(str(self.folder), ensure_ascii=False)[:-1].encode())
        source = json.dumps(f"the output of {self.steps[-1].name}", ensure_ascii=False).encode()

        def place(found: re.Match[bytes]) -> bytes:
            return b'%b, "line": %d' % (source, self._lines_before[int(found[1])] + int(found[2]))

        return re.sub(rb'%b/part-(\d+)\.jsonl", "line": (\d+)' % folder, place, entry)

    @cached_property
    def _lines_before(self) -> list[int]:
        return [*accumulate((sum(1 for _ in _lines(part)) for part in self.parts), initial=0)]


def apply_on_ray(
    job: SavedJob,
    data: Data,
    settings: Settings,
    outputs: Outputs,
    resume: bool,
    fresh: bool,
    *,
    showing: Callable[[Job], AbstractContextManager[None]] = lambda job: nullcontext(),
    cancel: threading.Event | None = None,
) -> Summary:
    cancelled = cancel or threading.Event()

    def run(chain: Job, to: Outputs, resumes: bool) -> Summary:
        chain.cancel = cancelled
        with showing(chain):
            return run_on_ray(chain, to, resumes, is_whole_job=job.is_chain)

    settings, given = job.with_privacy(settings), job.to_read(data)
    if not outputs.rows or not isinstance(given, str | os.PathLike):
        raise InputError(
            "Ray's nodes read and write the rows. Give --data files and --out a folder."
        )
    # what goes beside the folder is named after it
    out = outputs.rows.resolve() if outputs.rows.name in ("", "..") else outputs.rows
    outputs, rows = replace(outputs, rows=out), StepInput(given, files_of(given, []), "")
    inputs = [*own_files(job), *map(Path, rows.files)]
    outputs.require_usable(inputs, to_folder=True)
    beside = [*inputs, *filter(None, (outputs.rejects, outputs.dropped))]
    for path in filter(None, (out, *output_paths(job, out).values())):
        require_folder(path, Path(given), beside)
    require_writable(record_path(out))
    if job.is_chain:
        summary = run(as_chain(job, data, settings), outputs, resume)
    else:
        outputs = outputs.with_default_rejects([step.name for step in job.steps], rows.files)
        summary = _apply_chains(job, given, settings, outputs, run, fresh, cancelled)
    summary.record = str(record_path(out))
    write_record(Path(summary.record), job, rows, settings, summary)
    return summary


def _apply_chains(
    job: SavedJob,
    data: Data,
    settings: Settings,
    outputs: Outputs,
    run: Run,
    fresh: bool,
    cancel: threading.Event,
) -> Summary:
    started, paths = time.monotonic(), output_paths(job, outputs.rows)
    summary = Summary(operators=[OperatorSummary(step.name) for step in job.steps])
    summary.out, done = str(outputs.rows), dict[str, _Chain]()
    # finished chains are kept while the model's service has rows to be asked about again
    with workspace(outputs.rows, lambda: summary.retryable > 0) as folder, ExitStack() as stack:
        targets = {name: stack.enter_context(_opened(path)) for name, path in paths.items() if path}
        if fresh:
            shutil.rmtree(folder / "steps", ignore_errors=True)
        with summary.timed(started), forgetting_waste(lambda: folder.rglob("*.sqlite"), cancel):
            try:
                for steps in job.chains():
                    source = job.input_of(steps[0])
                    chain = _run_chain(steps, source, data, settings, outputs, run, folder, done)
                    add_counts(summary, chain.summary, chain.was_kept, _rereads(chain, done))
                    done[steps[-1].name] = chain
            except ApplyError as error:
                if error.summary:
                    add_counts(summary, error.summary, False, False)
                raise
            _gather(job, done, folder)
        rejects = outputs.publish_side_files(folder)
        chosen = {name: done[job.giver_of(name)] for name in paths}
        summary.rejects_file = str(rejects) if rejects else None
        summary.rows_out = sum(chain.summary.rows_out for chain in chosen.values())
        summary.outputs = {name: str(paths[name]) for name in job.outputs}
        summary.finished, summary.success = True, not summary.rejected
        for name, chain in chosen.items():
            _publish(chain, targets[name], summary)
    return summary


def _run_chain(
    steps: list[JobStep],
    source: str | Path,
    data: Data,
    settings: Settings,
    outputs: Outputs,
    run: Run,
    workspace_folder: Path,
    done: dict[str, _Chain],
) -> _Chain:
    """Its folder is named after all that it depends on, so whatever is there can be resumed."""
    before = done.get(source) if isinstance(source, str) else None
    given = before.folder if before else data if source == DATA else DataFile(source)
    whole = [
        replace(s, tables={}, files=s.files | {k: done[v].table for k, v in s.tables.items()})
        for s in steps
    ]
    job = chain_of(whole, given, settings, {})
    key = step_key(job, StepInput(given, job.files, data_key(job.files)), {}, uuid.uuid4().hex)
    folder = workspace_folder / "steps" / f"{len(done)}-{key}"
    dropped = outputs.dropped and folder.with_suffix(".dropped.jsonl")
    listener.get().notice(f"Running {', '.join(job.names)}.")
    chain = _Chain(steps, before or source, folder, Summary(), (folder / PARTS_SUMMARY).exists())
    stamps = [*map(stamp, chain.parts)]
    chain.summary = run(job, Outputs(folder, None, dropped, outputs.log), True)
    chain.was_kept &= stamps == [*map(stamp, chain.parts)]
    return chain


def _rereads(chain: _Chain, done: dict[str, _Chain]) -> bool:
    return next(c for c in (*done.values(), chain) if c.source == chain.source) is not chain


def _gather(job: SavedJob, done: dict[str, _Chain], folder: Path) -> None:
    """All the chains' rejects and dropped rows, with the steps' numbers in the job."""
    for name, pattern in (("rejects", "{}/*.rejects.jsonl"), ("dropped", "{}.dropped.jsonl")):
        with (folder / name).open("wb") as gathered:
            for chain in done.values():
                files = sorted(chain.folder.parent.glob(pattern.format(chain.folder.name)))
                entries: Iterator[bytes] = (entry for file in files for entry in _lines(file))
                if isinstance(chain.source, _Chain):
                    entries = map(chain.source.named_in, entries)
                elif _rereads(chain, done):
                    entries = without_unreadable(entries)
                gathered.writelines(renumbered(entries, job.position_of(chain.steps[0].name)))


def _opened(out: Path) -> AbstractContextManager[Folder]:
    return open_folder(out, Plan(Identity("several chains", "", ""), ""), LargeInputs([]), False)


def _publish(chain: _Chain, target: Folder, summary: Summary) -> None:
    target.begin([[] for _ in chain.parts])
    for index, part in enumerate(chain.parts):
        (made := target.staging / str(index)).mkdir()
        # no two outputs share a file, since an edit would then change both
        (shutil.copyfile if part.stat().st_nlink > 1 else link_or_copy)(part, made / "rows")
        for spool in set(SPOOLS) - {"rows"}:
            (made / spool).touch()
        target.commit(Attempt(index, Summary(), made, []))
    target.finish(replace(summary, out=str(target.out), rows_out=chain.summary.rows_out))


def _lines(file: Path) -> Iterator[bytes]:
    with file.open("rb") as lines:
        yield from lines
