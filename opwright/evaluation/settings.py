"""How the tasks are to be run, and the record of it that a resumed run must equal."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from opwright.authoring.session import Session
from opwright.authoring.steps.questions import MAX_QUESTIONS
from opwright.code import syntax
from opwright.commands.setup import Setup, new_session
from opwright.commands.workflow_names import choose_workflow
from opwright.errors import InputError
from opwright.evaluation.tasks import Task
from opwright.models.config import describe_model, resolve_model
from opwright.models.embedding import resolve_embedding_model
from opwright.target import MAX_TARGET_CHARACTERS
from opwright.text import digest, show
from opwright.workflows.graph import BaseWorkflow

_PACKAGE = Path(__file__).parents[1]
_OFF_THE_PATH = {"cli", "datagenflow", "export", "runner"}


@dataclass(frozen=True)
class Settings:
    workflow: str = "auto"
    # for the workflow's config, like candidates; None leaves the default
    config: dict[str, Any] = field(default_factory=dict)
    need_debug: bool = True
    max_debug_rounds: int | None = None
    # the model, the limits and the log; each task brings its own rows and examples
    setup: Setup = field(default_factory=Setup)
    embedding_model: str | None = None
    # how many questions a played user answers
    answers: int = 0

    @property
    def is_oracle(self) -> bool:
        return self.workflow == "oracle"

    def workflow_for(self, task: Task) -> BaseWorkflow:
        if self.workflow == "interactive":
            raise InputError(
                "The interactive workflow would measure the person at the terminal. "
                "Evaluate another, like auto."
            )
        if self.is_oracle and not task.solution:
            raise InputError(
                f'{task.place}: {show(task.id, 80)} has no "solution", which oracle needs. '
                "Add one, or pick other tasks with --task."
            )
        solution = task.solution if self.is_oracle else None
        return choose_workflow(self.workflow, **self.config, solution=solution)

    def session_for(self, task: Task) -> Session:
        return new_session(
            replace(self.setup, data=task.samples or None),
            may_download=not self.is_oracle,
            target=task.target[:MAX_TARGET_CHARACTERS],
            examples=task.examples,
            need_debug=self.need_debug,
            max_debug_rounds=self.max_debug_rounds,
        )


class Conditions(BaseModel):
    """All but the task that can change a result. It holds no key."""

    workflow: str
    config: dict[str, Any]
    max_debug_rounds: int
    model: str | None
    # a digest, since an option can hold a secret
    model_options: str | None
    embedding_model: str | None
    timeout: float
    memory_bytes: int
    max_calls: int
    # a digest of Opwright's own prompts, references and code
    engine: str
    answers: int = 0
    private: bool = False
    row_model: str | None = None


def conditions_of(settings: Settings, tasks: list[Task]) -> Conditions:
    """Refuses settings that cannot be used on these tasks."""
    if not 0 <= settings.answers <= MAX_QUESTIONS:
        raise InputError(f"--answers is {settings.answers}. Give a number up to {MAX_QUESTIONS}.")
    workflow, *_ = [settings.workflow_for(task) for task in tasks]
    request, setup = settings.session_for(tasks[0]).request, settings.setup
    limits = request.limits
    model = embedding = None
    row_model = setup.model_for_rows(setup.model, setup.api_base)
    if not settings.is_oracle or any(syntax.calls_model(task.solution) for task in tasks):
        model = resolve_model(setup.model, setup.api_base, setup.model_options)
    if not settings.is_oracle:
        embedding = resolve_embedding_model(settings.embedding_model, setup.model, setup.api_base)
    return Conditions(
        workflow=settings.workflow,
        config=workflow.config.model_dump(mode="json", exclude={"solution"}),
        max_debug_rounds=request.max_debug_rounds if request.need_debug else 0,
        model=describe_model(model.parameters()) if model else None,
        model_options=digest(sorted(model.options.items())) if model and model.options else None,
        embedding_model=describe_model(embedding.parameters()) if embedding else None,
        timeout=limits.timeout,
        memory_bytes=limits.memory_bytes,
        max_calls=limits.max_calls,
        engine=engine_digest(),
        answers=settings.answers,
        private=setup.is_private(),
        row_model=describe_model(row_model.parameters()) if row_model else None,
    )


@cache
def engine_digest(package: Path = _PACKAGE) -> str:
    """Code builds the prompts and judges the drafts, so the templates alone would not do."""
    files = [
        (path.as_posix(), hashlib.sha256((package / path).read_bytes()).hexdigest())
        for path in sorted(file.relative_to(package) for file in package.rglob("[!.]*"))
        if path.suffix in (".py", ".j2", ".jsonl", ".yaml") and path.parts[0] not in _OFF_THE_PATH
    ]
    return digest(files)
