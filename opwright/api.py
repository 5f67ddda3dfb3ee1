"""The Python interface. Each function blocks, and has an async twin."""

import functools
import os
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, ParamSpec, TypeVar

from opwright.authoring.result import Result
from opwright.blocking import wait_for
from opwright.commands import check as checking
from opwright.commands import write as writing
from opwright.commands.setup import Setup
from opwright.commands.workflow_names import Workflow, choose_workflow
from opwright.data.readers import Data, GivenData, with_reading
from opwright.storage import StrPath
from opwright.workflows.hooks import BaseHook

P = ParamSpec("P")
T = TypeVar("T")


async def awrite(
    target: str,
    data: GivenData | None = None,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    all_rows: bool = False,
    examples: Data | None = None,
    out: StrPath | None = None,
    category: str = "Default",
    language: str = "en",
    need_debug: bool = True,
    max_debug_rounds: int = 3,
    cache: bool = True,
    options: dict[str, Any] | None = None,
    files: dict[str, StrPath] | None = None,
    model: str | None = None,
    api_base: str | None = None,
    model_options: dict[str, Any] | None = None,
    timeout: float | None = None,
    memory: str | int | None = None,
    log: StrPath | None = None,
    save: bool | str = False,
    embedding_model: str | None = None,
    workflow: Workflow = "auto",
    candidates: int | None = None,
    editor_model: str | None = None,
    max_reviews: int | None = None,
    hooks: Sequence[BaseHook] = (),
    report: StrPath | None = None,
) -> Result:
    """Have a model write an operator for `target`, and repair it until it passes on `data`.

    `save` adds one that passes to your library: True, or the name to give it.
    `workflow` is a name, or a BaseWorkflow of your own.
    An operator that fails is a result, not an exception. Raises InputError for what cannot be
    used, and ModelError when the model is unreachable or refuses.
    """
    request = {
        "target": target,
        "category": category,
        "language": language,
        "need_debug": need_debug,
        "max_debug_rounds": max_debug_rounds,
        "output_path": out and os.fspath(out),
    }
    bound = with_reading(data, encoding, delimiter, sheet, all_rows)
    setup = Setup(
        bound, examples, options or {}, files or {}, model, api_base, model_options or {},
        timeout, memory, log, hooks, report,
    )  # fmt: skip
    chosen = choose_workflow(
        workflow, candidates=candidates, editor_model=editor_model, max_reviews=max_reviews
    )
    return await writing.write(
        request,
        setup,
        chosen,
        cache=cache,
        keep_failed=False,
        save=save,
        embedding_model=embedding_model,
    )


async def acheck(
    operator: StrPath,
    data: GivenData | None = None,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    all_rows: bool = False,
    examples: Data | None = None,
    options: dict[str, Any] | None = None,
    files: dict[str, StrPath] | None = None,
    model: str | None = None,
    api_base: str | None = None,
    model_options: dict[str, Any] | None = None,
    timeout: float | None = None,
    memory: str | int | None = None,
    log: StrPath | None = None,
    hooks: Sequence[BaseHook] = (),
    report: StrPath | None = None,
) -> Result:
    """Run an operator file, or a library operator, in the sandbox and give its verdict."""
    bound = with_reading(data, encoding, delimiter, sheet, all_rows)
    setup = Setup(
        bound, examples, options or {}, files or {}, model, api_base, model_options or {},
        timeout, memory, log, hooks, report,
    )  # fmt: skip
    return await checking.check(operator, setup)


def _blocking(twin: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @functools.wraps(twin)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return wait_for(twin(*args, **kwargs))

    call.__name__ = call.__qualname__ = twin.__name__.removeprefix("a")
    return call


write = _blocking(awrite)
check = _blocking(acheck)
