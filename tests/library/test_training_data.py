"""The operators for training data: web filters, test sets, tokens and schemas."""

import json

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import opwright
from opwright.operators.text import web_quality
from opwright.operators.text.web_tokens import web_tokens

LINES = [
    "The ferry leaves the harbour at noon and returns with the evening tide.",
    "Most passengers have booked weeks ahead, because summer is busy.",
    "Cyclists board first, then cars, and lorries wait until last.",
    "On calm days you may see porpoises near the old lighthouse.",
    "A small cafe sells soup, bread and rather strong coffee.",
    "Winter sailings depend on weather, so check before leaving home.",
]
PAGE = "\n".join(LINES)


def test_tokens_are_cut_as_spacy_cuts_them():
    text = "\"Don't,\" Dr. Kerr's e-mail (a@example.net) said... $5.50, 10km, 3-4 U.S. ships."
    expected = (
        "\" Do n't , \" Dr. Kerr 's e - mail ( a@example.net ) said ... $ 5.50 , 10 km , 3 - 4"
    )

    assert web_tokens(text) == [*expected.split(), "U.S.", "ships", "."]


@pytest.mark.parametrize(
    "text, fault",
    [
        (PAGE, ""),
        (LINES[0], "word count"),
        ("to be " * 40, "mean word length"),
        (PAGE + " #tide" * 12, "hashes or ellipses"),
        ("\n".join(f"- {line}" for line in LINES), "bullets"),
        (PAGE.replace(".\n", "…\n", 2), "lines that end in an ellipsis"),
        (PAGE + " 2019" * 10, "words without a letter"),
        (PAGE.upper(), "stop words"),
    ],
)
def test_gopher_quality(text, fault):
    assert web_quality.gopher_quality_fault(text, 50, 1000, 0.8, ["the", "and"]) == fault


@pytest.mark.parametrize(
    "text, fault",
    [
        (PAGE, ""),
        (PAGE + "\n\nMenu" * 3, "repeated paragraphs"),
        (PAGE + "\nMenu" * 5, "repeated lines"),
        (PAGE + "".join(f" cheap tickets {n}" for n in range(9)), "repeated runs of 2 words"),
        (f"{PAGE} {LINES[0]} {LINES[1]}", "repeated runs of 5 words"),
    ],
)
def test_gopher_repetition(text, fault):
    assert web_quality.gopher_repetition_fault(text) == fault


@pytest.mark.parametrize(
    "text, fault",
    [
        (PAGE, ""),
        (PAGE.replace(".", ""), "lines without an end mark"),
        (PAGE + "".join(f"\nPier {n}." for n in range(13)), "short lines"),
        (f"{PAGE}\n{LINES[0]}", "repeated lines"),
        (PAGE.replace("\n", "\n" * 6), "line breaks"),
    ],
)
def test_fineweb(text, fault):
    assert web_quality.fineweb_fault(text, 0.12, 0.67, 0.01) == fault


def test_c4(run):
    junk = (
        "Home page\nNo end mark here\nPlease enable JavaScript {now}.\nRead our Privacy Policy.\n"
    )
    texts = [
        f"{junk}{PAGE}[12]",
        f"{PAGE}\nif (x) {{ y }}.",
        f"{PAGE}\nLorem ipsum dolor.",
        LINES[0],
    ]

    assert run("clean_c4", [{"text": text} for text in texts])[0] == [{"text": PAGE}]


@pytest.mark.parametrize(
    "file, content",
    [
        ("t.json", json.dumps([{"q": {"stem": LINES[0]}, "source": LINES[1]}])),
        ("t.csv", f'q,source\n"{LINES[0]}","{LINES[1]}"\n'),
        (
            "t.jsonl",
            json.dumps(
                {
                    "q": [
                        {"role": r, "content": t}
                        for r, t in zip(("user", "system"), LINES, strict=False)
                    ]
                }
            ),
        ),
    ],
)
def test_a_test_set_is_read_from_its_chosen_fields(run, tmp_path, file, content):
    (tmp_path / file).write_text(content, encoding="utf-8-sig")
    rows = [{"text": "Q: " + LINES[0].upper().replace(" ", ", ")}, {"text": LINES[1]}]

    assert run("drop_test_overlap", rows, references=file, reference_fields=["q"])[0] == rows[1:]
    with pytest.raises(ValueError, match="holds no text in question"):
        opwright.load("drop_test_overlap", references=file, reference_fields=["question"])


def test_a_tokenizer_file_counts_in_the_sandbox_and_does_not_truncate(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.enable_truncation(2)
    tokenizer.save(str(tmp_path / "tokenizer.json"))

    [row] = opwright.apply(
        "count_tokens", [{"text": "a b, c"}], files={"tokenizer": "tokenizer.json"}
    )

    assert row["token_count"] == 4
    with pytest.raises(ValueError, match="--file tokenizer=PATH"):
        opwright.load("count_tokens", tokenizer="gpt-9")


def test_a_schema_sets_rows_aside_with_the_place_and_the_cause(run):
    schema = {"properties": {"tags": {"items": {"type": "string"}}, "day": {"format": "date"}}}
    rows = [{"tags": ["a"]}, {"tags": ["a", 2]}, {"day": "2019-02-30"}]

    assert run("validate_schema", rows, schema=schema) == (
        rows[:1],
        ["$.tags[1]: 2 is not of type 'string'", "$.day: '2019-02-30' is not a 'date'"],
    )
    with pytest.raises(ValueError, match="no JSON Schema"):
        opwright.load("validate_schema", schema={"type": "text"})


def test_the_main_text_leaves_out_the_page_around_it(run):
    article = "".join(f"<p>{line}</p>" for line in LINES)
    html = (
        f"<body><nav><a href='/'>Home</a></nav><article>{article}</article><footer>Legal</footer>"
    )

    assert run("extract_main_text", [{"html": html}])[0][0]["text"] == PAGE


def test_a_test_set_without_a_header_keeps_its_first_line(run, tmp_path):
    (tmp_path / "t.csv").write_text(LINES[0])

    assert run("drop_test_overlap", [{"text": LINES[0]}], references="t.csv")[0] == []
