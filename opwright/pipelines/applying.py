"""`apply` on a job: its steps in turn, and then its outputs, rejects and record."""

import json
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

from opwright.data.files import extension
from opwright.data.readers import Data, DataFile, list_files
from opwright.errors import InputError, ModelError
from opwright.models.activity import listener
from opwright.models.log import logging_to
from opwright.pipelines.job import SavedJob
from opwright.pipelines.kept import Kept
from opwright.pipelines.origins import places_of
from opwright.pipelines.passes import in_passes
from opwright.pipelines.record import write_record
from opwright.pipelines.results import DROPPED, REJECTS, ROWS, StepInput, StepResult
from opwright.pipelines.running import Results, StepRunner, chain_of
from opwright.runner.job import Job, Settings
from opwright.runner.outputs import Outputs, make_outputs, record_path
from opwright.runner.rejects import is_rejects_file, read_entries
from opwright.runner.summary import ROW_COUNTS, ApplyError, OperatorSummary, Summary
from opwright.runner.workspace import lock_output, workspace_folder
from opwright.storage import require_unused
from opwright.temporary import temporary_folder

_GO_ON = "The output is as it was. Run the same command again: finished steps are not repeated."
_ENTRIES_AT_ONCE = 100_000
_UNREADABLE = b'"step": null, "kind": "unreadable"'


def apply_job(
    job: SavedJob,
    data: Data,
    settings: Settings,
    outputs: Outputs,
    stream: IO[bytes] | None = None,
    *,
    fresh: bool = False,
    showing: Callable[[Job], AbstractContextManager[None]] = lambda job: nullcontext(),
    cancel: threading.Event | None = None,
    see_output: Callable[[StepResult], None] = lambda result: None,
) -> Summary:
    """The rows go to `outputs.rows`, or else to `stream`. With `fresh`, nothing kept is used."""
    started, paths = time.monotonic(), output_paths(job, outputs.rows)
    settings = job.with_privacy(settings)
    summary = Summary(operators=[OperatorSummary(step.name) for step in job.steps])
    summary.out = str(outputs.rows) if outputs.rows else None
    with workspace(outputs.rows) as folder, closing(Kept()) as kept, logging_to(outputs.log):
        runner = StepRunner(settings, folder / "steps", kept, showing=showing, reuses=not fresh)
        runner.cancel, runner.keep_dropped = cancel or runner.cancel, bool(outputs.dropped)
        rows, results = runner.open(job.to_read(data)), Results()
        runner.keeps = bool(rows.files) and rows.can_be_reread
        _require_own_rows(rows)
        outputs = outputs.with_default_rejects([step.name for step in job.steps], rows.files)
        inputs = [*own_files(job), *map(Path, rows.files)]
        outputs.require_usable(inputs)
        require_unused([*paths.values(), outputs.rejects, outputs.dropped, outputs.log], inputs)
        # a table that cannot be read is better found now than after the steps before it
        for step in job.steps:
            step.program({}).tables()
        with summary.timed(started), runner.as_one_run():
            try:
                for result in in_passes(job, runner, rows):
                    results[result.step.name] = result
            except ApplyError as error:
                if error.summary:
                    _take_counts(summary, error.summary.operators)
                raise
            finally:
                _add_up(summary, results, runner.left_out)
            _publish(job, results, folder, outputs, paths, stream, summary, settings.typed_like)
        see_output(results[job.steps[-1].name])
        summary.finished, summary.success = True, not summary.rejected
        if outputs.rows:
            summary.record = str(record_path(outputs.rows))
            write_record(Path(summary.record), job, rows, settings, summary)
    return summary


def as_chain(job: SavedJob, data: Data, settings: Settings) -> Job:
    """For an engine that runs all the steps at once."""
    assert job.is_chain
    return chain_of(job.steps, job.to_read(data), job.with_privacy(settings), {})


