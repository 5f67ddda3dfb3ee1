"""`opwright run`: a template on the stand-in host."""

import importlib
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from opwright.datagenflow.pack import activate_stand_in
from opwright.datagenflow.paths import own_seeds
from opwright.datagenflow.templates import Seed, Template
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.models.config import ModelConfig, describe_model
from opwright.models.usage import Usage
from opwright.state import Result, State, Step, Update
from opwright.workflows.drafts import keep_after, keep_draft
from opwright.workflows.steps import result_of, step_of, summary

_STAGES = {
    "OperatorMatcher": "match",
    "OperatorWriter": "write",
    "ServingInjector": "inject",
    "OperatorExecutor": "execute",
    "DebugRewriter": "rewrite",
    "OperatorReviewer": "review",
}


@contextmanager
def hosting(model: ModelConfig) -> Iterator[None]:
    """The stand-in host, with this model. A later pipeline in the process must not inherit it."""
    activate_stand_in()
    manager = importlib.import_module("app").llm_config_manager
    manager.default = model
    try:
        yield
    finally:
        manager.default = None


async def run_template(
    template: Template,
    seeds: list[Seed],
    model: ModelConfig,
    starting: Callable[[str], None],
    finished: Callable[[Step], None],
) -> AsyncIterator[Result]:
    """One result for each execution. Call it inside `hosting(model)`."""
    own_seeds.set(True)
    blocks = [block.model_dump() for block in template.blocks]
    pipeline = _pipeline(blocks)
    # the matcher calls no model, so it can find a bad seed before any is paid for
    if blocks[0]["type"] == "OperatorMatcher":
        for number, seed in enumerate(seeds, 1):
            await _execute(_pipeline(blocks[:1]), seed, f"Seed {number}: ")
    listener.get().notice(f"Your request and rows go to {describe_model(model.parameters())}.")
    steps: list[Step] = []

    async def watched(block: Any, context: Any) -> dict[str, Any]:
        stage, started = _STAGES[type(block).__name__], time.monotonic()
        starting(stage)
        try:
            output: dict[str, Any] = await block.execute(context)
        except OpwrightError as error:
            if steps:
                keep_after(error, _state(context.accumulated_state))
            raise
        said = summary(stage, Update(**output))
        steps.append(step_of(stage, said, started, Usage(**output["_usage"])))
        finished(steps[-1])
        return output

    pipeline.call = watched
    for seed in seeds:
        for _ in range(seed.repetitions):
            steps.clear()
            state = _state(await _execute(pipeline, seed))
            kept = keep_draft(state)
            yield result_of(state, steps).model_copy(update={"draft_path": kept and str(kept)})


def _state(fields: dict[str, Any]) -> State:
    names = (*Update.model_fields, "target", "output_path")
    return State.model_validate({name: fields[name] for name in names if fields.get(name)})


def _pipeline(blocks: list[dict[str, Any]]) -> Any:
    errors = importlib.import_module("lib.errors")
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
