"""No rule may stand in the way of an operator that is known to be right."""

import pytest

import opwright
from opwright.code.syntax import calls_model
from opwright.data.examples import read_examples
from opwright.library.builtin import built_in
from tests.checking.cases import checked
from tests.helpers import ROOT, read_jsonl

TASKS = {task["id"]: task for task in read_jsonl(ROOT / "benchmarks" / "tasks.jsonl")}
# the rules that read a request are about maps and expands
LIBRARY = [
    name
    for name, reference in built_in().items()
    if reference.base in ("MapOperator", "ExpandOperator") and not calls_model(reference.source)
]


@pytest.mark.parametrize("name", TASKS)
def test_a_benchmark_solution_is_verified(name):
    task = TASKS[name]
    result = checked(task["solution"], task["samples"], task["task"], examples=task["examples"])

    assert result.verdict == "verified", result.error


@pytest.mark.parametrize("name", LIBRARY)
def test_a_library_operator_runs_on_its_description_alone(name):
    reference = built_in()[name]
    examples = read_examples([e for e in reference.ready_to_run().examples if "options" not in e])
    rows = [{"origin": "web", **row} for example in examples for row in example.rows]
    result = opwright.check(name, rows, options=reference.sample_options)

    assert result.verdict == "ran", result.error
