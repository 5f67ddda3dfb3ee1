"""`fix` on a job: only the steps that are at fault are repaired."""

import json
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from opwright.authoring.result import Result
from opwright.checking.kinds.diff import Diff
from opwright.commands.fix import fix
from opwright.commands.setup import Setup, path_of
from opwright.data.readers import DataFile
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.pipelines.assembling import reread
from opwright.pipelines.checking import Given, check_job
from opwright.pipelines.diffing import diff_jobs
from opwright.pipelines.inspection import Inspection, inspecting
from opwright.pipelines.job import JobStep, SavedJob
from opwright.pipelines.job_file import job_in_file
from opwright.pipelines.repairing import repair_whole
from opwright.pipelines.running import Results
from opwright.pipelines.saving import editable, save_job
from opwright.runner.rejects import is_rejects_file
from opwright.runner.summary import ApplyError
from opwright.storage import is_file
from opwright.store.notes import back_up, notes_of, save_operator
from opwright.store.saved import open_operator


async def fix_job(
    job: SavedJob, setup: Setup, given: Given, feedback: str, only: str | None, rounds: int
) -> Result:
    """`only` is the step that the feedback is about."""
    if feedback and only is None and len(job.steps) > 1:
        names = ", ".join(step.name for step in job.steps)
        raise InputError(f"Say which step the feedback is about, with --step: one of {names}.")
    wishes = {job.step(only or "1").name: feedback} if feedback else {}
    before = job
    with tempfile.TemporaryDirectory(prefix="opwright-") as folder:
        rejects, setup = _rejects_by_step(job, setup, Path(folder))
        with inspecting(job, setup) as inspection:
            job, failed = await _fix_steps(job, inspection, given, wishes, rejects, rounds)
            if not failed and given.wanted:
                job = await _fix_whole(job, inspection, given, rounds)
            result = await check_job(job, inspection, given, known=failed)
            if failed:
                result.draft_path = next(iter(failed.values())).draft_path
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
) -> tuple[SavedJob, dict[str, Result]]:
    """The job, and the result of the step that could not be repaired, if there is one."""
    earlier = Results()
    for name in [step.name for step in job.steps]:
        step = job.step(name)
        rows = inspection.input_of(job, step, earlier) if inspection.data else None
        is_due = name in wishes or name in rejects or name in given.examples
        if rows and not is_due:
            goal = inspection.getting_through(job, step, earlier)
            is_due = bool((await goal(step.program({}))).fault)
        if is_due:
            listener.get().notice(f"Step {job.position_of(name) + 1}, {name}:")
            examples = [example.model_dump() for example in given.examples.get(name, [])]
            setup = replace(inspection.setup_for(step, rows, earlier), examples=examples)
            if name in rejects and (step.uses_model or not rows):
                # such a step is not run on all its rows, so it would not meet these again
                setup = replace(setup, data=rejects[name])
            with editable(job, step) as path:
                fixed = await fix(path, setup, wishes.get(name, ""), None, rounds)
            inspection.other_usage += fixed.result.usage
            if not fixed.result.success:
                return job, {name: fixed.result}
            job = reread(job)
        if rows:
            earlier[name] = await inspection.result(job, job.step(name), earlier)
    return job, {}


async def _fix_whole(job: SavedJob, inspection: Inspection, given: Given, rounds: int) -> SavedJob:
    """The steps are replaced only if the whole then gives what is wanted."""
    examples = [example.model_dump() for example in given.wanted.examples]
    inspection.fall_back_on(given.wanted)
    repaired, standing = await repair_whole(job, inspection, given.wanted, rounds)
    if standing.fault:
        return job
    for old, new in zip(job.steps, repaired.steps, strict=True):
        if new.saved.source != old.saved.source:
            _replace_code(job, old, new.saved.source)
    if job.path and examples != job.examples:
        save_job(replace(job_in_file(job), examples=examples))
    return reread(job)


def _replace_code(job: SavedJob, step: JobStep, code: str) -> None:
    with editable(job, step) as path:
        backup = back_up(path)
        save_operator(path, code, notes_of(open_operator(path)))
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
    lines, sources = defaultdict(list), []
    names = [step.name for step in job.steps]
    with path.open("rb") as file:
        for line in file:
            entry = json.loads(line)
            if entry.get("kind") == "error" and entry.get("operator") in names:
                lines[entry["operator"]].append(line)
                sources += [] if entry["file"] in sources else [entry["file"]]
    files = {name: folder / f"{names.index(name)}.rejects.jsonl" for name in lines}
    for name, own in files.items():
        own.write_bytes(b"".join(lines[name]))
    found = [
        p for name in sources for p in (Path(name), path.parent / Path(name).name) if is_file(p)
    ]
    if not found:
        return files, replace(setup, data=None)
    # flags that come with a rejects file can only be meant for the data
    source = replace(setup.data, path=found[0]) if isinstance(setup.data, DataFile) else found[0]
    return files, replace(setup, data=source)
