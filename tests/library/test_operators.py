"""Every reference operator passes its own examples, as a file and as the model is shown it."""

import ast
from collections import Counter

import pytest

import opwright
from opwright.authoring.steps.demonstration import demonstrate
from opwright.checking.evidence import Run
from opwright.checking.matching import miss
from opwright.code.syntax import calls_model, reads_tables
from opwright.code.wrapping import complete
from opwright.data.examples import Example
from opwright.data.readers import json_line
from opwright.library.builtin import CATEGORIES
from opwright.library.ranking import Match
from opwright.operators.contract import METHODS
from opwright.operators.loading import build
from opwright.operators.side_tables import SideTables
from opwright.serving import Serving
from opwright.store.catalog import references
from opwright.text import show
from tests.helpers import RIGHT
from tests.scripted import fenced

# the model is not shown those that read tables
SHOWN = {name: found for name, found in references().items() if not reads_tables(found.source)}


class Answers(Serving):
    def __init__(self, answers):
        self.left = list(answers)

    def ask(self, prompts, system_prompt):
        return [self.left.pop(0) for _ in prompts]


def missed(source, given):
    example, serving = (
        Example(input=given["input"], output=given["output"]),
        Answers(given.get("answers", [])),
    )
    tables = {
        name: lambda rows=rows: [json_line(row) for row in rows]
        for name, rows in given.get("tables", {}).items()
    }
    operator = build(source, "op.py", given.get("options", {}), serving, SideTables(tables))
    return miss(example, Run("", example.rows, list(operator(example.rows)))) or serving.left


@pytest.mark.parametrize("reference", references().values(), ids=references())
def test_it_passes_its_examples(reference):
    assert len(reference.examples) >= 2
    assert [missed(reference.source, example) or None for example in reference.examples] == [
        None
    ] * len(reference.examples)
    operator = opwright.load(reference.name, **reference.sample_options)
    assert operator.uses_llm == calls_model(reference.source)
    assert set(reference.categories) <= set(CATEGORIES[1:])


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("reference", SHOWN.values(), ids=SHOWN)
def test_what_the_model_is_shown_is_right(reference, language):
    shown = demonstrate(reference, language)
    source = complete(shown.code, shown.request, {})

    assert shown.code.count(f"def {METHODS[reference.base]}(self, ") == 1
    assert "class " not in shown.code and shown.examples
    # a small model copies whatever imports it sees
    nodes = list(ast.walk(ast.parse(shown.code)))
    imported = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    assert imported <= {node.id for node in nodes if isinstance(node, ast.Name)} - {"Any"}
    for example in reference.ready_to_run().examples:
        assert "options" in example or not missed(source, example)
    assert (reference.description_zh in shown.code) == (language == "zh")


def test_every_base_and_category_has_several_operators():
    bases = Counter(reference.base for reference in references().values())
    categories = Counter(c for r in references().values() for c in r.categories)

    assert (set(bases), set(categories)) == (set(METHODS), set(CATEGORIES[1:]))
    assert min(bases.values()) >= 4 and min(categories.values()) >= 8


@pytest.mark.parametrize(
    ("limit", "kept"),
    [({"minimum": 10}, [50, 500]), ({"maximum": 60}, [-5, 50]), ({}, [50])],
)
def test_one_limit_leaves_the_other_side_open(limit, kept):
    rows = [{"value": value} for value in (-5, 50, 500)]

    assert [row["value"] for row in opwright.load("keep_in_range", **limit)(rows)] == kept
    assert opwright.load("keep_by_length", max_length=9).keep({"text": "a"})


def test_the_two_longest_references_fit_the_prompt_together(model, monkeypatch):
    def size(name):
        shown = demonstrate(references()[name], "en")
        examples = "".join(show(e.input, 450) + show(e.output, 450) for e in shown.examples)
        return len(shown.request + examples + shown.code)

    longest = sorted(SHOWN, key=size)[-2:]
    monkeypatch.setattr(
        "opwright.authoring.steps.match.rank", lambda *_, **__: [Match(n, 1) for n in longest]
    )
    model.replies = [fenced(RIGHT)]
    rows = [{"text": f"{number:03} words ".ljust(300, "x")} for number in range(20)]

    assert opwright.write("count the words", rows).matched_operators == longest
    assert len(model.prompt(0)) <= 6000
