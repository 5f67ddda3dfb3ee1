"""Finds the answers that a step has paid for, whatever it was called and wherever it stood.

Each name has a journal. Empty files beside it mark the code and the rows that it has served, and a
step first takes over the answers of the other journals that bear one of its marks.
"""

from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from opwright.models.config import ModelConfig
from opwright.pipelines.job import JobStep
from opwright.pipelines.kept import Kept, kept_folder
from opwright.pipelines.results import StepInput, StepResult
from opwright.runner.journal import Journal
from opwright.text import digest

JOURNAL = "answers.sqlite"
# a run that asks anew has a journal of its own, which then goes into the other
FRESH_JOURNAL = "fresh.sqlite"


class StepAnswers:
    """A step's journal, for a session that checks, reviews or repairs the step.

    It is open only for a moment, since the step is also run meanwhile.
    """

    def __init__(self, folder: Callable[[], Path]) -> None:
        self._folder = cache(folder)

    def get(self, key: str) -> str | None:
        with suppress(OSError), closing(Journal(self._folder() / JOURNAL)) as journal:
            return journal.get(key)
        return None

    def put(self, key: str, answer: str) -> None:
        with suppress(OSError), closing(Journal(self._folder() / JOURNAL)) as journal:
            journal.put(key, answer)


def answers_key(model: ModelConfig, step: JobStep) -> str:
    return "answers-" + digest(model.digest(), step.name)


def marks_of(
    model: ModelConfig, step: JobStep, rows: StepInput | None, earlier: Iterable[StepResult]
) -> list[str]:
    marked: list[object] = []
    turn = 0
    if step.operator:
        source = step.operator.source
        # an operator that is used twice with a temperature is meant to get two answers
        twins = [r for r in earlier if r.program.source == source and r.step.name != step.name]
        turn = len(twins) if model.parameters().get("temperature") else 0
        marked.append([source, step.operator.options | step.options])
    if rows:
        marked.append(rows.key)
    return ["mark-" + digest(model.digest(), turn, each) for each in marked]


def take_over_answers(folder: Path, mark: str, kept: Kept) -> bool:
    """From those marked since this one was, the latest first. False if one of them is in use."""
    since, has_all = _marked_at(folder / mark), True
    others = [file for file in kept_folder().glob(f"answers-*/{mark}") if _marked_at(file) > since]
    for other in sorted(others, key=_marked_at, reverse=True):
        with kept.borrowing(other.parent) as is_free:
            has_all &= is_free
            if is_free:
                take_in_fresh_answers(other.parent)
                # a damaged journal only costs its answers
                with suppress(OSError), closing(Journal(folder / JOURNAL)) as journal:
                    journal.take_from(other.with_name(JOURNAL))
    return has_all


def take_in_fresh_answers(folder: Path) -> None:
    """Each replaces the earlier answer to its prompt, and all others stay."""
    if (folder / FRESH_JOURNAL).exists():
        with suppress(OSError), closing(Journal(folder / JOURNAL)) as journal:
            journal.take_from(folder / FRESH_JOURNAL, replacing=True)
        for file in folder.glob(f"{FRESH_JOURNAL}*"):
            file.unlink()


def _marked_at(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return 0
