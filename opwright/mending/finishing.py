"""Adds a last step to a map whose values are one plain step from its examples."""

import ast
from collections.abc import Iterator

from opwright.checking.evidence import Evidence
from opwright.checking.matching import same
from opwright.code import syntax
from opwright.code.wrapping import docstring
from opwright.data.examples import Example
from opwright.mending.edits import ADDED, Mend, edited, free_name
from opwright.mending.steps import Step, find_step
from opwright.text import show


def with_last_step(draft: Mend, examples: list[Example], evidence: Evidence) -> Mend | None:
    tree = syntax.parse(draft.code)
    cls = syntax.operator_class(tree)
    method = cls and syntax.function(cls.body, "map")
    if not tree or not method or not (steps := _steps(examples, evidence)):
        return None
    name = free_name(tree, "finished")
    words = [f"{show(key, 80)} {step.words}" for key, step in steps.items()]
    purpose = docstring(f"{ADDED}{'; '.join(words)}.")
    helper = ["import re"] * any(step.source.startswith("re.") for step in steps.values())
    helper += [f"def {name}(fields):", f"    {purpose}"]
    for key, step in steps.items():
        helper.append(f"    if (value := fields.get({key!r})) is not None:")
        helper.append(f"        fields[{key!r}] = {step.source}")
    source = "\n".join([*helper, "    return fields"])
    code = edited(draft.code, list(_returned(method)), lambda value: f"{name}({value})", source)
    return Mend(code, (*draft.steps, *words))


def _steps(examples: list[Example], evidence: Evidence) -> dict[str, Step]:
    """One for each field that is wrong; none at all unless every such field has one."""
    if evidence.base != "MapOperator" or len(evidence.examples) != len(examples):
        return {}
    pairs: dict[str, list[tuple[object, object]]] = {}
    for example, run in zip(examples, evidence.examples, strict=True):
        if run.fault or len(run.after) != 1 or not isinstance(example.output, dict):
            return {}
        for key, expected in example.output.items():
            if key not in run.after[0]:
                return {}
            pairs.setdefault(key, []).append((run.after[0][key], expected))
    steps = {}
    for key, found in pairs.items():
        if not all(same(expected, got) for got, expected in found):
            if not (step := find_step([got for got, _ in found], [wanted for _, wanted in found])):
                return {}
            steps[key] = step
    return steps


def _returned(node: ast.AST) -> Iterator[ast.expr]:
    """In the order of the source, without what inner functions return."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return) and child.value:
            yield child.value
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _returned(child)
