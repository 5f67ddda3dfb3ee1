"""The model of a front end that has its own, in place of that of the flags and the environment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from opwright.authoring.session import Session
from opwright.models.chat import Chat
from opwright.models.config import ModelConfig
from opwright.runner.job import Job


@dataclass(frozen=True)
class ChosenModel:
    # a new one for each session, which counts its own tokens
    chat: Callable[[], Chat]
    # for a step's own calls. It is not asked for unless a step makes some
    config: Callable[[], ModelConfig]


_chosen: ContextVar[ChosenModel | None] = ContextVar("chosen", default=None)


@contextmanager
def using_model(model: ChosenModel) -> Iterator[None]:
    token = _chosen.set(model)
    try:
        yield
    finally:
        _chosen.reset(token)


def with_chosen_chat(session: Session) -> Session:
    if model := _chosen.get():
        session.context = replace(session.context, chat=model.chat())
    return session


def with_chosen_model(job: Job) -> Job:
    if job.uses_model() and (config := chosen_config()):
        job.chosen_model = config
    return job


def chosen_config() -> ModelConfig | None:
    model = _chosen.get()
    return model.config() if model else None
