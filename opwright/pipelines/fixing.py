"""`fix` on a job: only the steps that are at fault are repaired."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from opwright.authoring.result import Result
from opwright.checking.kinds.diff import Diff
from opwright.commands.fix import fix
from opwright.commands.setup import Setup, path_of
from opwright.data.examples import read_answers
from opwright.data.files import DataFile, one_or_several
from opwright.data.readers import Record
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.pipelines.assembling import reread
from opwright.pipelines.checking import Given, check_job, check_step
from opwright.pipelines.diffing import diff_jobs
from opwright.pipelines.inspection import Inspection, inspecting
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.job_file import job_in_file
from opwright.pipelines.repairing import repair_whole
from opwright.pipelines.running import Results
from opwright.pipelines.saving import editable, save_job
from opwright.runner.rejects import is_rejects_file, read_entries
from opwright.runner.summary import ApplyError
from opwright.storage import is_file
from opwright.store.notes import back_up, notes_of, save_operator
from opwright.store.saved import open_operator
from opwright.temporary import temporary_folder


async def fix_job(
    job: SavedJob, setup: Setup, given: Given, feedback: str, only: str | None, rounds: int
) -> Result:
    """`only` is the step that the feedback is about."""
    if feedback and only is None and len(job.steps) > 1:
        names = ", ".join(step.name for step in job.steps)
        raise InputError(f"Say which step the feedback is about, with --step: one of {names}.")
    if only is not None and not feedback:
        raise InputError("--step says which step --feedback is about. Give that, or leave it out.")
    wishes = {job.step(only or "1").name: feedback} if feedback else {}
    before = job
    with temporary_folder() as folder:
        rejects, setup = _rejects_by_step(job, setup, folder)
        with inspecting(job, setup) as inspection:
            inspection.fall_back_on(given.wanted)
            job, known, failed = await _fix_steps(job, inspection, given, wishes, rejects, rounds)
            if not failed and given.wanted:
                code, job = _code(job), await _fix_whole(job, inspection, given, rounds)
                known = known if _code(job) == code else {}
            result = await check_job(job, inspection, given, known=known)
            if not result.success:
                result.warnings += _unsaved(job, given, list(known)[-1] if failed else None)
            if failed:
                result.draft_path = failed.draft_path
            elif _code(job) != _code(before) and not any(step.uses_model for step in job.steps):
                result.diff = await _changes(before, job, inspection)
    return result


async def _fix_steps(
    job: SavedJob,
    inspection: Inspection,
    given: Given,
    wishes: dict[str, str],
    rejects: dict[str, Path],
    rounds: int,
) -> tuple[SavedJob, dict[str, Result], Result | None]:
    """The job, the results that need no further check, and that of a repair which failed."""
    earlier, known = Results(), dict[str, Result]()
    for name in [step.name for step in job.steps]:
        step = job.step(name)
        rows = inspection.input_of(job, step, earlier) if inspection.data else None
        is_asked_for = name in wishes or name in given.examples
        can_be_checked = rows or notes_of(step.saved).examples
        checked = await check_step(job, step, inspection, earlier) if can_be_checked else None
        fails = checked is not None and checked.verdict == "failed"
        if is_asked_for or fails or name in rejects:
            listener.get().notice(f"Step {job.position_of(name) + 1}, {name}:")
            examples = [example.model_dump() for example in given.examples.get(name, [])]
            setup = replace(inspection.setup_for(step, rows, earlier), examples=examples)
            if name in rejects and (step.uses_model or not fails):
                # the rows at hand are not those that it failed on
                setup = replace(setup, data=rejects[name])
            with editable(job, step) as path:
                fixed = await fix(path, setup, wishes.get(name, ""), None, rounds, is_step=True)
            inspection.other_usage += fixed.result.usage
            if not fixed.result.success:
                return job, known | {name: fixed.result}, fixed.result
            job = reread(job)
        elif checked:
            known[name] = checked
        if rows:
            earlier[name] = await inspection.result(job, job.step(name), earlier)
    return job, known, None


def _unsaved(job: SavedJob, given: Given, stopped_at: str | None) -> list[str]:
    """A warning of the examples that a failed repair has not kept, if there are any."""
    later = job.steps[job.position_of(stopped_at) + 1 :] if stopped_at else []
    names = [step.name for step in later if step.name in given.examples]
    known = read_answers(job.examples)
    names += ["the whole job"] if any(e not in known for e in given.wanted.examples) else []
    return [f"The examples for {', '.join(names)} are not saved. Give them again."] if names else []


async def _fix_whole(job: SavedJob, inspection: Inspection, given: Given, rounds: int) -> SavedJob:
    """The steps are replaced only if the whole then gives what is wanted."""
    repaired, standing = await repair_whole(job, inspection, given.wanted, rounds)
    if standing.fault:
        return job
    for old, new in zip(job.steps, repaired.steps, strict=True):
        if new.saved.source != old.saved.source:
            _replace_code(job, old, new.saved.source, inspection.setup.is_private())
    known = read_answers(job.examples)
    if added := [e.model_dump() for e in given.wanted.examples if e not in known]:
        written = job_in_file(job)
        private = written.private or inspection.setup.is_private()
        save_job(replace(written, examples=job.examples + added, private=private))
    return reread(job)


def _replace_code(job: SavedJob, step: JobStep, code: str, private: bool) -> None:
    with editable(job, step) as path:
        backup, notes = back_up(path), notes_of(open_operator(path))
        notes.private |= private
        save_operator(path, code, notes)
    listener.get().notice(f"{path} is repaired. The earlier version is in {backup}.")


async def _changes(old: SavedJob, new: SavedJob, inspection: Inspection) -> Diff | None:
    try:
        return await diff_jobs(old, new, inspection) if inspection.data else None
    except (ApplyError, InputError):
        # the old job did not get through, so there is nothing to compare with
        return None


def _code(job: SavedJob) -> list[str]:
    return [step.saved.source for step in job.steps]


def _rejects_by_step(job: SavedJob, setup: Setup, folder: Path) -> tuple[dict[str, Path], Setup]:
    """A rejects file stands for the data that it names, and says which steps are at fault."""
    path = path_of(setup.data)
    if not path or not is_rejects_file(DataFile(path)):
        return {}, setup
    lines, sources = defaultdict(list), dict[str, None]()
    names, texts = [step.name for step in job.steps], path.read_bytes().split(b"\n")
    for item in read_entries(DataFile(path)):
        entry = item.row if isinstance(item, Record) else {}
        if entry.get("kind") == "error" and entry.get("operator") in names:
            lines[entry["operator"]].append(texts[item.number - 1] + b"\n")
            sources[str(entry.get("file"))] = None
    files = {name: folder / f"{names.index(name)}.rejects.jsonl" for name in lines}
    for name, own in files.items():
        own.write_bytes(b"".join(lines[name]))
    # flags that come with a rejects file can only be meant for the data
    given = setup.data if isinstance(setup.data, DataFile) else DataFile(path)
    found = filter(None, (_found(Path(name), path.parent) for name in sources))
    data = [replace(given, path=file) for file in found]
    return files, replace(setup, data=one_or_several(data) if data else None)


def _found(file: Path, folder: Path) -> Path | None:
    """Where it was, or else beside its rejects."""
    return next(filter(is_file, (file, folder / file.name)), None)
