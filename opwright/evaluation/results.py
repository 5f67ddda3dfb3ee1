"""What came of each task, the totals, and the file that keeps them."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from opwright.checking.judge import Verdict
from opwright.errors import InputError
from opwright.evaluation.scoring import WrongCase
from opwright.evaluation.settings import Conditions
from opwright.models.usage import Usage
from opwright.storage import require_readable, write_atomically


class TaskResult(BaseModel):
    id: str
    # of the task's content, so that a resumed run can tell that it has changed
    digest: str
    solved: bool
    overclaimed: bool
    success: bool
    first_try: bool
    verdict: Verdict
    hidden: int
    hidden_right: int
    first_wrong: WrongCase | None
    debug_rounds: int
    usage: Usage
    seconds: float
    error: str | None
    # an exception ended the workflow, and `error` says which
    aborted: bool
    warnings: list[str]
    operator_code: str


class Totals(BaseModel):
    tasks: int
    solved: int
    overclaimed: int
    success: int
    first_try: int
    aborted: int
    usage: Usage
    seconds: float


class ResultsFile(BaseModel):
    version: Literal[1] = 1
    conditions: Conditions
    results: list[TaskResult] = []


def total(results: list[TaskResult]) -> Totals:
    return Totals(
        tasks=len(results),
        solved=sum(result.solved for result in results),
        overclaimed=sum(result.overclaimed for result in results),
        success=sum(result.success for result in results),
        first_try=sum(result.first_try for result in results),
        aborted=sum(result.aborted for result in results),
        usage=sum((result.usage for result in results), Usage()),
        seconds=round(sum(result.seconds for result in results), 3),
    )


def save_results(path: Path, saved: ResultsFile) -> None:
    write_atomically(path, saved.model_dump_json(indent=2) + "\n")


def read_results(path: Path) -> ResultsFile:
    version: Any = None
    try:
        fields = json.loads(require_readable(path, "the results").read_bytes())
        version = fields.get("version") if isinstance(fields, dict) else None
        return ResultsFile.model_validate(fields)
    except (ValueError, RecursionError):
        if isinstance(version, int) and version > 1:
            raise InputError(f"{path} is from a later Opwright. Upgrade to read it.") from None
        raise InputError(f"{path} holds no results of `opwright eval`. Name another.") from None
