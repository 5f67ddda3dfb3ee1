"""The parts of DataGenFlow's block API that the stand-in offers and no template run reaches."""

import pytest

from lib.entities.block_execution_context import BlockExecutionContext
from lib.entities.pipeline import Usage
from lib.template_renderer import render_template


def test_a_value_is_not_rendered_twice():
    state = {"code": "{{ other }}", "long": "abcdef"}

    assert render_template("{{ code }} {{ long | truncate(3) }}", state) == "{{ other }} abc..."


@pytest.mark.parametrize("template", ["{{ missing }}", "{% if missing %}{% endif %}", "{{"])
def test_a_template_that_cannot_be_rendered_is_a_value_error(template):
    with pytest.raises(ValueError, match="cannot be rendered"):
        render_template(template, {})


def test_a_context_gives_its_state_and_its_tokens():
    usage = Usage(input_tokens=1, output_tokens=2, cached_tokens=4)
    context = BlockExecutionContext(trace_id="t", pipeline_id=1, usage=usage)
    context.update({"a": 1})

    assert (context.get_state("a"), context.get_state("b", 2)) == (1, 2)
    assert context.usage.total_tokens == 7