def output_paths(job: SavedJob, out: Path | None) -> dict[str, Path | None]:
    """By the output's name, which is empty for the only one. sets.csv gives sets.train.csv."""
    if not job.outputs:
        return {"": out}
    if not out:
        names = ", ".join(job.outputs)
        raise InputError(f"The job has named outputs ({names}). Give --out FILE, to name theirs.")
    at = out.name.lower().rfind(extension(out))
    return {name: out.with_name(f"{out.name[:at]}.{name}{out.name[at:]}") for name in job.outputs}


def own_files(job: SavedJob) -> list[Path]:
    named = (job.path, *job.data, job.expect, *(step.use for step in job.steps), *job.side_files)
    files = [path for path in named if isinstance(path, Path)]
    # a folder or a glob stands for its files. The job's own data need not be there
    for data in (*job.data, *(step.reads for step in job.steps if isinstance(step.reads, Path))):
        with suppress(InputError):
            files += map(Path, list_files(data))
    return files


def _require_own_rows(rows: StepInput) -> None:
    for file in filter(is_rejects_file, rows.files):
        if any((getattr(item, "row", {}).get("step") or 1) > 1 for item in read_entries(file)):
            raise InputError(
                f"{file} holds rows that earlier steps have changed already. Apply the job to "
                "its data again: steps that have not changed are not repeated."
            )


def job_workspace(out: Path) -> Path:
    return workspace_folder(out).with_suffix(".opwright-job")


@contextmanager
def workspace(out: Path | None, stays: Callable[[], bool] = lambda: False) -> Iterator[Path]:
    """Beside the output. After a stop it holds the finished steps that are kept nowhere else."""
    if not out:
        with temporary_folder() as temporary:
            yield temporary
        return
    folder = job_workspace(out).absolute()
    try:
        with lock_output(folder):
            try:
                yield folder
            except BaseException:
                _tidy(folder)
                raise
            if not stays():
                shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise ApplyError(
            f"Cannot write in {folder.parent}: {error.strerror}. Mend that.\n{_GO_ON}"
        ) from None
    except KeyboardInterrupt:
        listener.get().notice(_GO_ON)
        raise
    except (ApplyError, ModelError) as error:
        error.args = (f"{error}\n{_GO_ON}",)
        raise


def _tidy(folder: Path) -> None:
    if not any((folder / "steps").glob("*")):
        shutil.rmtree(folder, ignore_errors=True)


def _as_kept(counts: OperatorSummary) -> OperatorSummary:
    """This run has spent nothing on it."""
    rows = {name: getattr(counts, name) for name in ROW_COUNTS}
    return OperatorSummary(counts.name, **rows, cost=0.0, seconds=0.0, kept=True)


def _take_counts(summary: Summary, counts: list[OperatorSummary]) -> None:
    by_name = {own.name: own for own in counts}
    summary.operators = [by_name.get(known.name, known) for known in summary.operators]


def _add_up(summary: Summary, results: Results, left_out: list[str]) -> None:
    for notice in left_out:
        summary.leave_out(notice)
    for result in results.values():
        add_counts(summary, result.about.summary, result.was_kept, _rereads(result, results))
    summary.add_up()


def add_counts(summary: Summary, own: Summary, was_kept: bool, rereads: bool) -> None:
    """`own` is about some of the job's steps."""
    _take_counts(summary, list(map(_as_kept, own.operators)) if was_kept else own.operators)
    if not rereads:
        summary.unreadable += own.unreadable
    summary.retryable += own.retryable
    summary.isolation = max(filter(None, (summary.isolation, own.isolation)), default=None)
    for notice in own.left_out:
        summary.leave_out(notice)
    summary.add_up()


def _rereads(result: StepResult, results: Results) -> bool:
    """Whether an earlier step has read the same rows, and so met the same unreadable lines."""
    return next(r for r in results.values() if r.input.key == result.input.key) is not result


