"""Makes the source of one operator that runs all the steps of a job."""

import ast
import re
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent
from typing import Any

from opwright.code import syntax
from opwright.code.arguments import argument_names
from opwright.code.inputs import Inputs, inputs_of
from opwright.errors import InputError
from opwright.export.literals import literal, prose
from opwright.export.reading import shape_of
from opwright.operators.side_tables import reading_options_of
from opwright.pipelines.job import JobStep, SavedJob, nearest
from opwright.sandbox.side_tables import is_table
from opwright.store.saved import SavedOperator
from opwright.text import show

_METHODS = {
    "MapOperator": "def map(self, row):\n        return changed_by(self.steps, row)",
    "FilterOperator": """def keep(self, row):
        return bool(through_steps(self.steps, row, self.rejects))""",
    "ExpandOperator": """def expand(self, row):
        return through_steps(self.steps, row, self.rejects)""",
    "StreamOperator": """def transform(self, rows):
        for step in self.steps:
            rows = step.many(rows, self.rejects)
        return rows""",
}
_BRANCHING = """def transform(self, rows):
        return (row for _, row in through_branches(self.steps, rows, [self.steps[-1].name]))"""


@dataclass(frozen=True)
class Joined:
    operator: SavedOperator
    options: dict[str, Any]
    files: dict[str, Path]
    # what its first step needs of the rows, which its own source does not show
    inputs: Inputs


def joined(job: SavedJob, output: str | None) -> Joined:
    """Each step's code is the body of a function, so that the names of two steps cannot clash."""
    job = job.leading_to(_last_step(job, output))
    functions, arguments, built, bases = [], [], [], set()
    options, files = dict[str, Any](), dict[str, Path]()
    for number, step in enumerate(job.steps, 1):
        prefix = f"{_identifier(step.name)}_"
        if prefix in (f"{_identifier(other.name)}_" for other in job.steps[: number - 1]):
            prefix += f"{number}_"
        program = step.program({})
        given = program.options | {name: str(path) for name, path in program.files.items()}
        own = {name: value for name, value in given.items() if not _is_for_reading(name, step)}
        shape = shape_of(program.source, own | dict.fromkeys(step.tables))
        bases.add(shape.base)
        functions.append(_as_function(f"step_{number}", step, shape.name))
        arguments += [f"{prefix}{name}={literal(value)}" for name, value in given.items()]
        options |= {prefix + name: value for name, value in program.options.items()}
        files |= {prefix + name: path for name, path in program.files.items()}
        code = _built(f"step_{number}", step, shape.base, prefix, own, shape.takes_serving)
        reads = literal(step.reads) if isinstance(step.reads, str) else ""
        if isinstance(step.reads, Path):
            # it is copied into the export, as a side table is
            table = f"rows_of_step_{number}"
            files[table], reads = step.reads, f"lambda: self.tables.each({table!r})"
            arguments.append(f"{table}=None")
        built.append(code if job.is_chain else _wired(step, reads, code))
    base = bases.pop() if len(bases) == 1 else "ExpandOperator"
    if not job.is_chain or any(step.is_stream for step in job.steps):
        base = "StreamOperator"
    name = _identifier(job.path.stem if job.path else "job").title().replace("_", "")
    does = job.target or "; ".join(step.description or step.name for step in job.steps)
    needs_future = any("from __future__ import annotations" in s.saved.source for s in job.steps)
    source = f"""{"from __future__ import annotations" if needs_future else ""}
from opwright import {base}
from opwright.operators.branching import WiredStep, result_chunks, through_branches
from opwright.operators.chaining import ChainedStep, changed_by, step_operator, through_steps
from opwright.operators.inputs import Field
from opwright.operators.side_tables import SideTables


{(chr(10) * 3).join(functions)}


class {name}Job({base}):
    \"\"\"{prose(" ".join(does.split())[:300])}\"\"\"

    def __init__({", ".join(["self", *arguments])}):
        self.rejects = []
        self.steps = [
{indent(chr(10).join(f"{code}," for code in built), " " * 12)}
        ]

    {_METHODS[base] if job.is_chain else _BRANCHING}
"""
    operator = SavedOperator(source.lstrip(), {}, job.path)
    inputs = _first_inputs(job.steps[0])
    # in a job that branches, each step looks for its own fields
    return Joined(operator, options, files, inputs if job.is_chain else replace(inputs, reads=()))


def _last_step(job: SavedJob, output: str | None) -> str:
    if output is None and job.outputs:
        raise InputError(
            f"An exported operator has one output, and this job has {', '.join(job.outputs)}. "
            "Export it once for each, with --output NAME."
        )
    if output is not None and output not in job.outputs:
        hint = nearest(output, job.outputs)
        raise InputError(f"The job has no output {show(output, 80)}. {hint}")
    return job.steps[-1].name if output is None else job.outputs[output]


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
    pairs += [f"{name!r}: str(results[{name!r}])" for name in step.tables]
    if takes_serving:
        pairs.append(f"'llm_serving': {serving}")
    tables = "None"
    if syntax.reads_tables(program.source):
        names = (name for name, path in program.files.items() if is_table(path))
        lines = [f"{name!r}: self.tables.lines[{prefix + name!r}]" for name in names]
        lines += [f"{name!r}: lambda: result_chunks(results[{name!r}])" for name in step.tables]
        tables = f"SideTables({{{', '.join(lines)}}})"
    given = program.options | dict.fromkeys([*program.files, *step.tables])
    operator = f"step_operator({function}(), {{{', '.join(pairs)}}}, {serving}, {tables})"
    needs = inputs_of(program.source).needs(given)
    return _call("ChainedStep", literal(step.name), repr(base), repr(needs), operator)


def _wired(step: JobStep, reads: str, built: str) -> str:
    """It is built only once the results that it takes are there."""
    run = f"lambda rows, results: {built}.many(rows, self.rejects)"
    return _call("WiredStep", literal(step.name), reads, literal(step.tables), run)


def _call(function: str, *arguments: str) -> str:
    return f"{function}(\n" + "".join(indent(f"{text},\n", "    ") for text in arguments) + ")"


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
