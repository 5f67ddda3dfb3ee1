import json
from pathlib import Path

import opwright
from tests.helpers import jsonl, operator

FINDS = (
    "import re\nfound = re.search(r'#(\\d{6})', row['text'])\nreturn {'order': found and found[1]}"
)
CHAT = "Hello, I have been waiting for a long while now and would like to hear what became of {}"
SAID = ["order #{}", "my parcel", "the 2 shirts", "order no. {}"]
ROWS = [{"text": CHAT.format(SAID[n % 4].format(100_000 + 7 * n))} for n in range(40)]
EXAMPLES = [
    {"input": ROWS[0], "output": {"order": "100000"}},
    {"input": ROWS[1], "output": {"order": None}},
]


def test_a_null_of_a_text_that_holds_a_number_like_the_others_is_asked_about():
    Path("op.py").write_text(operator("map", FINDS))
    (question,) = opwright.review("op.py", ROWS, examples=EXAMPLES).questions

    assert "order no." in question.input["text"] and question.rows == 10
    assert "shaped like the results of other rows" in question.why


def test_all_that_review_prints_can_be_given_back_as_answers(cli):
    Path("op.py").write_text(operator("map", FINDS))
    data = jsonl(Path("rows.jsonl"), ROWS[:3])
    Path("answers.json").write_text(cli("review", "op.py", "--data", data, "--json").out)

    assert "are saved" in cli("fix", "op.py", "--data", data, "--examples", "answers.json").out
    assert json.loads(Path("op.opwright.json").read_text())["examples"]
