"""Where a bibliography, an address, a date, a number or an answer ends."""

import pytest

ENTRY = "Brill, T. (2011). Mosses of the North."


@pytest.mark.parametrize(
    "heading",
    [
        *("<h2>References</h2>", "## Sources", "Sources:", "References[edit]", "## 📚 References"),
        *("R E F E R E N C E S", "参 考 文 献", "VIII REFERENCES", "Chapter 9: References"),
        *("## References {#refs}", "Notes and references", "Список литературы"),
    ],
)
def test_the_heading_of_a_bibliography(edited, heading):
    assert edited("strip_references", f"Moss grows.\n\n{heading}\n{ENTRY}") == "Moss grows."


@pytest.mark.parametrize(
    "rest",
    [
        "<h2>Appendix</h2>\nPlots.",
        "A Proof of Theorem 1\nPlots.",
        "Let me know if you need anything else.",
    ],
)
def test_what_follows_a_bibliography_stays(edited, rest):
    assert edited("strip_references", f"Moss.\nReferences\n{ENTRY}\n\n{rest}") == f"Moss.\n{rest}"


@pytest.mark.parametrize(
    "before, after",
    [
        ("# Energy\n## Sources\nIn 2019, coal gave most of it.\n## Uses\nHeat.", None),
        ("# C++\n## References\nSince 2011 they may also bind to a value.\n## Classes", None),
        ("Trip\n## Notes\n- Bring water", None),
        ("\\sqrt[3]{8} is 2. Sort [3, 5, 8] first.", None),
        ("Open<ref>Brill</ref> daily~\\cite{brill} at nine [1, p. 4].", "Open daily at nine."),
        (f"<p>A</p><h2>References</h2><li>{ENTRY}</li><h2>B</h2>", "<p>A</p><h2>B</h2>"),
    ],
)
def test_citations_and_their_lookalikes(edited, before, after):
    assert edited("strip_references", before) == (after or before)


@pytest.mark.parametrize(
    "name, before, after",
    [
        ("strip_links", "See https://example.com/a...then go", "See...then go"),
        ("strip_links", "Diff https://example.com/compare/main...next now", "Diff now"),
        ("strip_links", "见 https://example.org/wiki/北京 然后", "见 然后"),
        ("strip_links", "见https://example.org/城市/a.html，然后", "见，然后"),
        ("strip_links", "见https://example.org/docs/了解更多。", "见了解更多。"),
        ("strip_links", "    x = 1\n", "    x = 1\n"),
        ("strip_emoji", "    x = 1 🎉\n    y", "    x = 1\n    y"),
        ("strip_html", "a?x=1&copy=2&region=3 &copy;", "a?x=1&copy=2&region=3 ©"),
        ("strip_html", "<code>if x:\n    y</code>", "if x:\n    y"),
    ],
)
def test_an_edit_leaves_what_touches_it(edited, name, before, after):
    assert edited(name, before) == after


@pytest.mark.parametrize(
    "text, amount",
    [
        *(("(1.2) million", -1.2e6), ("-\u200e5", -5), ("50 m²", 50), ("٣٫٥", 3.5)),
        ("12345678901234567891", 12345678901234567891),
    ],
)
def test_numbers(run, text, amount):
    assert run("parse_number", [{"price": text}])[0][0]["amount"] == amount


@pytest.mark.parametrize(
    "text", ["Date: 2021-03-05", "Posted on Mar 5, 2021", "05MAR2021:10:00:00"]
)
def test_dates(run, text):
    assert run("standardise_dates", [{"date": text}])[0][0]["standard_date"] == "2021-03-05"


@pytest.mark.filterwarnings("ignore:.*One row alone")
@pytest.mark.parametrize(
    "name, row, options",
    [
        ("standardise_dates", {"date": "March 5-7, 2021"}, {}),
        ("parse_number", {"price": "100 CR"}, {}),
        ("parse_number", {"price": "<500>"}, {}),
        ("count_tokens", {"text": ["a"]}, {}),
        ("detect_language", {"text": ["a"]}, {}),
        ("measure_text", {"text": ["a"]}, {}),
        ("keep_by_pattern", {"text": {"a": 1}}, {}),
        ("drop_by_domain", {"url": "http://[a.test"}, {"domains": ["a.test"]}),
    ],
)
def test_what_cannot_be_read_is_set_aside(run, name, row, options):
    rows, [reason] = run(name, [row], **options)

    assert not rows and str(*row.values()) in reason


def test_a_minimum_above_the_maximum_is_refused(run):
    with pytest.raises(Exception, match="Nothing is from 200 to 100"):
        run("keep_in_range", [{"value": 300}], minimum=200, maximum=100)


def test_a_whole_float_is_the_listed_number(run):
    assert run("keep_by_value", [{"language": 7.0}], values=[7])[0] == [{"language": 7.0}]
    assert run("map_values", [{"label": 1.0}], table={"1": "yes"})[0] == [{"label": "yes"}]


@pytest.mark.parametrize(
    "solution, answer",
    [
        ("The correct option is B.", "B"),
        ("故选C。", "C"),
        ("### Answer\n42", "42"),
        ('{"answer": "B"}', "B"),
        ('{"answer": 12}', "12"),
        ("First \\boxed{3}. Wait. The final answer is 4.", "4"),
        ("<think>The answer is 3</think>Done.", "3"),
        ("The answer is 5! Great job.", "5"),
        ("The answer is 8. This answer is correct. To check the answer: add.", "8"),
    ],
)
def test_answers(run, solution, answer):
    assert run("pull_answer", [{"solution": solution}])[0][0]["answer"] == answer


def test_a_choice_with_its_text_is_that_choice(run):
    rows = [{"answer": answer, "reference": "B"} for answer in ("B) 42", "C) 42", "B) or C)")]

    assert run("keep_correct_answers", rows)[0] == rows[:1]


def test_a_line_that_ends_in_a_name_may_go_on(run):
    rows, _ = run(
        "split_sentences", [{"text": "Report of the Board\nWe flew to New\nYork in May."}]
    )

    assert [row["sentence"] for row in rows] == [
        "Report of the Board",
        "We flew to New\nYork in May.",
    ]


def test_an_unknown_degree_is_no_first_name(run):
    [row], _ = run("split_name", [{"name": "Ann Lee, FRCS"}])

    assert (row["first_name"], row["last_name"]) == ("Ann", "Lee")


def test_an_address_without_a_comma_before_its_state(run):
    [row], _ = run("split_address", [{"address": "5 Elm St, Salem OR 97301"}])

    assert (row["city"], row["region"]) == ("Salem", "OR")