def _publish(
    job: SavedJob,
    results: Results,
    folder: Path,
    outputs: Outputs,
    paths: dict[str, Path | None],
    stream: IO[bytes] | None,
    summary: Summary,
    typed_like: Iterable[DataFile],
) -> None:
    """Every output is made before any gets its name."""
    with (folder / "rejects").open("wb") as rejected, (folder / "dropped").open("wb") as dropped:
        for result in results.values():
            entries = placed_entries(result, REJECTS, job)
            if _rereads(result, results):
                entries = without_unreadable(entries)
            rejected.writelines(entries)
            if outputs.dropped:
                dropped.writelines(placed_entries(result, DROPPED, job))
    chosen = {name: results[job.giver_of(name)] for name in paths}
    made, to_convert = {}, {}
    for name, path in paths.items():
        result = chosen[name]
        if path:
            made[path] = folder / f"output-{name}"
            if not _was_linked(result, made[path], path):
                inputs = [*typed_like, *_typed_by(result, results)]
                to_convert[made[path]] = result.folder / ROWS, inputs
        elif stream:
            with (result.folder / ROWS).open("rb") as file:
                shutil.copyfileobj(file, stream)
            stream.flush()
    if outputs.rows:
        make_outputs(to_convert, outputs.rows)
    rejects = outputs.publish_made(folder, made)
    summary.rejects_file = str(rejects) if rejects else None
    summary.rows_out = sum(result.counts.rows_out for result in chosen.values())
    summary.outputs = {name: str(paths[name]) for name in job.outputs}


def _was_linked(result: StepResult, file: Path, name: Path) -> bool:
    """New rows need no copy. No two outputs share a file, since an edit would then change both."""
    rows = result.folder / ROWS
    if name.suffix != ".jsonl" or result.was_kept or rows.stat().st_nlink > 1:
        return False
    try:
        file.hardlink_to(rows)
    except OSError:
        return False
    return True


def _typed_by(result: StepResult, results: Results) -> list[DataFile]:
    """The user's files that its rows and its side tables come from."""
    files = _typed_by(result.input.result, results) if result.input.result else result.input.files
    tables = []
    for name, table in result.program.tables().items():
        earlier = result.step.tables.get(name)
        tables += _typed_by(results[earlier], results) if earlier else [table.file]
    return [*files, *(replace(file, is_side_table=True) for file in tables if file not in files)]


def placed_entries(result: StepResult, name: str, job: SavedJob) -> Iterator[bytes]:
    """Its REJECTS or DROPPED, with the step's number and the lines of the user's own file."""
    before = job.position_of(result.about.summary.operators[0].name)
    source = json.dumps(result.input.names[0], ensure_ascii=False).encode()
    place = re.compile(rb'"file": %b, "line": (\d+)' % re.escape(source))
    with (result.folder / name).open("rb") as file:
        while entries := list(islice(file, _ENTRIES_AT_ONCE)):
            if result.input.result:
                entries = _with_places(entries, place, result.input)
            yield from renumbered(entries, before)


def renumbered(entries: Iterable[bytes], steps_before: int) -> Iterator[bytes]:
    def numbered(found: re.Match[bytes]) -> bytes:
        return b'"step": %d' % (steps_before + int(found[1])) if found[1] != b"null" else found[0]

    return (re.sub(rb'"step": (\w+)', numbered, entry, count=1) for entry in entries)


def without_unreadable(entries: Iterable[bytes]) -> Iterator[bytes]:
    return (entry for entry in entries if _UNREADABLE not in entry)


def _with_places(entries: list[bytes], place: re.Pattern[bytes], rows: StepInput) -> list[bytes]:
    # the rows in them keep their own bytes
    places = places_of(rows, {int(line) for entry in entries for line in place.findall(entry)})

    def own(found: re.Match[bytes]) -> bytes:
        fields = json.dumps(places[int(found[1])]._asdict(), ensure_ascii=False)
        return fields[1:-1].encode(errors="backslashreplace")

    return [place.sub(own, entry) for entry in entries]
