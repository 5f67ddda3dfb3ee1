"""Text that can be read two ways: versions and addresses, indexes and citations, signs, dates."""

import json

import pytest


@pytest.mark.parametrize(
    "text",
    [
        *("numpy 1.26.4.1", "opencv-python-4.8.0.76", "We upgraded it to 2.4.1.3", "oar==45.1.0.2"),
        *('AssemblyVersion("1.0.0.0")', "chapter 3.2.1.4", "map@2x.tiff", "oar >= 1.2.3.4"),
    ],
)
def test_versions_and_files_are_no_contacts(edited, text):
    assert edited("mask_contacts", text) == text


@pytest.mark.parametrize(
    "text, address",
    [
        ("if ip == {}:", "8.8.8.8"),
        ("ip.src=={}", "203.0.113.5"),
        ("if x == '{}':", "203.0.113.5"),
        ("python {}", "10.0.0.5"),
        ("DNS upgraded to {}", "1.1.1.1"),
    ],
)
def test_an_address_where_a_version_could_stand_is_masked(edited, text, address):
    assert edited("mask_contacts", text.format(address)) == text.format("[IP]")


def test_an_area_code_in_pairs(edited):
    assert edited("mask_contacts", "Or (0 30) 12 34 56 78 today") == "Or [PHONE] today"


@pytest.mark.parametrize(
    "fields",
    [
        {"content": None, "function_call": {"name": "send", "arguments": '{"to": "a@b.org"}'}},
        {"content": None, "refusal": "Not to a@b.org"},
        {"content": None, "reasoning_content": "Ask a@b.org"},
        {"content": {"type": "text", "text": "Ask a@b.org"}},
    ],
)
def test_a_message_without_plain_content_is_masked(run, fields):
    row = {"messages": [{"role": "assistant", **fields}]}
    masked = json.loads(json.dumps(row).replace("a@b.org", "[EMAIL]"))

    assert run("mask_contacts", [row], input_key="messages[].content") == ([masked], [])


@pytest.mark.parametrize("day_first", [False, True])
def test_a_date_with_dots_has_its_day_first(run, day_first):
    dates = ["07.03.2026", "7. 3. 26", "2026.03.07", "03.25.2026"]
    rows, [reason] = run("standardise_dates", [{"date": d} for d in dates], day_first=day_first)

    assert [row["standard_date"] for row in rows] == ["2026-03-07"] * 3
    assert "dots to slashes" in reason


def test_scales_in_other_languages(run):
    texts = ["4 Tausend", "5 миллионов", "3 juta", "2 Billionen", "9 milliamps", "Reviews (12)"]
    rows, _ = run("parse_number", [{"price": text} for text in texts])

    assert [row["amount"] for row in rows] == [4e3, 5e6, 3e6, 2e12, 9, 12]


@pytest.mark.parametrize("text", ["▲500", "Net loss (1,200)", "2 quintillion", "3 miljoonaa"])
def test_an_unsure_sign_or_scale_is_set_aside(run, text):
    rows, [reason] = run("parse_number", [{"price": text}])

    assert not rows and text in reason


@pytest.mark.parametrize(
    "before, after",
    [
        ("The output is [1, 2, 3].", None),
        ("Output: [1,2]", None),
        ("Call items[1] to get it, or myList[2].", None),
        *[
            (text, None)
            for text in (
                *(
                    "result[1].",
                    "It is in result[1].",
                    "See output[2], then col[4].",
                    "Print spam[1].",
                ),
                *(
                    "Use the result[1].",
                    "It is reply.choices[1].",
                    "We get f(x)[1].",
                    "char word[20]",
                ),
                *(
                    "oars[0] is first, and then comes oars[1].",
                    "数组arr[1]的值",
                    "For x in [1, 5].",
                ),
                "Press [1] or [2].",
            )
        ],
        ("Cats purr[1], as Brill[2] found in 2019[3].", "Cats purr, as Brill found in 2019."),
        ("It confirms these results[4].", "It confirms these results."),
        ("It fits the data[3].", "It fits the data."),
        ("Tides turn [web:1].", "Tides turn."),
        ("Tides turn.[12]:\u200a45–46\u200a Boats wait.", "Tides turn. Boats wait."),
    ],
)
def test_lists_indexes_and_citations(edited, before, after):
    assert edited("strip_references", before) == (after or before)


@pytest.mark.parametrize(
    "markup, text",
    [
        ("<p>cp <source> <dest></p>", "cp <source> <dest>"),
        ('<div style="white-space: pre-wrap">a\n    b</div>c', "a\n    b\nc"),
        ("10<sup>6</sup> on the 2<sup>nd</sup>, in m<sup>2</sup>", "10^6 on the 2nd, in m2"),
        ("<pre>a<div>  b</div><div>c</div></pre>", "a\n  b\nc"),
    ],
)
def test_placeholders_and_white_space_in_html(edited, markup, text):
    assert edited("strip_html", markup) == text


@pytest.mark.parametrize(
    "ending",
    [" as 3 times 4 is 12.", ", I think.", ", and here is why.", ". My answer is based on it."],
)
def test_words_after_an_answer(run, ending):
    assert run("pull_answer", [{"solution": f"The answer is 12{ending}"}])[0][0]["answer"] == "12"


def test_a_korean_word_stays_in_one_chunk(run):
    rows = [{"text": "안녕하세요 반갑습니다 여러분"}]
    made, _ = run("split_chunks", rows, size=8, overlap=0, output_key="text")

    assert [row["text"].strip() for row in made] == ["안녕하세요", "반갑습니다", "여러분"]


def test_a_line_that_ends_in_a_small_word_goes_on(run):
    assert len(run("split_sentences", [{"text": "It was written by\nThe Times staff."}])[0]) == 1


def test_a_title_without_a_space(run):
    [row], _ = run("split_name", [{"name": "Dr.Ann Lee"}])

    assert (row["first_name"], row["last_name"]) == ("Ann", "Lee")
