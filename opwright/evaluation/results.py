"""What came of each task, the totals, and the file that keeps them."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from opwright.checking.judge import Verdict
from opwright.errors import InputError
from opwright.evaluation.answering import Standing
from opwright.evaluation.scoring import WrongCase
from opwright.evaluation.settings import Conditions
from opwright.models.usage import Usage
from opwright.storage import require_readable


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
    cost: float | None = None
    seconds: float
    error: str | None
    # an exception ended the workflow, and `error` says which
    aborted: bool
    warnings: list[str]
    operator_code: str
    # only with `--answers`
    with_answers: list[Standing] = []
    with_random_rows: list[Standing] = []

    @property
    def outcome(self) -> str:
        if self.solved:
            return "solved"
        if self.overclaimed:
            return "overclaimed"
        return "aborted" if self.aborted else "unsolved"


class ResultsFile(BaseModel):
    version: Literal[1] = 1
    conditions: Conditions
    results: list[TaskResult] = []


def totals_of(results: list[TaskResult]) -> dict[str, Any]:
    counted = ("solved", "overclaimed", "success", "first_try", "aborted")
    usage = sum((result.usage.costing(result.cost) for result in results), Usage())
    totals = {
        "tasks": len(results),
        **{name: sum(getattr(result, name) for result in results) for name in counted},
        "usage": usage.model_dump(),
        "cost": usage.cost,
        "seconds": round(sum(result.seconds for result in results), 3),
    }
    if any(result.with_answers for result in results):
        totals["with_answers"] = _summed([result.with_answers for result in results])
        totals["with_random_rows"] = _summed([result.with_random_rows for result in results])
    return totals


def _summed(tasks: list[list[Standing]]) -> list[dict[str, int]]:
    """A task that was aborted has no standings, and so counts in none."""
    counted = ("answered", "solved", "overclaimed")
    return [
        {"allowed": alike[0].allowed}
        | {name: sum(getattr(standing, name) for standing in alike) for name in counted}
        for alike in zip(*filter(None, tasks), strict=True)
    ]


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
