"""Steps that are Python objects: a result, a loaded operator, or `a >> b`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opwright.authoring.result import Result
from opwright.code import syntax
from opwright.data.readers import read_rows
from opwright.errors import InputError
from opwright.operators.bases import Chain
from opwright.operators.origin import ORIGIN, Origin
from opwright.pipelines.job import JobStep, default_name
from opwright.storage import StrPath, is_file
from opwright.store.saved import SavedOperator


def steps_in(given: Any) -> Iterator[StrPath | JobStep]:
    """They run in the sandbox from their source, like any other."""
    if isinstance(given, str | os.PathLike):
        yield given
    elif isinstance(given, list | tuple):
        yield from (step for item in given for step in steps_in(item))
    elif isinstance(given, Chain):
        yield from steps_in([given.first, given.second])
    elif isinstance(given, Result):
        yield _of_result(given)
    elif origin := getattr(given, ORIGIN, None):
        yield _of_loaded(given, origin)
    else:
        raise InputError(
            f"A {type(given).__name__} cannot be applied. Give a file, a library name, a result "
            "of `write`, or an operator from `load`. For a job that branches, give its file."
        )


def _of_result(result: Result) -> Path | JobStep:
    if not result.success or not result.subject:
        raise InputError(f"That result's verdict is {result.verdict}. Apply one that has passed.")
    if isinstance(result.subject, Path):
        return result.subject
    program, operator = result.subject, syntax.operator_in(result.operator_code)
    saved = SavedOperator(result.operator_code, {"private": result.is_private})
    name = operator.name if operator else "operator"
    return JobStep(name, name, saved, options=program.options, files=program.files)


def _of_loaded(operator: object, origin: Origin) -> JobStep:
    if origin.has_own_serving and syntax.calls_model(origin.source):
        raise InputError(
            f"{origin.name} was loaded with an llm_serving of its own, which `apply` cannot use. "
            "Load it without, and give `apply` the model."
        )
    arguments = origin.arguments_of(operator)
    files = {
        name: Path(value)
        for name, value in arguments.items()
        if isinstance(value, str | os.PathLike) and _names_a_file(name, value)
    }
    options = next(read_rows([{k: v for k, v in arguments.items() if k not in files}])).row
    saved = SavedOperator(origin.source, {"private": origin.is_private})
    return JobStep(default_name(origin.name), origin.name, saved, options=options, files=files)


def _names_a_file(name: str, value: StrPath) -> bool:
    """`load` takes a path as text. A field that a file happens to be named after is no path."""
    is_path = isinstance(value, os.PathLike) or "." in value or "/" in value
    return is_path and not name.endswith("_key") and is_file(Path(value))
