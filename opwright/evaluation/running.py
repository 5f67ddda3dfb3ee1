"""A whole evaluation: tasks in turn, saved after each, and resumed only where nothing changed."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from opwright.commands.setup import require_distinct
from opwright.errors import InputError, ModelError
from opwright.evaluation.one_task import run_task
from opwright.evaluation.results import ResultsFile, TaskResult, read_results
from opwright.evaluation.settings import Conditions, Settings, conditions_of
from opwright.evaluation.tasks import Task, pick, read_tasks
from opwright.models.activity import listener
from opwright.sandbox.preflight import require_sandbox
from opwright.storage import StrPath, home, write_atomically
from opwright.text import count, cut, digest, show

# the conditions that are digests, whose values would tell the user nothing
_DIGEST_CHANGED = {
    "engine": "Opwright's prompts, references or code have changed",
    "model_options": "the model options have changed",
}


async def evaluate(
    task_file: StrPath, settings: Settings, ids: Sequence[str], out: Path | None, resume: bool
) -> tuple[ResultsFile, Path]:
    """The results of the tasks that were asked for, and the file that has all of them."""
    notice = listener.get().notice
    known = read_tasks(task_file)
    tasks = pick(known, ids)
    conditions = conditions_of(settings, tasks)
    path = out or _default_path(Path(task_file), resume)
    require_distinct(replace(settings.setup, data=task_file), [path])
    done = _earlier(path, resume, conditions, known) if path.exists() else {}
    await require_sandbox()
    kept = sum(task.id in done for task in tasks)
    resumed = f" {count(kept, 'task')} of {len(tasks)} already had one." if kept else ""
    notice(f"Each task's result is saved in {path}.{resumed}")
    for number, task in enumerate(tasks, 1):
        if task.id in done:
            continue
        notice(f"\n[{number}/{len(tasks)}] {cut(task.id, 80)}")
        try:
            done[task.id] = result = await run_task(task, settings)
        except ModelError as error:
            if done:
                error.args = (f"{error}\nThe results so far are in {path}. Go on with --resume.",)
            raise
        in_order = [done[other.id] for other in known if other.id in done]
        saved = ResultsFile(conditions=conditions, results=in_order)
        write_atomically(path, saved.model_dump_json(indent=2) + "\n")
        notice(f"{result.outcome}: {result.hidden_right} of {result.hidden} right")
    return ResultsFile(conditions=conditions, results=[done[task.id] for task in tasks]), path


def _default_path(task_file: Path, resume: bool) -> Path:
    """A new file for each run, so that none is lost; to resume, this task file's latest."""
    folder = home() / "evaluations" / f"{task_file.stem[:60]}-{digest(task_file.resolve())[:8]}"
    if resume and (earlier := sorted(folder.glob("[0-9]*.json"))):
        return earlier[-1]
    return folder / f"{datetime.now(timezone.utc):%Y%m%d-%H%M%S-%f}.json"


def _earlier(
    path: Path, resume: bool, conditions: Conditions, tasks: list[Task]
) -> dict[str, TaskResult]:
    if not resume:
        raise InputError(f"{path} exists. Go on from it with --resume, or name another file.")
    saved, anew = read_results(path), "start anew, without --resume and in another file"
    changes = [
        _DIGEST_CHANGED.get(name, f"{name} was {show(before, 200)} and is now {show(now, 200)}")
        for (name, before), (_, now) in zip(saved.conditions, conditions, strict=True)
        if before != now
    ]
    if changes:
        raise InputError(f"Cannot resume {path}: {'; '.join(changes)}. Undo that, or {anew}.")
    digests = {task.id: task.digest for task in tasks}
    if foreign := [result.id for result in saved.results if result.id not in digests]:
        raise InputError(
            f"Cannot resume {path}: it has results of {show(foreign, 200)}, which the task file "
            f"lacks. Give the same task file, or {anew}."
        )
    if stale := [result.id for result in saved.results if result.digest != digests[result.id]]:
        listener.get().notice(f"These tasks have changed, and start anew: {show(stale)}")
    return {result.id: result for result in saved.results if result.id not in stale}
