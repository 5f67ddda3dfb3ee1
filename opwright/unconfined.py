"""`load`: an operator in the caller's own process, with no sandbox."""

import asyncio
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import replace
from functools import partial, reduce, wraps
from pathlib import Path
from types import MethodType
from typing import Any

from opwright.blocking import wait_for
from opwright.code import syntax
from opwright.code.arguments import argument_names
from opwright.code.inputs import inputs_of
from opwright.data.frames import is_frame
from opwright.data.readers import Data, read_rows
from opwright.errors import InputError, ModelError, UnusableReplyError
from opwright.models.chat import configured_chat
from opwright.models.settings import CallSettings
from opwright.operators.bases import Chain, Operator, Output, Row, StreamOperator
from opwright.operators.branching import WiredStep, through_branches
from opwright.operators.contract import METHODS, ContractError, RejectRow, input_path, mapped
from opwright.operators.inputs import InputWatch, Need, watched
from opwright.operators.loading import base_of, build
from opwright.operators.origin import ORIGIN, Origin
from opwright.operators.paths import through_path
from opwright.operators.side_tables import SideTables
from opwright.pipelines.assembling import job_of
from opwright.pipelines.job import JobStep, SavedJob, is_job
from opwright.sandbox.side_tables import side_tables
from opwright.serving import Serving
from opwright.storage import StrPath, is_file
from opwright.store.saved import SavedOperator, open_operator

_CALLS_AT_ONCE = 4
# the calls that have failed while an operator works on its present row
_failures: ContextVar[list[Exception] | None] = ContextVar("failures", default=None)

Method = Callable[[Operator, Any], Any]


class ModelServing(Serving):
    """Serves a loaded operator from a model, chosen as for `write`."""

    def __init__(
        self,
        model: str | None = None,
        api_base: str | None = None,
        model_options: dict[str, Any] | None = None,
        private: bool = False,
    ) -> None:
        calls = CallSettings(private=private)
        self._chat = configured_chat(model, api_base, model_options, True, calls)
        self._settings = model, api_base, model_options, private

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelServing, self._settings

    def ask(self, prompts: list[str], system_prompt: str) -> list[str]:
        async def ask_all() -> list[str]:
            answers: list[str] = []
            for start in range(0, len(prompts), _CALLS_AT_ONCE):
                batch = prompts[start : start + _CALLS_AT_ONCE]
                answers += await asyncio.gather(
                    *(self._chat.answer(p, system_prompt) for p in batch)
                )
            return answers

        try:
            return wait_for(ask_all())
        except ModelError as error:
            failure = RejectRow(str(error)) if isinstance(error, UnusableReplyError) else error
            if (failures := _failures.get()) is not None:
                failures.append(failure)
            raise failure from None


def load(
    name_or_file: str | os.PathLike[str], *, allow_missing_fields: bool = False, **options: Any
) -> Operator:
    """Build an operator file, a library operator or a job. It runs unconfined, with your rights.

    `options` go to its constructor. `llm_serving` defaults to the configured model.
    """
    serving = options.pop("llm_serving", None)
    if not is_job(name_or_file):
        saved = open_operator(name_or_file)
        return _loaded(saved, name_or_file, options, serving, allow_missing_fields)
    job = job_of(name_or_file, options, {})
    loaded = LoadedJob(job, serving, allow_missing_fields)
    return reduce(Chain, map(loaded.built, job.steps)) if job.is_chain else loaded


class NamedOutputs(Output):
    """What a job that has named outputs gives."""

    def __init__(self, outputs: dict[str, list[Row]], rejects: list[Row]) -> None:
        super().__init__(iter(()), rejects)
        self.outputs = outputs

    def __next__(self) -> Row:
        names = ", ".join(self.outputs)
        raise InputError(f"The job has named outputs ({names}). Take each from .outputs[NAME].")


class LoadedJob(Operator):
    """One that branches. Each call builds its steps, since their side tables come of its rows."""

    def __init__(self, job: SavedJob, serving: Serving | None, allow_missing_fields: bool) -> None:
        self._job, self._serving, self._allow_missing_fields = job, serving, allow_missing_fields
        self.uses_llm = any(step.uses_model for step in job.steps)

    def built(self, step: JobStep) -> Operator:
        is_private = self._job.with_privacy(CallSettings()).private
        saved, own = replace(step.saved, stored={"private": is_private}), step.options | step.files
        return _loaded(saved, step.use, own, self._serving, self._allow_missing_fields)

    def __call__(self, rows: Iterable[Row]) -> Output:
        job, rejects = self._job, list[Row]()

        def run(step: JobStep, given: Iterable[Row], tables: dict[str, Path]) -> Iterator[Row]:
            output = self.built(replace(step, files=step.files | tables))(given)
            yield from output
            rejects.extend(output.rejects)

        steps = []
        for step in job.steps:
            source = job.input_of(step)
            reads = source if isinstance(source, str) else partial(_plain_rows, source)
            steps.append(WiredStep(step.name, reads, step.tables, partial(run, step)))
        wanted = {*job.outputs.values()} or {job.steps[-1].name}
        made = through_branches(steps, _plain_rows(rows), wanted)
        if not job.outputs:
            return Output((row for _, row in made), rejects)
        pairs = list(made)
        outputs = {name: [r for s, r in pairs if s == step] for name, step in job.outputs.items()}
        return NamedOutputs(outputs, rejects)


