"""Makes the source of one operator that runs all the steps of a job."""

import ast
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from opwright.code import syntax
from opwright.code.arguments import argument_names
from opwright.code.inputs import Inputs, inputs_of
from opwright.errors import InputError
from opwright.export.literals import literal, prose
from opwright.export.reading import shape_of
from opwright.operators.side_tables import reading_options_of
from opwright.pipelines.job import JobStep, SavedJob
from opwright.sandbox.side_tables import is_table
from opwright.store.saved import SavedOperator

_METHODS = {
    "MapOperator": "def map(self, row):\n        return changed_by(self.steps, row)",
    "FilterOperator": "def keep(self, row):\n        return bool(through_steps(self.steps, row))",
    "ExpandOperator": "def expand(self, row):\n        return through_steps(self.steps, row)",
    "StreamOperator": """def transform(self, rows):
        self.rejects = []
        for step in self.steps:
            rows = step.many(rows, self.rejects)
        return rows""",
}


@dataclass(frozen=True)
class Joined:
    operator: SavedOperator
    options: dict[str, Any]
    files: dict[str, Path]
    # what its first step needs of the rows, which its own source does not show
    inputs: Inputs


def joined(job: SavedJob) -> Joined:
    """Each step's code is the body of a function, so that the names of two steps cannot clash."""
    job.require_chain("An export", "Export its steps one at a time.")
    functions, arguments, built, bases = [], [], [], set()
    options, files = dict[str, Any](), dict[str, Path]()
    for number, step in enumerate(job.steps, 1):
        prefix = f"{_identifier(step.name)}_"
        if prefix in (f"{_identifier(other.name)}_" for other in job.steps[: number - 1]):
            prefix += f"{number}_"
        program = step.program({})
        given = program.options | {name: str(path) for name, path in program.files.items()}
        own = {name: value for name, value in given.items() if not _is_for_reading(name, step)}
        shape = shape_of(program.source, own)
        bases.add(shape.base)
        functions.append(_as_function(f"step_{number}", step, shape.name))
        arguments += [f"{prefix}{name}={literal(value)}" for name, value in given.items()]
        options |= {prefix + name: value for name, value in program.options.items()}
        files |= {prefix + name: path for name, path in program.files.items()}
        built.append(_built(f"step_{number}", step, shape.base, prefix, own, shape.takes_serving))
    base = bases.pop() if len(bases) == 1 else "ExpandOperator"
    base = "StreamOperator" if any(step.is_stream for step in job.steps) else base
    name = _identifier(job.path.stem if job.path else "job").title().replace("_", "")
    does = job.target or "; ".join(step.description or step.name for step in job.steps)
    needs_future = any("from __future__ import annotations" in s.saved.source for s in job.steps)
    source = f"""{"from __future__ import annotations" if needs_future else ""}
from opwright import {base}
from opwright.operators.chaining import ChainedStep, changed_by, step_operator, through_steps
from opwright.operators.inputs import Field
from opwright.operators.side_tables import SideTables


{(chr(10) * 3).join(functions)}


class {name}Job({base}):
    \"\"\"{prose(" ".join(does.split())[:300])}\"\"\"

    def __init__({", ".join(["self", *arguments])}):
        self.steps = [
{chr(10).join(built)}
        ]

    {_METHODS[base]}
"""
    operator = SavedOperator(source.lstrip(), {}, job.path)
    return Joined(operator, options, files, _first_inputs(job.steps[0]))


def _identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text).strip("_")
    return name if name.isidentifier() else f"step_{name}"


def _is_for_reading(name: str, step: JobStep) -> bool:
    takes = argument_names(step.saved.source) or ()
    return name in reading_options_of(step.program({}).files) and name not in takes


def _built(
    function: str, step: JobStep, base: str, prefix: str, own: dict[str, Any], takes_serving: bool
) -> str:
    program = step.program({})
    serving = "self.llm_serving" if step.uses_model else "None"
    pairs = [f"{name!r}: {prefix}{name}" for name in own]
    if takes_serving:
        pairs.append(f"'llm_serving': {serving}")
    tables = "None"
    if syntax.reads_tables(program.source):
        names = (name for name, path in program.files.items() if is_table(path))
        lines = ", ".join(f"{name!r}: self.tables.lines[{prefix + name!r}]" for name in names)
        tables = f"SideTables({{{lines}}})"
    needs = inputs_of(program.source).needs(program.options | dict.fromkeys(program.files))
    return (
        f"            ChainedStep(\n                {literal(step.name)},\n"
        f"                {base!r},\n                {needs!r},\n"
        f"                step_operator({function}(), {{{', '.join(pairs)}}}, {serving}, {tables}),"
        "\n            ),"
    )


def _as_function(name: str, step: JobStep, class_name: str) -> str:
    source = step.saved.source
    lines, inside_text = source.split("\n"), set[int]()
    for node in ast.walk(syntax.parse_or_raise(source)):
        last = getattr(node, "end_lineno", None) or 0
        if isinstance(node, ast.Constant | ast.JoinedStr):
            inside_text.update(range(node.lineno, last))
        elif isinstance(node, ast.Global):
            lines[node.lineno - 1] = lines[node.lineno - 1].replace("global", "nonlocal", 1)
        elif isinstance(node, ast.ImportFrom) and node.module == "__future__":
            lines[node.lineno - 1 : last] = [""] * (last - node.lineno + 1)
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            raise InputError(
                f"The step {step.name} has `{ast.unparse(node)}`, which cannot stand beside other "
                "steps in one file. Name what it imports."
            )
    body = (
        line if index in inside_text or not line else f"    {line}"
        for index, line in enumerate(lines)
    )
    return f"def {name}():\n" + "\n".join(body).strip("\n") + f"\n\n    return {class_name}"


def _first_inputs(step: JobStep) -> Inputs:
    program = step.program({})
    inputs, given = inputs_of(program.source), program.options | dict.fromkeys(program.files)
    reads = tuple(
        read._replace(default=given[read.name]) if read.is_option and read.name in given else read
        for read in inputs.reads
    )
    return replace(inputs, reads=reads)
