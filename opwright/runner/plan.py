"""Turns operator names and options into the programs that a run needs."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opwright.code import syntax
from opwright.code.arguments import argument_names, takes_argument
from opwright.errors import InputError
from opwright.runner.summary import ApplyError
from opwright.sandbox.calls import Question, Server
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import FaultError, Program, Worker
from opwright.storage import StrPath, require_readable
from opwright.store.saved import SavedOperator, open_operator


@dataclass(frozen=True)
class Step:
    """One operator in a chain."""

    position: int
    name: str
    program: Program
    is_stream: bool
    uses_model: bool
    threaded: bool = False
    path: Path | None = None
    is_private: bool = False


def plan_chain(
    operators: Sequence[StrPath],
    options: Mapping[str, Any],
    files: Mapping[str, StrPath],
    limits: Limits,
) -> list[Step]:
    if not operators or not all(isinstance(op, str | os.PathLike) for op in operators):
        raise InputError("Give each operator as a file or a library name, and at least one.")
    saved = [open_operator(operator) for operator in operators]
    names = [Path(operator).name.removesuffix(".py") for operator in operators]
    paths = {key: require_readable(Path(path), key) for key, path in files.items()}
    steps = []
    for position, (own_options, own_files) in enumerate(
        zip(per_operator(options, saved, names), per_operator(paths, saved, names), strict=True)
    ):
        operator, name = saved[position], names[position]
        program = Program(
            operator.source,
            operator.options | own_options,
            operator.files([*own_options, *own_files]) | own_files,
        )
        if names.count(name) > 1:
            name = f"{name} ({position + 1})"
        steps.append(make_step(position, name, program, limits, operator))
    return steps


def make_step(
    position: int, name: str, program: Program, limits: Limits, saved: SavedOperator
) -> Step:
    is_stream = _base(name, program, limits) == "StreamOperator"
    uses_model = syntax.calls_model(program.source)
    threaded = syntax.wants_threads(program.source)
    return Step(
        position, name, program, is_stream, uses_model, threaded, saved.path, saved.is_private
    )


def load_failure(name: str, error: FaultError) -> ApplyError:
    return ApplyError(
        f"{name} does not load: {error.fault.message}\n{error.fault.traceback}".strip()
    )


def no_model(name: str) -> Server:
    def refuse(question: Question) -> Future[str]:
        raise ApplyError(
            f"{name} calls its model while loading, so it must name its base directly."
        )

    return refuse


def per_operator(
    given: Mapping[str, Any], saved: list[SavedOperator], names: list[str]
) -> list[dict[str, Any]]:
    """NAME goes to every operator that takes it; OPERATOR.NAME or POSITION.NAME to that one."""
    shares: list[dict[str, Any]] = [{} for _ in saved]
    takes = [argument_names(operator.source) for operator in saved]
    for key, value in sorted(given.items(), key=lambda pair: "." in pair[0]):
        owner, _, argument = key.rpartition(".")
        meant = [i for i, name in enumerate(names) if owner in ("", name, f"{name}.py", str(i + 1))]
        if not meant:
            raise InputError(f"{key} names no operator of this run. They are: {', '.join(names)}.")
        certain = [i for i in meant if takes[i] and takes_argument(saved[i].source, argument)]
        if not (takers := certain or [i for i in meant if takes[i] is None]):
            offered = "; ".join(
                f"{names[i]} takes {', '.join(takes[i] or ['none'])}" for i in meant
            )
            raise InputError(f"No operator takes {argument!r}: {offered}.")
        for index in takers:
            shares[index][argument] = value
    return shares


def _base(name: str, program: Program, limits: Limits) -> str:
    if base := syntax.base_of(program.source):
        return base
    if syntax.parse(program.source) is None:
        # it will not load, and the run will say why
        return ""

    # the syntax does not tell, so a worker is asked
    with Worker(program, limits) as worker:
        try:
            return worker.load(no_model(name))
        except FaultError as error:
            raise load_failure(name, error) from None
