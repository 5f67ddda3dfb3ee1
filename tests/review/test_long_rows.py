"""A row that is too long to print is cut around what changed in it."""

import json
from pathlib import Path

import pytest

from tests.helpers import jsonl, operator
from tests.review.prices import saved

FILLER = " ".join(f"word{n}" for n in range(150))
TEXT = f"{FILLER} call 555-0101 {FILLER} or 555.0102 {FILLER} or 555-0103 {FILLER}"
TURNS = [{"role": "user", "content": f"{n} {FILLER}"} for n in range(60)]
WIDE = {f"column_{n}": f"value {n}" for n in range(80)}
MASK = 'def mask(value):\n    return json.loads(re.sub(r"555{}\\d+", "MASKED", json.dumps(value)))'

CASES = {
    "text": ({"v": TEXT}, "map", 'return {"v": mask(row["v"])}'),
    "into another field": ({"v": TEXT}, "map", 'return {"clean": mask(row["v"])}'),
    "chat": (
        {"v": [*TURNS[:45], {"role": "user", "content": TEXT}, *TURNS[45:]]},
        "map",
        'return {"v": mask(row["v"])}',
    ),
    "wide expand": (WIDE | {"v": TEXT}, "expand", "yield mask(row)"),
    "wide stream": (WIDE | {"v": TEXT}, "transform", "yield from map(mask, rows)"),
}


def masking(method, body, separators):
    return operator(method, body, "import json, re\n" + MASK.format(separators))


def lines_of(shown):
    return {line[:7].strip(): line[7:] for line in shown.splitlines() if line.startswith("  ")}


@pytest.mark.parametrize(("row", "method", "body"), CASES.values(), ids=CASES)
def test_a_question_shows_each_change(cli, row, method, body):
    saved(masking(method, body, "-"), [], [row], "mask the numbers")
    shown = lines_of(cli("review", "op.py").out)

    assert "555-0101" in shown["in"] and "555-0103" in shown["in"]
    assert shown["out"].count("MASKED") == 2
    assert all(len(line) < 700 and json.loads(line) for line in shown.values())


@pytest.mark.parametrize(("row", "method", "body"), CASES.values(), ids=CASES)
def test_a_diff_shows_where_the_two_differ(cli, row, method, body):
    Path("old.py").write_text(masking(method, body, "-"))
    Path("new.py").write_text(masking(method, body, "[-.]"))
    shown = lines_of(cli("diff", "old.py", "new.py", "--data", jsonl(Path("r.jsonl"), [row])).out)

    assert "555.0102" in shown["in"] and "555.0102" in shown["old"]
    assert "MASKED" in shown["new"] and "555" not in shown["new"]


def test_a_turn_that_was_taken_out_of_a_long_chat_is_shown(cli):
    turns = [*TURNS[:45], {"role": "system", "content": "be brief"}, *TURNS[45:]]
    body = 'return {"v": [turn for turn in row["v"] if turn["role"] != "system"]}'
    saved(operator("map", body), [], [{"v": turns}], "drop system turns")
    shown = lines_of(cli("review", "op.py").out)

    assert "be brief" in shown["in"] and "be brief" not in shown["out"]


def test_a_diff_passes_over_the_changes_that_both_make(cli):
    words = [f"555-{n}" if n % 30 == 0 else f"word{n}" for n in range(600)]
    row = {"v": " ".join([*words[:500], "555.0102", *words[500:]])}
    for name, separators in (("old.py", "-"), ("new.py", "[-.]")):
        Path(name).write_text(masking(*CASES["text"][1:], separators))
    shown = lines_of(cli("diff", "old.py", "new.py", "--data", jsonl(Path("r.jsonl"), [row])).out)

    assert "555.0102" in shown["in"] and "555.0102" in shown["old"]


@pytest.mark.parametrize(("new", "shown"), [("X", "aXa"), ("b", '"} (unchanged)')])
def test_one_letter_of_a_text_without_spaces_is_shown(cli, new, shown):
    body = f'return {{"v": row["v"].replace("b", "{new}")}}'
    saved(operator("map", body), [], [{"v": "a" * 2010 + "b" + "a" * 2000}], "replace b")

    assert shown in lines_of(cli("review", "op.py").out)["out"]
