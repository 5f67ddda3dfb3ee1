"""`load`: an operator in the caller's own process, with no sandbox."""

import asyncio
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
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
from opwright.operators.bases import Chain, Operator, Output, Row
from opwright.operators.branching import WiredStep, through_branches
from opwright.operators.contract import (
    BARE_METHOD,
    METHODS,
    ContractError,
    RejectRow,
    input_path,
    mapped,
)
from opwright.operators.inputs import InputWatch, Need, watched
from opwright.operators.loading import base_of, build
from opwright.operators.origin import ORIGIN, Origin
from opwright.operators.paths import through_path
from opwright.operators.side_tables import Lines, SideTables
from opwright.operators.table_files import Files
from opwright.pipelines.assembling import job_of
from opwright.pipelines.job import JobStep, SavedJob, is_job
from opwright.sandbox.side_tables import only_queries, side_tables
from opwright.serving import Serving
from opwright.storage import StrPath, is_file
from opwright.store.saved import SavedOperator, open_operator

_CALLS_AT_ONCE = 4
# the calls that have failed while an operator works on its present row
_failures: ContextVar[list[Exception] | None] = ContextVar("failures", default=None)

Method = Callable[[Operator, Any], Any]
Needs = Callable[[Operator], list[Need]]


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
    inputs, options = inputs_of(source), arguments | dict.fromkeys(paths)

    def needs(operator: Operator) -> list[Need]:
        # it may have been changed since the operator was built
        now = {"input_key": operator.input_key} if hasattr(operator, "input_key") else {}
        return inputs.needs(options | now)

    watches: dict[tuple[Need, ...], InputWatch] = {}
    for name in ["__call__", "transform"] if base == "StreamOperator" else ["__call__"]:
        on_rows = getattr(cls, name)
        on_rows = on_rows if allow_missing_fields else _checked(on_rows, needs, watches)
        setattr(cls, name, _on_any_rows(on_rows))
    if base != "StreamOperator":
        setattr(cls, BARE_METHOD, method)
        setattr(cls, METHODS[base], _on_any_row(method, base, needs))
    return operator


def _tables(source: str, arguments: dict[str, Any]) -> SideTables | None:
    """Any argument that is the path of a data file."""
    if not syntax.reads_tables(source):
        return None
    paths = {k: Path(v) for k, v in arguments.items() if isinstance(v, str | os.PathLike)}
    tables = side_tables(source, arguments, {k: path for k, path in paths.items() if is_file(path)})
    for notice in (notice for table in tables.values() for notice in table.notices):
        warnings.warn(notice, stacklevel=3)
    given: dict[str, Lines | Files] = {name: table.chunks for name, table in tables.items()}
    if only_queries(source):
        given |= {n: files for n, t in tables.items() if not t.count and (files := t.for_query())}
    return SideTables(given)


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


def _as_row(given: Any) -> Any:
    """Operators and paths know only dicts and lists, and other libraries have their own kinds."""
    if not hasattr(given, "keys"):
        return given
    if isinstance(given, dict) and not any(map(_is_foreign, given.values())):
        return given
    return {key: _as_plain(value) for key, value in given.items()}


def _is_foreign(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_foreign, value.values()))
    return isinstance(value, Mapping) or _is_array_of_objects(value)


def _is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and bool(getattr(value, "shape", ()))


def _is_array_of_objects(value: Any) -> bool:
    """As pandas and `datasets` give a list of messages."""
    return _is_array(value) and getattr(value.dtype, "kind", "") == "O"


def _as_plain(value: Any) -> Any:
    if _is_array_of_objects(value):
        return list(map(_as_plain, value))
    return _as_row(value) if isinstance(value, Mapping) else value


def _is_batch(given: Any, needs: Callable[[], list[Need]]) -> bool:
    """A streamed dataset's batch is a plain dict, known by suiting the operator only as columns."""
    if is_frame(given) or type(given).__name__ == "LazyBatch":
        return True
    if not isinstance(given, dict):
        return False
    sizes = {len(v) if isinstance(v, list) or _is_array(v) else 0 for v in given.values()}
    if len(sizes) != 1 or sizes == {0}:
        return False
    as_row, as_columns = InputWatch("", needs()), InputWatch("", needs())
    as_row.see(_as_row(given))
    for values in zip(*given.values(), strict=True) if as_row.unmet else ():
        as_columns.see(_as_row(dict(zip(given, values, strict=True))))
    return bool(as_columns.met - as_row.met)


def _on_any_row(method: Method, base: str, needs: Needs) -> Method:
    """For a call of the method itself, as `datasets` makes."""

    @wraps(method)
    def call(operator: Operator, given: Any) -> Any:
        if _is_batch(given, partial(needs, operator)):
            raise InputError(
                f"{type(operator).__name__}.{METHODS[base]} takes one row, and was given a batch. "
                "Leave out batched=True, or give the whole dataset to `opwright.apply`."
            )
        result = method(operator, row := _as_row(given))
        if base == "MapOperator" and row is not given and isinstance(given, MutableMapping):
            # a map may change its row, and deletes a field in no other way
            for deleted in given.keys() - row.keys():
                del given[deleted]
            given.update(row)
        return result

    return call


def _on_any_rows(method: Method) -> Method:
    def as_rows(rows: Iterable[Any]) -> Iterator[Row]:
        if is_frame(rows):
            raise InputError("An operator is called on dicts. Give a frame to `opwright.apply`.")
        yield from map(_as_row, rows)

    return wraps(method)(lambda operator, rows: method(operator, as_rows(rows)))


def _checked(method: Method, needs: Needs, watches: dict[tuple[Need, ...], InputWatch]) -> Method:
    """Calls share a watch, so once rows have had the field, later batches may lack it."""

    def refusal(problem: str) -> InputError:
        return InputError(
            f"{problem}\nIf that is as it should be, load it with allow_missing_fields=True."
        )

    def suitable(operator: Operator, rows: Iterable[Row]) -> Iterator[Row]:
        now = needs(operator)
        watch = watches.setdefault(tuple(now), InputWatch(type(operator).__name__, now))
        for row in watched(rows, watch, refusal):
            if watch.unmet:
                warnings.warn(f"{watch.problem()} (One row alone is not refused.)", stacklevel=1)
            yield row

    return wraps(method)(lambda operator, rows: method(operator, suitable(operator, rows)))
