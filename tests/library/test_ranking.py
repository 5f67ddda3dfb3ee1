import pytest

from opwright.library.catalog import references
from opwright.library.ranking import rank


@pytest.mark.parametrize(
    "request_text, name",
    [
        ("Create an operator for performing sentiment analysis on text", "llm_label"),
        ("dedupe on email and day", "dedup_exact"),
        ("Drop duplicate rows", "dedup_exact"),
        ("Count the words in each text", "measure_text"),
        ("删除重复的行", "dedup_exact"),
    ],
)
def test_the_best_match(request_text, name):
    assert rank(request_text)[0].name == name


def test_a_category_limits_the_ranking():
    assert all(
        "aggregator" in references()[m.name].categories for m in rank("lowercase", "aggregator")
    )


@pytest.mark.parametrize("request_text", ['" OR * NEAR( -', "???", "zzzz"])
def test_any_text_gives_a_full_ranking(request_text):
    assert len(rank(request_text)) == len(references())
