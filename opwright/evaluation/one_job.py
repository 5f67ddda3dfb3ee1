"""One whole job: it is planned from the request and the tables, and its result is compared."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from opwright.authoring.result import Result
from opwright.checking.comparison import Comparison
from opwright.checking.expected import open_expected
from opwright.commands.setup import Setup
from opwright.errors import InputError, UnusableReplyError
from opwright.evaluation.results import TaskResult
from opwright.evaluation.settings import Settings
from opwright.evaluation.tasks import JobFiles, Task
from opwright.models.activity import Exchange, listener, listening
from opwright.models.usage import Usage
from opwright.pipelines.inspection import inspecting
from opwright.pipelines.job import SavedJob
from opwright.pipelines.job_file import read_job
from opwright.pipelines.planning import Wishes, plan
from opwright.pipelines.wanted import Wanted
from opwright.store.catalog import without_own_library
from opwright.text import cut


async def run_job_task(task: Task, files: JobFiles, settings: Settings) -> TaskResult:
    if settings.workflow != "auto" or settings.answers:
        raise InputError(f"{task.place} is a whole job, so leave out --workflow and --answers.")
    expected = open_expected(files.expect, files.ordered)
    setup = replace(settings.setup, data=files.data, files={**files.files})
    rounds = 3 if settings.max_debug_rounds is None else settings.max_debug_rounds
    outer, usages, started = listener.get(), list[Usage](), time.monotonic()

    def count(exchange: Exchange) -> None:
        usages.append(exchange.usage)
        outer.exchange(exchange)

    with tempfile.TemporaryDirectory(prefix="opwright-") as folder, without_own_library():
        wishes = Wishes(task.target, Path(folder, "job.yaml"))
        wishes = replace(wishes, max_debug_rounds=rounds if settings.need_debug else 0)
        aborted, found, code = False, None, ""
        try:
            with listening(replace(outer, exchange=count)):
                result = await plan(wishes, setup)
        except UnusableReplyError as error:
            aborted, result = True, Result(error=cut(str(error), 1000))
        seconds = round(time.monotonic() - started, 3)
        if wishes.out.exists():
            job = read_job(wishes.out)
            found, code = await _compared(job, setup, Wanted(expected=expected)), _listing(job)
    solved = bool(found and found.is_met)
    return TaskResult(
        id=task.id,
        digest=task.digest,
        solved=solved,
        overclaimed=result.success and not solved,
        success=result.success,
        first_try=result.success and not result.debug_rounds,
        verdict=result.verdict,
        hidden=found.expected_rows if found else sum(1 for _ in expected.records()),
        hidden_right=found.matching if found else 0,
        first_wrong=None,
        debug_rounds=result.debug_rounds,
        usage=sum(usages, Usage()),
        seconds=seconds,
        error=expected.for_a_person(found) if found and not solved else result.error,
        aborted=aborted,
        warnings=result.warnings,
        operator_code=code,
    )


async def _compared(job: SavedJob, setup: Setup, wanted: Wanted) -> Comparison | None:
    if job.outputs:
        return None
    with inspecting(job, setup) as inspection:
        return (await inspection.standing(job, wanted)).comparison


def _listing(job: SavedJob) -> str:
    assert job.path
    written = (f"# {s.name}\n{s.saved.source}" for s in job.steps if not s.is_library)
    return "\n".join([job.path.read_text(encoding="utf-8"), *written])
