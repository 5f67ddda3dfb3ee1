"""The fields of the well-known instruction sets become part of the chat, or set the row aside."""

import pytest

ASK, SAY = {"role": "user", "content": "When?"}, {"role": "assistant", "content": "In May."}
RULE = {"role": "system", "content": "Be brief."}
PAIR = {"instruction": "When?", "output": "In May."}


def asks(text):
    return {"role": "user", "content": text}


@pytest.mark.parametrize(
    ("row", "messages"),
    [
        (
            {"instruction": "When?", "context": "It opens in May.", "response": "In May."},
            [asks("When?\n\nIt opens in May."), SAY],
        ),
        (PAIR | {"context": ["A.", "B."], "input": 0}, [asks("When?\n\nA.\nB.\n\n0"), SAY]),
        (PAIR | {"question": "Which month?"}, [asks("When?\n\nWhich month?"), SAY]),
        ({"prompt": "When?", "input": "A.", "completion": "In May."}, [asks("When?\n\nA."), SAY]),
        (
            {"system_prompt": "Be brief.", "question": "When?", "response": "In May."},
            [RULE, ASK, SAY],
        ),
        ({"query": "When?", "response": "In May."}, [ASK, SAY]),
        ({"inputs": "When?", "targets": "In May."}, [ASK, SAY]),
        (PAIR | {"system_message": "Be brief."}, [RULE, ASK, SAY]),
        (PAIR | {"chat_history": [ASK, SAY]}, [ASK, SAY, ASK, SAY]),
        (PAIR | {"reasoning": "Spring."}, [ASK, SAY | {"reasoning_content": "Spring."}]),
        (PAIR | {"system": [{"type": "text", "text": "Be brief."}]}, [RULE, ASK, SAY]),
        (PAIR | {"systemInstruction": {"parts": [{"text": "Be brief."}]}}, [RULE, ASK, SAY]),
        ({"system": "Be brief.", "messages": [RULE, ASK, SAY]}, [RULE, ASK, SAY]),
        (
            {"system": "Be kind.", "messages": [RULE, ASK, SAY]},
            [RULE | {"content": "Be kind."}, RULE, ASK, SAY],
        ),
        ({"messages": [ASK, SAY, ASK], "response": "In May."}, [ASK, SAY, ASK, SAY]),
    ],
)
def test_every_part_of_a_chat_reaches_its_messages(run, row, messages):
    assert run("convert_chat", [row]) == ([{"messages": messages}], [])


@pytest.mark.parametrize(
    "more", [{"context": ""}, {"context": None}, {"prompt": "### Task\nWhen?"}, {"topic": "time"}]
)
def test_what_adds_nothing_stays_out_of_the_messages(run, more):
    assert run("convert_chat", [PAIR | more])[0] == [more | {"messages": [ASK, SAY]}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"question": "When?", "choices": ["May", "June"], "answer": 0}, "its choices"),
        (PAIR | {"system": [{"type": "image"}]}, "its system is not text"),
        (PAIR | {"history": '[["A?", "a"]]'}, "its history is not a list"),
        ({"messages": [ASK, SAY], "context": "It opens in May."}, "its context is in none"),
    ],
)
def test_a_part_that_has_no_place_sets_the_row_aside(run, row, cause):
    rows, [reason] = run("convert_chat", [row])

    assert not rows and cause in reason