def _plain_rows(data: Data) -> Iterator[Row]:
    return (record.row for record in read_rows(data))


def _loaded(
    saved: SavedOperator,
    name: StrPath,
    options: dict[str, Any],
    serving: Serving | None,
    allow_missing_fields: bool,
) -> Operator:
    given = saved.options | saved.files(options) | options
    filename = str(saved.path or f"<{name}>")
    origin = Origin(
        os.fspath(name), saved.source, filename, given, {}, serving is not None, saved.is_private
    )
    return _built(origin, serving, allow_missing_fields)


def _built(origin: Origin, serving: Serving | None, allow_missing_fields: bool) -> Operator:
    source, paths = (
        origin.source,
        {k: v for k, v in origin.arguments.items() if isinstance(v, Path)},
    )
    arguments = origin.arguments | {name: str(path) for name, path in paths.items()}
    tables = _tables(source, arguments)
    configured = serving or ModelServing(private=origin.is_private)
    try:
        operator = build(source, origin.filename, arguments, configured, tables)
    except ContractError as error:
        raise InputError(f"{origin.name}: {error}") from None
    names = argument_names(source) or arguments
    attributes = {name: getattr(operator, name) for name in names if hasattr(operator, name)}
    origin = replace(origin, attributes=attributes)

    def pickled(operator: Operator) -> tuple[Any, ...]:
        """Its class is in no module that another process could import, so it is built there."""
        again = replace(origin, arguments=origin.arguments_of(operator), attributes={})
        return _built, (again, serving, allow_missing_fields)

    # the class was made for this one operator, so it can be changed
    cls, base = type(operator), base_of(operator)
    method = _with_paths(_without_swallowed_failures(getattr(cls, METHODS[base])), base)
    for name, value in {METHODS[base]: method, "__reduce__": pickled, ORIGIN: origin}.items():
        setattr(cls, name, value)
    if not allow_missing_fields:
        _check_inputs(operator, source, arguments | dict.fromkeys(paths))
    return operator


def _tables(source: str, arguments: dict[str, Any]) -> SideTables | None:
    """Any argument that is the path of a data file."""
    if not syntax.reads_tables(source):
        return None
    paths = {k: Path(v) for k, v in arguments.items() if isinstance(v, str | os.PathLike)}
    tables = side_tables(source, arguments, {k: path for k, path in paths.items() if is_file(path)})
    for notice in (notice for table in tables.values() for notice in table.notices):
        warnings.warn(notice, stacklevel=3)
    return SideTables({name: table.chunks for name, table in tables.items()})


def _with_paths(method: Method, base: str) -> Method:
    """So that calling the method itself follows a path in `input_key`, as calling on rows does."""

    @wraps(method)
    def follow(operator: Operator, given: Any) -> Any:
        path = input_path(operator)
        if not path or (base != "StreamOperator" and path in given):
            return method(operator, given)
        through = through_path(MethodType(method, operator), base, path)
        if base == "StreamOperator":
            return through(map(deepcopy, given))
        if base != "MapOperator":
            return through(deepcopy(given))
        # the edit is deep inside the row, so the fields to replace are the whole row's
        copy = deepcopy(given)
        result = mapped(copy, through(copy))
        for deleted in given.keys() - result.keys():
            del given[deleted]
        return result

    return follow


def _without_swallowed_failures(method: Method) -> Method:
    """A failed call never becomes a value, whatever the operator catches."""

    def attempt(work: Callable[[], Any]) -> Any:
        failures: list[Exception] = []
        token = _failures.set(failures)
        try:
            result = work()
        finally:
            _failures.reset(token)
        if failures:
            raise failures[0]
        return result

    def one_by_one(rows: Iterator[Row]) -> Iterator[Row]:
        end = object()
        while (row := attempt(partial(next, rows, end))) is not end:
            yield row

    @wraps(method)
    def guarded(operator: Operator, given: Any) -> Any:
        result = attempt(partial(method, operator, given))
        return one_by_one(result) if isinstance(result, Iterator) else result

    return guarded


def _check_inputs(operator: Operator, source: str, options: dict[str, Any]) -> None:
    """Calls share a watch, so once rows have had the field, later batches may lack it."""
    cls, inputs = type(operator), inputs_of(source)
    watches: dict[tuple[Need, ...], InputWatch] = {}

    def refusal(problem: str) -> InputError:
        return InputError(
            f"{problem}\nIf that is as it should be, load it with allow_missing_fields=True."
        )

    def suitable(operator: Operator, rows: Iterable[Row]) -> Iterator[Row]:
        if is_frame(rows):
            raise InputError("An operator is called on dicts. Give a frame to `opwright.apply`.")
        # it may have been changed since the operator was built
        now = {"input_key": operator.input_key} if hasattr(operator, "input_key") else {}
        needs = inputs.needs(options | now)
        watch = watches.setdefault(tuple(needs), InputWatch(cls.__name__, needs))
        for row in watched(rows, watch, refusal):
            if watch.unmet:
                warnings.warn(f"{watch.problem()} (One row alone is not refused.)", stacklevel=1)
            yield row

    def checked(method: Method) -> Method:
        return wraps(method)(lambda operator, rows: method(operator, suitable(operator, rows)))

    for name in ("__call__", "transform") if isinstance(operator, StreamOperator) else ["__call__"]:
        setattr(cls, name, checked(getattr(cls, name)))
