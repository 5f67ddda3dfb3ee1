"""The Python interface. Each function blocks, and has an async twin."""

import functools
import os
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from typing_extensions import Unpack

from opwright.authoring.result import Result
from opwright.authoring.steps.questions import QUESTIONS
from opwright.blocking import wait_for
from opwright.checking.kinds.diff import Diff
from opwright.checking.kinds.review import Review
from opwright.commands.setup import Setup
from opwright.commands.workflow_names import Workflow, choose_workflow
from opwright.data.readers import Data, GivenData, read_rows, with_reading
from opwright.errors import InputError
from opwright.models.settings import CallArguments
from opwright.operators.contract import Row
from opwright.pipelines import commands, planning, writing
from opwright.pipelines.tracing import Trace
from opwright.storage import StrPath
from opwright.workflows.hooks import BaseHook

P = ParamSpec("P")
T = TypeVar("T")
_READING = ("encoding", "delimiter", "sheet", "all_rows", "types", "backslashes")


class Shared(CallArguments, total=False):
    """The keyword arguments that all of these functions take."""

    encoding: str | None
    delimiter: str | None
    sheet: str | None
    all_rows: bool
    types: dict[str, str | type] | None
    backslashes: bool
    options: dict[str, Any] | None
    files: dict[str, StrPath] | None
    model: str | None
    api_base: str | None
    model_options: dict[str, Any] | None
    timeout: float | None
    memory: str | int | None
    log: StrPath | None


async def awrite(
    target: str,
    data: GivenData | None = None,
    *,
    examples: Data | None = None,
    expect: Data | None = None,
    ordered: bool = False,
    out: StrPath | None = None,
    job: StrPath | None = None,
    after: str | None = None,
    category: str = "Default",
    language: str = "en",
    need_debug: bool = True,
    max_debug_rounds: int = 3,
    cache: bool = True,
    save: bool | str = False,
    embedding_model: str | None = None,
    workflow: Workflow = "auto",
    candidates: int | None = None,
    editor_model: str | None = None,
    max_reviews: int | None = None,
    hooks: Sequence[BaseHook] = (),
    report: StrPath | None = None,
    **shared: Unpack[Shared],
) -> Result:
    """Have a model write an operator for `target`, and repair it until it passes on `data`.

    `expect` is the result wanted of all the data. With `job`, it becomes a step of that job.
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
    setup = replace(_setup(data, examples, **shared), hooks=hooks, report=report)
    chosen = choose_workflow(
        workflow, candidates=candidates, editor_model=editor_model, max_reviews=max_reviews
    )
    return await writing.write(
        request,
        setup,
        chosen,
        writing.Where(expect, ordered, job, after),
        cache=cache,
        keep_failed=False,
        save=save,
        embedding_model=embedding_model,
    )


async def acheck(
    operator: StrPath,
    data: GivenData | None = None,
    *,
    examples: Data | None = None,
    expect: Data | None = None,
    ordered: bool = False,
    strict: bool = False,
    hooks: Sequence[BaseHook] = (),
    report: StrPath | None = None,
    **shared: Unpack[Shared],
) -> Result:
    """Run a job, an operator file or a library operator in the sandbox and give its verdict.

    With `strict`, it is no success while the data has a kind of row that no example speaks for.
    """
    setup = replace(_setup(data, examples, **shared), hooks=hooks, report=report)
    return await commands.check(operator, setup, strict, expect, ordered)


async def areview(
    operator: StrPath,
    data: GivenData | None = None,
    *,
    examples: Data | None = None,
    questions: int = QUESTIONS,
    step: str | None = None,
    **shared: Unpack[Shared],
) -> Review:
    """Group the rows into kinds, and list one of each kind that no example speaks for.

    It changes nothing. A question with the right `output` is an example, which `fix` takes.
    """
    return await commands.review(operator, _setup(data, examples, **shared), questions, step)


async def adiff(old: StrPath, new: StrPath, data: GivenData, **shared: Unpack[Shared]) -> Diff:
    """Count the rows on which two operators or jobs differ, and show one of each kind."""
    return await commands.compare(old, new, _setup(data, None, **shared))


async def afix(
    operator: StrPath,
    data: GivenData | None = None,
    *,
    examples: Data | None = None,
    set_aside: Iterable[Row] = (),
    feedback: str = "",
    step: str | None = None,
    expect: Data | None = None,
    ordered: bool = False,
    out: StrPath | None = None,
    max_debug_rounds: int = 3,
    **shared: Unpack[Shared],
) -> Result:
    """Repair a saved operator, which is replaced only by one that passes.

    It is to get through `data`, meet `examples` beside its own, set aside rows like those in
    `set_aside`, and make the change that `feedback` describes.
    """
    setup, rows = _setup(data, examples, **shared), [row for _, row in read_rows(set_aside)]
    wishes = commands.Fix(feedback, out, max_debug_rounds, step, expect, ordered, rows)
    return (await commands.fix(operator, setup, wishes)).result


async def aplan(
    target: str,
    data: GivenData,
    *,
    out: StrPath,
    examples: Data | None = None,
    expect: Data | None = None,
    ordered: bool = False,
    language: str = "en",
    max_debug_rounds: int = 3,
    **shared: Unpack[Shared],
) -> Result:
    """Have a model turn `target` into a job, saved as `out`, with its steps in a folder beside it.

    `files` are its side tables. `examples` and `expect` are about the whole job.
    """
    wishes = planning.Wishes(target, Path(out), expect, ordered, language, max_debug_rounds)
    return await planning.plan(wishes, _setup(data, examples, **shared))


async def atrace(
    job: StrPath,
    data: GivenData | None = None,
    *,
    line: int | None = None,
    where: Mapping[str, Any] | None = None,
    max_calls: int = commands.TRACE_CALLS,
    **shared: Unpack[Shared],
) -> Trace:
    """Follow the row on one line of the data, or the first with some values, through a job."""
    if (line is None) == (not where):
        raise InputError("Say which row to follow, with either line or where.")
    row = dict(where or {}) if line is None else line
    return await commands.trace(job, _setup(data, None, **shared), row, max_calls)


def _setup(data: GivenData | None, examples: Data | None, **shared: Unpack[Shared]) -> Setup:
    if unknown := sorted(shared.keys() - Shared.__annotations__.keys()):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
    given: dict[str, Any] = {name: value for name, value in shared.items() if value is not None}
    reading = {name: given.pop(name) for name in _READING if name in given}
    return Setup(with_reading(data, **reading), examples, **given)


def _blocking(twin: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @functools.wraps(twin)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return wait_for(twin(*args, **kwargs))

    call.__name__ = call.__qualname__ = twin.__name__.removeprefix("a")
    return call


write = _blocking(awrite)
check = _blocking(acheck)
review = _blocking(areview)
diff = _blocking(adiff)
fix = _blocking(afix)
plan = _blocking(aplan)
trace = _blocking(atrace)
