import json

import pytest

from opwright.library.builtin import built_in
from opwright.library.ranking import rank
from tests.helpers import ROOT


@pytest.mark.parametrize(
    "request_text, name",
    [
        ("Create an operator for performing sentiment analysis on text", "llm_label"),
        ("dedupe on email and day", "dedup_exact"),
        ("Drop duplicate rows", "dedup_exact"),
        ("Count the words in each text", "measure_text"),
        ("删除重复的行", "dedup_exact"),
        ("add a word count", "measure_text"),
        ("drop the email column", "pick_fields"),
        ("remove rows with fewer than 5 words", "keep_by_word_count"),
    ],
)
def test_the_best_match(request_text, name):
    assert rank(request_text, built_in())[0].name == name


def test_a_category_limits_the_ranking():
    assert all(
        "aggregator" in built_in()[m.name].categories
        for m in rank("lowercase", built_in(), "aggregator")
    )


@pytest.mark.parametrize("request_text", ['" OR * NEAR( -', "???", "zzzz"])
def test_any_text_gives_a_full_ranking(request_text):
    assert len(rank(request_text, built_in())) == len(built_in())


@pytest.mark.parametrize(
    "request_text",
    [
        "compute the average word length",
        "add the share of capital letters",
        "the number of words in each review",
        "flag rows that contain a digit",
        "计算平均词长",
    ],
)
def test_a_request_to_change_rows_does_not_propose_a_filter(request_text):
    assert built_in()[rank(request_text, built_in())[0].name].base == "MapOperator"


@pytest.mark.parametrize("language", ["requests", "requests_zh"])
def test_every_operator_is_the_best_match_for_its_own_request(language):
    best = {
        name: rank(getattr(r, language)[0], built_in())[0].name for name, r in built_in().items()
    }
    assert {name: found for name, found in best.items() if found != name} == {}


def test_nine_in_ten_held_out_requests_have_their_operator_in_the_top_four():
    lines = (ROOT / "benchmarks" / "matching_requests.jsonl").read_bytes().splitlines()
    cases = [case for case in map(json.loads, lines) if case["held_out"]]
    hits = [c["operator"] in [m.name for m in rank(c["request"], built_in())[:4]] for c in cases]

    assert sum(hits) >= 0.9 * len(cases)
