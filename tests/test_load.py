import copy
import subprocess
import sys

import pytest

import opwright
from tests.helpers import ROWS, operator

CHAT = [
    {"messages": [{"content": "Hi"}, {"content": "A MUCH LONGER TURN"}], "meta": {"src": "WEB"}}
]


def test_operators_chain_and_leave_the_callers_rows_alone(tmp_path):
    (tmp_path / "op.py").write_text(operator("map", "row['tags'].append(row.pop('id'))\nreturn {}"))
    rows = [{"id": 1, "text": "A", "tags": []}, {"id": 2, "text": "a", "tags": []}]
    original = copy.deepcopy(rows)
    chain = opwright.load("op.py") >> opwright.load("lower_text") >> opwright.load("dedup_exact")

    assert list(chain(rows)) == [{"text": "a", "tags": [1]}]
    assert rows == original


def test_a_row_set_aside_is_skipped_with_a_warning(tmp_path):
    body = "if row['id'] == 2:\n    raise RejectRow('odd')\nreturn True"
    (tmp_path / "op.py").write_text(operator("keep", body))

    with pytest.warns(UserWarning, match="row 2 was set aside: odd"):
        assert [row["id"] for row in opwright.load("op.py")(ROWS)] == [1, 3]


def test_a_model_backed_operator_is_served_by_the_configured_model(model):
    model.fallback = lambda prompt: "sport"

    assert [row["topic"] for row in opwright.load("llm_label")(ROWS)] == ["sport"] * 3


@pytest.mark.parametrize(
    "name, options, message",
    [
        ("lower_txt", {}, "library has lower_text"),
        ("lower_text", {"key": 1}, "input_key, output_key"),
    ],
)
def test_mistakes_are_explained(name, options, message):
    with pytest.raises(opwright.InputError, match=message):
        opwright.load(name, **options)


def test_input_key_can_be_a_path():
    def run(name, rows=CHAT, **options):
        return list(opwright.load(name, **options)(rows))

    assert run("keep_by_length", input_key="messages[].content", min_length=21) == CHAT
    assert run("keep_by_length", input_key="messages[].content", min_length=22) == []
    assert run("lower_text", input_key="meta.src") == [{**CHAT[0], "meta": {"src": "web"}}]
    assert run("lower_text", input_key="messages[].content")[0]["messages"] == [
        {"content": "hi"},
        {"content": "a much longer turn"},
    ]
    assert run("dedup_exact", CHAT * 2, input_key="meta.src") == CHAT
    assert run("count_values", input_key="meta.src") == [{"meta.src": "WEB", "count": 1}]
    assert run("lower_text", [{"a.b": "X", "a": {"b": "Y"}}], input_key="a.b") == [
        {"a.b": "x", "a": {"b": "Y"}}
    ]


def test_importing_the_package_is_light():
    code = (
        "import sys, opwright; print({'pydantic', 'litellm', 'rich', 'asyncio'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
