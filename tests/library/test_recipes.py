"""Each recipe, copied out of the library and applied to rows like those that it is for."""

import json
from pathlib import Path

import pytest

from tests.library.test_similar_chats import NOTES, TASK
from tests.library.test_training_data import LINES, PAGE


@pytest.fixture
def applied(cli):
    def apply(recipe, rows):
        Path("job.yaml").write_text(cli("library", "show", recipe).out, encoding="utf-8")
        Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        done = cli(
            "apply", "job.yaml", "--data", "in.jsonl", "--out", "out.jsonl", "--workers", "1"
        )
        assert Path("out.jsonl").exists(), done.err
        files = [Path("out.jsonl"), Path("out.rejects.jsonl")]
        return [
            list(map(json.loads, f.read_bytes().splitlines())) if f.exists() else [] for f in files
        ]

    return apply


def test_web_text(applied):
    def page(lines):
        return "<nav>Home</nav><article>" + "".join(f"<p>{line}</p>" for line in lines)

    last = "Write to ferry@example.net with any questions about tickets."
    german = ["Die Fähre verlässt den Hafen am Mittag und kehrt am Abend zurück."]
    pages = [page([*LINES, last]), page(LINES), page(german), page(LINES[:2]), ""]

    [row], rejects = applied("web_text", [{"id": n, "html": html} for n, html in enumerate(pages)])

    assert row["text"] == f"{PAGE}\n{last.replace('ferry@example.net', '[EMAIL]')}"
    assert (list(row), rejects) == (["id", "text", "language", "language_score", "token_count"], [])


def test_fine_tuning(applied):
    turns = [{"from": "human", "value": "Mail a@example.net"}, {"from": "gpt", "value": "Sent."}]
    rows = [
        {"conversations": turns, "email": "a@example.net"},
        {"instruction": "Mail b@example.net", "output": "Sent."},
        {"instruction": "Sing.", "output": ""},
        {"conversations": turns[:1]},
    ]

    [row], [reject] = applied("fine_tuning", rows)

    assert row["messages"][0] == {"role": "user", "content": "Mail [EMAIL]"}
    assert "a@example.net" not in str(row)
    assert row["masked"]["email"] == 1 and row["split"] in ("train", "validation")
    assert reject["line"] == 4 and "$.messages" in reject["reason"]


def test_fine_tuning_keeps_distinct_rows_whole(applied):
    rows = [
        {"system_prompt": "Be fair.", "instruction": TASK, "context": note, "response": label}
        for note, label in NOTES
    ]

    kept, rejects = applied("fine_tuning", rows + rows[:3])

    texts = [[message["content"] for message in row["messages"]] for row in kept]
    assert texts == [["Be fair.", f"{TASK}\n\n{note}", label] for note, label in NOTES]
    assert not rejects


def test_customer_table(applied):
    first = {
        "name": "Dr.  ZoÃ« van Dam",
        "email": " Z@Example.net",
        "signup_date": "June 7,2019",
        "spend": "$(1,200)",
    }
    rows = [first, first | {"email": "z@example.net"}, first | {"email": ""}]

    [row], [reject] = applied("customer_table", rows)

    assert list(row.values()) == [
        "Dr. Zoë van Dam",
        "z@example.net",
        "2019-06-07",
        -1200,
        "Zoë",
        "van Dam",
    ]
    assert reject["line"] == 3
