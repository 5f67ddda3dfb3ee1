"""Every reference operator passes its own examples, as a file and as the model is shown it."""

import pytest

import opwright
from opwright.code.syntax import calls_model
from opwright.code.wrapping import complete
from opwright.data.examples import Example
from opwright.library.catalog import CATEGORIES, references
from opwright.library.demonstration import demonstrate
from opwright.operators.contract import METHODS
from opwright.operators.loading import build
from opwright.serving import Serving
from opwright.verdicts.evidence import Run
from opwright.verdicts.matching import miss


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
    operator = build(source, "op.py", given.get("options", {}), serving)
    return miss(example, Run("", example.rows, list(operator(example.rows)))) or serving.left


@pytest.mark.parametrize("reference", references().values(), ids=references())
def test_it_passes_its_examples(reference):
    assert len(reference.examples) >= 2
    assert [missed(reference.source, example) or None for example in reference.examples] == [
        None
    ] * len(reference.examples)
    assert opwright.load(reference.name).uses_llm == calls_model(reference.source)
    assert set(reference.categories) <= set(CATEGORIES[1:])


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("reference", references().values(), ids=references())
def test_what_the_model_is_shown_is_right(reference, language):
    shown = demonstrate(reference, language)
    source = complete(shown.code, shown.request, {})

    assert shown.code.count(f"def {METHODS[reference.base]}(self, ") == 1
    assert "class " not in shown.code
    for example in reference.examples:
        assert "options" in example or not missed(source, example)
    assert (reference.description_zh in shown.code) == (language == "zh")


def test_every_base_and_category_has_an_operator():
    assert {reference.base for reference in references().values()} == set(METHODS)
    assert {c for r in references().values() for c in r.categories} == set(CATEGORIES[1:])
