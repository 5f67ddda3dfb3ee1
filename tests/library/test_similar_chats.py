"""A preamble in the user's turn makes no two chats alike, and hides no copy."""

import random

import pytest

TASK = (
    "Decide whether the guest who wrote this note was pleased with the stay or not. Weigh the "
    "whole note, and look out for irony and for praise that is taken back. Reply with one word."
)
NOTES = [
    (f"The {thing} was {word}.", label)
    for thing in ["soup", "porter", "lift", "garden", "sofa", "bar", "towel", "bill", "gym", "desk"]
    for word, label in [("fine", "yes"), ("grim", "no"), ("superb", "yes"), ("dreadful", "no")]
]
LAYOUTS = ["{task}\n\n{note}", "{task} Note: {note}", "{note}\n{task}", "{task} {note} {task}"]


def chat(question, answer):
    turns = [("user", question), ("assistant", answer)]
    return {"messages": [{"role": role, "content": text} for role, text in turns]}


def words(seed, count):
    chance = random.Random(seed)
    return " ".join(f"{chance.getrandbits(24):x}" for _ in range(count))


@pytest.fixture(params=[0.7, 0.9])
def kept(run, request):
    options = {"input_key": "messages[].content", "threshold": request.param}
    return lambda rows: run("dedup_similar", rows, **options)[0]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_short_questions_under_one_instruction_stay_and_their_copies_go(kept, layout):
    rows = [chat(layout.format(task=TASK, note=note), label) for note, label in NOTES]
    copies = [
        chat(layout.format(task=TASK, note=note.upper().replace(".", "!")), f"{label}.")
        for note, label in NOTES
    ]

    assert kept(rows + copies) == rows


@pytest.mark.parametrize("between", ["\n\n", ". "])
def test_a_copy_with_a_word_changed_is_found_among_chats_with_its_preamble(kept, between):
    preamble = words("preamble", 400) + between
    rows = [chat(preamble + words(n, 60), "yes") for n in range(50)]
    copies = [chat(f"{preamble}{words(n, 59)} other", "yes") for n in range(50)]

    assert kept(rows + copies) == rows


def test_a_preamble_needs_no_punctuation(kept):
    rows = [chat(f"{words('preamble', 400)} {words(n, 12)}", "yes") for n in range(20)]

    assert kept(rows + rows) == rows


def test_chinese_questions_under_one_instruction_stay(kept):
    task = (
        "请判断下面这条顾客留言的态度是满意还是不满意。注意反话和否定，只回答一个词，不要解释。" * 3
    )
    rows = [chat(f"{task}{thing}很好。", "满意") for thing in ("房间", "早餐", "服务", "位置")]

    assert kept(rows + rows) == rows


def test_another_label_is_no_copy(kept):
    rows = [chat(TASK, "yes"), chat(TASK, "no")]

    assert kept(rows) == rows


def test_small_changes_to_a_chat_are_copies(kept):
    answer = words("answer", 150)
    rows = [chat(TASK, answer), chat("What is a tide?", words("tide", 150))]
    copies = [
        chat(TASK.replace("pleased", "happy"), answer),
        chat(f"{TASK}\nThank you!", answer),
        chat(TASK, f"Sure. {answer}"),
        chat("What's a tide?", words("tide", 150)),
    ]

    assert kept(rows + copies) == rows
