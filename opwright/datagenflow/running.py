"""`opwright run`: a template on the stand-in host."""

import importlib
from collections.abc import Callable
from typing import Any

from opwright.authoring.events import Listener
from opwright.authoring.keeping import keep_after, keep_draft
from opwright.authoring.result import Result
from opwright.authoring.session import Session
from opwright.commands.setup import Setup
from opwright.datagenflow.adapter import watcher
from opwright.datagenflow.host_model import command
from opwright.datagenflow.pack import activate_stand_in
from opwright.datagenflow.paths import own_seeds
from opwright.datagenflow.record import read_record
from opwright.datagenflow.templates import Seed, Template
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.chat import EVERYTHING, NO_VALUES
from opwright.models.config import describe_model, resolve_model
from opwright.models.usage import Usage


async def run_template(
    template: Template,
    seeds: list[Seed],
    setup: Setup,
    progress: Listener,
    finished: Callable[[Result, str | None], None],
) -> None:
    """`finished` is given the result of each execution, and where its operator was saved."""
    model = resolve_model(setup.model, setup.api_base, setup.model_options)
    command.set(setup)
    activate_stand_in()
    importlib.import_module("lib.llm_config").chosen_model.set(model)
    own_seeds.set(True)
    blocks = [block.model_dump() for block in template.blocks]
    pipeline = _pipeline(blocks)
    # the matcher calls no model, so it can find a bad seed before any is paid for
    if blocks[0]["type"] == "OperatorMatcher":
        for number, seed in enumerate(seeds, 1):
            await _execute(_pipeline(blocks[:1]), seed, f"Seed {number}: ")
    wording = NO_VALUES if setup.is_private() else EVERYTHING
    listener.get().notice(wording.format(describe_model(model.parameters())))
    for seed in seeds:
        for _ in range(seed.repetitions):
            finished(*await _run_once(pipeline, seed, progress))


async def _run_once(pipeline: Any, seed: Seed, progress: Listener) -> tuple[Result, str | None]:
    # one for each block
    sessions: list[Session] = []

    def watch(session: Session) -> None:
        session.timeline.listeners.append(progress)
        sessions.append(session)

    watcher.set(watch)
    try:
        record = read_record(await _execute(pipeline, seed))
    except BaseException as error:
        if sessions:
            sessions[-1].settle(among_all=True)
            keep_after(error, sessions[-1])
        raise
    steps = [step for session in sessions for step in session.timeline.steps]
    result = Result(
        **record.model_dump(exclude={"saved_as", "write_state"}),
        steps=steps,
        usage=sum((step.usage for step in steps), Usage()),
        draft_path=None if record.success else keep_draft(sessions[-1]),
    )
    return result, record.saved_as


def _pipeline(blocks: list[dict[str, Any]]) -> Any:
    errors = importlib.import_module("lib.errors")
    if any(block["type"] in ("JobPlanner", "JobRunner") for block in blocks):
        raise InputError("At a terminal, use `opwright plan` and `opwright apply` for a job.")
    try:
        return importlib.import_module("lib.workflow").Pipeline("opwright run", blocks)
    except (errors.BlockNotFoundError, TypeError) as error:
        raise InputError(f"The template cannot be built: {error}.") from None


async def _execute(pipeline: Any, seed: Seed, prefix: str = "") -> dict[str, Any]:
    if not isinstance(seed.metadata.get("trace_id", ""), str):
        raise InputError(f"{prefix}trace_id must be text. Quote it, or leave it out.")
    try:
        final: dict[str, Any] = (await pipeline.execute(seed.metadata)).result
    except Exception as error:
        # the host wraps whatever a block raises, and the exit status depends on what that was
        if isinstance(cause := error.__cause__, OpwrightError):
            cause.args = (f"{prefix}{cause}",)
            raise cause from None
        raise
    return final
