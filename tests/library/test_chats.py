"""One way to the text of a chat, whatever shape its messages have."""

import json
import random

import pytest

import opwright
from opwright.serving import Serving

ALL = "messages[].content"
IMAGE = {"type": "image_url", "image_url": {"url": "https://example.net/A.png"}}


def says(role, content, **more):
    return {"role": role, "content": content, **more}


def chat(word):
    """With the word in every place that holds text."""
    arguments = json.dumps({"To": [word], "N": 1})
    call = {"id": "C1", "type": "function", "function": {"name": "Send", "arguments": arguments}}
    return [
        says("system", word),
        says("user", [IMAGE, {"type": "text", "text": word}, word]),
        {"role": "assistant", "tool_calls": [call], "reasoning_content": word},
        says("tool", word, tool_call_id="C1"),
        says("assistant", [{"type": "tool_use", "name": "Send", "input": {"To": word}}]),
        says("user", [{"type": "tool_result", "content": [{"type": "text", "text": word}]}]),
        {"from": "human", "value": word},
        {"from": "function_call", "value": json.dumps({"name": "Send", "arguments": {"To": word}})},
    ]


class Model(Serving):
    def __init__(self, answer):
        self.answer, self.prompts = answer, []

    def ask(self, prompts, system_prompt):
        self.prompts += prompts
        return [self.answer]


@pytest.mark.parametrize(
    "name, before, after",
    [("lower_text", "OAR", "oar"), ("mask_contacts", "a@example.net", "[EMAIL]")],
)
def test_an_edit_reaches_every_text_and_nothing_else(run, name, before, after):
    assert run(name, [{"messages": chat(before)}], input_key=ALL)[0] == [{"messages": chat(after)}]


def test_a_filter_reads_every_text_and_nothing_else(run):
    rows = [{"messages": [message]} for message in chat("oar")]

    assert run("drop_listed_words", rows, input_key=ALL, words=["oar"])[0] == []
    assert run("drop_listed_words", rows, input_key=ALL, words=["png", "C1", "user"])[0] == rows


def test_a_path_picks_roles_by_either_name(run):
    turns = [
        says("system", "A"),
        says("user", "B"),
        {"from": "human", "value": "C"},
        says("assistant", "D"),
    ]

    def lowered(path):
        [row], _ = run("lower_text", [{"messages": turns}], input_key=path)
        return "".join(turn.get("content") or turn["value"] for turn in row["messages"])

    assert lowered("messages[role=user].content") == lowered("messages[from=human].value") == "AbcD"
    assert lowered("messages[role=system,gpt].content") == "aBCd"
    with pytest.raises(opwright.InputError, match="is in no row"):
        run("lower_text", [{"messages": turns}] * 2, input_key="messages[role=usr].content")


def test_a_role_is_picked_in_a_check_too():
    row = {"messages": [says("system", "Be brief"), says("user", [{"type": "text", "text": "Hi"}])]}
    examples = [{"input": row, "output": {"char_count": 2}}]
    options = {"input_key": "messages[role=user].content"}

    assert (
        opwright.check("measure_text", [row], examples=examples, options=options).verdict
        == "verified"
    )


@pytest.mark.parametrize("path", [ALL, "messages"])
def test_a_judge_sees_the_roles(run, path):
    model = Model("4")
    run("llm_score", [{"messages": chat("oar")[:3]}], input_key=path, llm_serving=model)

    assert (
        "system: oar\n\nuser: oar\noar [attachment]\n\nassistant (calls Send): {"
        in model.prompts[0]
    )


@pytest.mark.parametrize(
    "reply",
    [
        'The form is {"people": []}. Here: {"people": ["Morag"]}',
        '```json\n{"people": ["Ian"]}\n```\nNo, wait:\n```json\n{"people": ["Morag"]}\n```',
        'Like {"people": [...]}, so {"people": ["Morag"]} [1]',
        '{"people": []}\n\nThat was the form. Final answer: {"people": ["Morag"]}',
        '{"people": ["Morag"]}\n\nWith nobody it would be {"people": []}.',
    ],
)
def test_the_answer_is_told_from_other_json_in_a_reply(run, reply):
    rows, _ = run("llm_extract", [{"text": "x"}], fields=["people"], llm_serving=Model(reply))

    assert rows[0]["people"] == ["Morag"]


def test_a_first_try_does_not_stand_in_for_an_answer_that_was_cut_off(run):
    model = Model('Say {"people": []}. So: {"people": ["Mor')

    assert run("llm_extract", [{"text": "x"}], fields=["people"], llm_serving=model)[0] == []


def test_chats_that_share_a_long_system_prompt_are_not_near_duplicates(run):
    chance = random.Random(0)

    def words(count):
        return " ".join(f"{chance.getrandbits(24):x}" for _ in range(count))

    system, questions = says("system", words(400)), [words(12) for _ in range(200)]
    rows = [{"messages": [system, says("user", text)]} for text in questions]
    copy = {"messages": [system, says("user", questions[0].upper() + "!")]}

    assert run("dedup_similar", [*rows, copy], input_key=ALL)[0] == rows


@pytest.mark.parametrize("name", ["dedup_exact", "dedup_similar"])
def test_chats_that_differ_only_in_an_image_or_a_system_prompt_both_stay(run, name):
    text = {"type": "text", "text": "What is this?"}
    rows = [{"messages": [says("user", [text, IMAGE | {"image_url": url}])]} for url in "aba"]
    rows += [
        {"messages": [says("system", role), says("user", [text])]} for role in ("Poet", "Cook")
    ]

    assert run(name, rows, input_key=ALL)[0] == rows[:2] + rows[3:]


def test_chat_formats_go_there_and_back(run):
    alpaca = {
        "id": 1,
        "instruction": "B?",
        "input": "",
        "output": "b",
        "system": "S",
        "history": [["A?", "a"]],
    }
    [sharegpt], _ = run("convert_chat", [alpaca], to="sharegpt")
    [openai], _ = run("convert_chat", [sharegpt])

    assert [turn["from"] for turn in sharegpt["conversations"]] == ["system", *["human", "gpt"] * 2]
    assert (list(openai), openai["messages"][3]) == (["id", "messages"], says("user", "B?"))
    assert run("convert_chat", [openai], to="alpaca")[0] == [alpaca]


def test_tool_calls_go_there_and_back(run):
    call = {"from": "function_call", "value": '{"name": "tide", "arguments": {"port": "Oban"}}'}
    row = {"conversations": [call, {"from": "observation", "value": "high"}]}
    [openai], _ = run("convert_chat", [row])
    asked, answered = openai["messages"]

    assert asked["tool_calls"][0]["function"] == {"name": "tide", "arguments": '{"port": "Oban"}'}
    assert answered == says("tool", "high", tool_call_id=asked["tool_calls"][0]["id"])
    assert run("convert_chat", [openai], to="sharegpt")[0] == [row]


@pytest.mark.parametrize(
    "row, to, cause",
    [
        ({"messages": [says("user", [IMAGE])]}, "sharegpt", "more than text"),
        ({"messages": chat("x")[2:4]}, "alpaca", "no place for tool calls"),
        ({"messages": [says("user", "x")]}, "alpaca", "the assistant last"),
        ({"messages": '[{"role": "user"}]'}, "openai", "run parse_json"),
        ({"text": "x"}, "openai", "has no messages"),
    ],
)
def test_what_a_format_cannot_hold_is_set_aside(run, row, to, cause):
    rows, [reason] = run("convert_chat", [row], to=to)

    assert not rows and cause in reason
