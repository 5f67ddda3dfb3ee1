import copy
import subprocess
import sys

import pytest

import opwright
from tests.export.cases import SWALLOWS
from tests.helpers import ROWS, operator
from tests.scripted import completion, failure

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
        output = (opwright.load("op.py") >> opwright.load("dedup_exact"))(ROWS)
        assert [row["id"] for row in output] == [1, 3]
    assert output.rejects == [{"line": 2, "operator": "Op", "reason": "odd", "row": ROWS[1]}]


def test_a_failed_call_never_becomes_a_value(tmp_path, model):
    (tmp_path / "op.py").write_text(SWALLOWS[1])
    model.fallback = lambda prompt: "calm" if prompt == "Three" else completion("ca", "length")

    with pytest.warns(UserWarning, match="was set aside"):
        assert list(opwright.load("op.py")(ROWS)) == [{**ROWS[1], "mood": "calm"}]
    model.fallback = lambda prompt: failure(401)
    with pytest.raises(opwright.ModelError):
        opwright.load("op.py").map(ROWS[0])


def test_rows_without_the_field_are_refused_before_any_is_given():
    mask, bodies = opwright.load("mask_contacts"), [{"body": "a@example.com"}] * 2

    with pytest.raises(opwright.InputError, match="read is 'body'"):
        next(mask(bodies))
    with pytest.raises(opwright.InputError, match="read is 'body'"):
        next(opwright.load("dedup_exact").transform(bodies))
    with pytest.warns(UserWarning, match="read is 'body'"):
        assert list(mask(bodies[:1])) == bodies[:1]
    assert list(opwright.load("mask_contacts", allow_missing_fields=True)(bodies)) == bodies
    # some rows may lack it, in this batch and in later ones
    assert list(mask(iter(bodies + ROWS))) == bodies + ROWS
    assert list(mask(bodies)) == bodies


def test_the_field_that_is_judged_is_the_one_it_reads_now():
    lower, bodies = opwright.load("lower_text"), [{"body": "A"}] * 2
    lower.input_key = lower.output_key = "body"

    assert list(lower(bodies)) == [{"body": "a"}] * 2
    with pytest.raises(opwright.InputError, match="'meta.src', which is in no row"):
        next(opwright.load("count_values", input_key="meta.src")(bodies))


def test_the_method_itself_follows_a_path():
    row = {"id": 1, "messages": [{"content": "Hi. Write to a@example.com"}, {"content": "Yes"}]}
    before, path = copy.deepcopy(row), "messages[].content"
    mask, measure, keep, split, dedup = (
        opwright.load(name, input_key=path)
        for name in (
            "mask_contacts",
            "measure_text",
            "keep_by_length",
            "split_sentences",
            "dedup_exact",
        )
    )
    other = {"messages": [{"content": "No"}]}

    assert "a@example.com" not in str(mask.map(row))
    assert [mask.map(row)] == list(mask([row]))
    assert [measure.map(row)] == list(measure([row]))
    assert (keep.keep(row), keep.keep(other)) == (True, False)
    assert list(split.expand(row)) == list(split([row])) != []
    assert list(dedup.transform([row, other, row])) == [row, other]
    assert row == before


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


def through(name, path, rows, **options):
    return list(opwright.load(name, input_key=path, allow_missing_fields=True, **options)(rows))


def test_a_stream_and_an_expand_edit_through_a_path():
    rows = [{"meta": {"text": "Same start. " + end}} for end in ("One.", "Two.")] + [{"id": 1}]
    pieces = through("split_sentences", "meta.text", rows[:1], output_key="meta.text")

    assert through("dedup_passages", "meta.text", rows, min_length=5) == [
        rows[0],
        {"meta": {"text": "Two."}},
        {"id": 1},
    ]
    assert pieces == [{"meta": {"text": "Same start."}}, {"meta": {"text": "One."}}]
    assert through("explode_list", "a.b", [{"a": {"b": [1, 2]}}], output_key="a.b") == [
        {"a": {"b": 1}},
        {"a": {"b": 2}},
    ]


def test_one_result_cannot_replace_several_texts():
    with pytest.raises(ValueError, match="reaches 2 values .* Set output_key"):
        through("dedup_passages", "messages[].content", CHAT * 2)
    assert through("dedup_passages", "messages[].content", CHAT * 2, output_key="new")[1] == {
        **CHAT[0],
        "new": "Hi",
    }


def test_a_path_leaves_no_trace_and_takes_no_field_away():
    rows = [{"a.b": 1, "a": {"b": 1}}, {"a": {"b": 2}}, {"a": {"b": float("nan")}}, {"id": 1}]

    assert through("dedup_exact", "a.b", rows) == rows
    assert through("count_values", "a.b", rows[3:]) == [{"a.b": None, "count": 1}]


def test_a_map_fills_a_path_that_is_missing():
    rows = [{"meta": {"id": 1}}, {"meta": None}, {}]
    filled = [{"meta": {"id": 1, "src": "other"}}] + [{"meta": {"src": "other"}}] * 2

    assert through("fill_missing", "meta.src", rows) == filled
    assert through("map_values", "meta.src", rows, table={}) == rows
    assert through("fill_missing", "all[].x", [{"all": [{"x": 1}, {}]}]) == [
        {"all": [{"x": 1}, {"x": "other"}]}
    ]


def test_a_map_in_place_sees_each_value_alone(model):
    model.fallback = lambda prompt: "new"
    path = "messages[].content"

    assert through("parse_json", "args[]", [{"args": ["1", "[2]"]}]) == [{"args": [1, [2]]}]
    assert through("lower_text", "args[]", [{"args": ["A", 1]}]) == [{"args": ["a", 1]}]
    assert through("llm_rewrite", path, CHAT, output_key=path)[0]["messages"][1]["content"] == "new"
    assert len(model.requests) == 2


def test_a_map_on_a_path_can_change_its_row(tmp_path):
    body = "del row['messages']\nrow[self.input_key] += '!'\nreturn {}"
    (tmp_path / "op.py").write_text(operator("map", body) + "    input_key = 'meta.src'\n")

    assert list(opwright.load("op.py")(CHAT)) == [{"meta": {"src": "WEB!"}}]


def test_importing_the_package_is_light():
    code = (
        "import sys, opwright; print({'pydantic', 'litellm', 'rich', 'asyncio'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
