import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright.code.replies import parse_reply, without_reasoning
from opwright.code.syntax import parse
from tests.helpers import RIGHT, WRONG
from tests.scripted import fenced

F = "```"
WITH_FENCES = f'''def map(self, row):
    """Strips fences such as
{F}
    and
    {F}python
    """
    return {{"text": row["text"].replace("{F}", "")}}'''
WITH_TAGS = """def map(self, row):
    # drop everything up to </think>
    return {"text": re.sub(r"<think>.*?</think>", "", row["text"]).split("</think>")[-1]}"""

REPLIES = {
    "fenced": fenced(RIGHT),
    "no language": f"{F}\n{RIGHT}\n{F}",
    "tildes": f"~~~py\n{RIGHT}\n~~~",
    "four backticks": f"`{F}Python\n{RIGHT}\n`{F}",
    "windows line ends": fenced(RIGHT).replace("\n", "\r\n"),
    "fence after prose": f"Here it is: {F}python\n{RIGHT}\n{F}",
    "fence after the code": f"{F}python\n{RIGHT}{F}",
    "prose after the fence": f"{F}python\n{RIGHT}\n{F} That is all.",
    "indented in a list": "1. Code:\n" + "".join(f"   {s}\n" for s in fenced(RIGHT).split("\n")),
    "among other blocks": f'{F}json\n{{"a": 1}}\n{F}\n{fenced(RIGHT)}\n{fenced("print(op.map(r))")}',
    "old code quoted first": fenced(WRONG, "This is wrong:") + fenced(RIGHT, "\nFixed:"),
    "usage left open": f"{fenced(RIGHT)}\n{F}python\nprint(",
    "reasoning": f"<think>{fenced(WRONG)}\n</think>{fenced(RIGHT)}",
    "reasoning with only a closing tag": f"{fenced(WRONG)}</think>{F}python\n{RIGHT}\n{F}",
    "fence left open in reasoning": f"<think>{F}python\ndef map(\n</think>\n{fenced(RIGHT)}",
    "reasoning, then no fence": f"{fenced(WRONG)}\n</think>\n<answer>\n{RIGHT}\n</answer>",
    "tag named in prose afterwards": f"{fenced(RIGHT)}\nIt ignores `</think>` tags.",
    "tags in prose afterwards": f"{fenced(RIGHT)}\nIt strips <think>...</think> blocks.",
    "fence in mid-sentence": f"Here you go {F}python\n{RIGHT}\n{F}",
    "alternative afterwards": fenced(RIGHT) + fenced(WRONG, "\nAlternatively, with NLTK:"),
    "bracketed reasoning": f"[THINK]{fenced(WRONG)}\n[/THINK]{fenced(RIGHT)}",
    "many blank lines": "Sure" + "\n" * 100_000 + " " * 100_000 + fenced(RIGHT),
    "no fence": RIGHT,
    "no fence, in prose": f"Sure.\n\n{RIGHT}\n\nIt counts the words, I think.",
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_only_the_operator_is_taken(reply):
    parsed = parse_reply(reply)

    assert (parsed.code, parsed.cut_off) == (RIGHT + "\n", False)


@pytest.mark.parametrize(
    "reply, hit_limit",
    [
        (f"{F}python\ndef map(self, row):\n    n = 1\n", False),
        (f"{fenced(WRONG)}\nBetter:\n{F}python\n{RIGHT}", False),
        (f"<think>Perhaps {fenced(WRONG)}", False),
        (f"{fenced(WRONG)}\nNo, that is wrong:\n{F}python\nimport", True),
        (RIGHT, True),
        ("Let me think about", True),
    ],
)
def test_a_reply_that_stops_early_is_cut_off(reply, hit_limit):
    assert parse_reply(reply, hit_limit).cut_off


def test_the_old_code_quoted_after_the_fix_is_not_the_answer():
    assert (
        parse_reply(fenced(RIGHT) + fenced(WRONG, "\nIt was:"), earlier=WRONG).code == RIGHT + "\n"
    )


def test_broken_code_is_handed_on_so_that_its_error_can_be_shown():
    assert parse_reply(fenced("def map(self, row)\n    return {}")).code.startswith("def map")


def test_the_prose_is_what_stands_outside_code_and_reasoning():
    assert parse_reply(f"hmm</think>The key is wrong.{fenced(RIGHT)}").prose == "The key is wrong."


prose = st.text(st.characters(exclude_characters="`~<", exclude_categories=["Cs"])).map(
    "{}\n".format
)
other_block = st.sampled_from(['{"a": 1}', "$ pip install x", "op = Op()"]).map(
    lambda c: fenced(c) + "\n"
)
filler = st.lists(prose | other_block, max_size=4).map("".join)
operators = st.sampled_from([RIGHT, WITH_FENCES, WITH_TAGS])


@given(
    st.sampled_from(["", f"<think>{fenced(WRONG)}\n</think>", "</think>"]),
    filler,
    operators,
    filler,
)
def test_the_operator_arrives_whole_whatever_surrounds_it(reasoning, before, code, after):
    parsed = parse_reply(f"{reasoning}{before}{fenced(code)}\n{after}")

    assert (parsed.code, parsed.cut_off) == (code + "\n", False)


@given(operators, st.data())
def test_no_start_of_a_reply_passes_for_whole_code(code, data):
    reply = fenced(code)
    parsed = parse_reply(reply[: data.draw(st.integers(0, len(reply) - 1))])

    assert parsed.cut_off or not parsed.code or parse(parsed.code) is None


@given(st.lists(st.text() | st.sampled_from([F, "\n", "</think>", "<think>", "def map(", "\0"])))
def test_code_is_only_ever_taken_from_the_reply(parts):
    reply = "".join(parts)

    assert set(parse_reply(reply).code) <= set(reply + "\n")


@pytest.mark.parametrize(
    "answer, value",
    [
        ("maybe sad</think>happy", "happy"),
        ("<think>hm</think>\n<answer>happy</answer>", "happy"),
        ("[THINK]hm[/THINK]happy", "happy"),
        (" happy\n", "happy"),
        ("<think>it could be", None),
        ("sad, or not. </think>\n\nhappy", "happy"),
        ("Close it with </think> at the end.", "Close it with </think> at the end."),
        ("Tags like <think>x</think> hide it", "Tags like <think>x</think> hide it"),
    ],
)
def test_reasoning_never_becomes_a_value(answer, value):
    assert without_reasoning(answer) == value
