"""A reply that only names an operator becomes a copy of it."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright
from opwright.authoring.history import Matches
from opwright.authoring.request import Request
from opwright.authoring.steps.prompting import write_messages
from opwright.authoring.steps.reuse import offer, reused
from opwright.authoring.steps.worked_answers import choose
from opwright.code.calls import CallError
from opwright.code.copying import literal, parameters
from opwright.code.replies import parse_reply
from opwright.code.syntax import defaults, operator_class, reads_tables
from opwright.commands.setup import Setup, new_session
from opwright.library.builtin import built_in
from tests.helpers import RIGHT
from tests.scripted import completion, fenced

CALL = 'KeepByLength(input_key="body", min_length=5)'
TARGET = "drop rows whose body is too short, under a length of 5 characters"
ROWS = [{"body": "tiny"}, {"body": "large"}, {"body": None}]
EXAMPLES = [{"input": ROWS[0], "output": False}, {"input": ROWS[1], "output": True}]


def copy(reply, language="en", options=None, files=None):
    wanted = Request(target=TARGET, language=language, options=options or {}, files=files or {})
    found = reused(reply, parse_reply(reply), wanted, ["keep_by_length"])
    return found and found.code


def settings(code):
    return defaults(operator_class(ast.parse(code)))


def description(code):
    return ast.get_docstring(operator_class(ast.parse(code)))


def write(model, *replies, **options):
    model.replies = list(replies)
    return opwright.write(TARGET, ROWS, examples=EXAMPLES, **options)


@pytest.mark.parametrize(
    "reply",
    [
        CALL,
        fenced(f"# name: DropShortBodies\n{CALL}"),
        f"`{CALL}`.",
        f"Use this: {CALL}",
        fenced(CALL, "It fits (exactly).") + "\nThat is all (really)",
        f"<think>DropEmpty()\n</think>\n{CALL}",
        "keep_by_length('body', 5)  # five (or more)",
        fenced('KeepByLength(\r\n  input_key="body",\r\n  min_length=5, max_length=...,\r\n)'),
        fenced(f"from opwright import KeepByLength\nop = {CALL}"),
        fenced(f'def keep(self, row):\n    """Long enough."""\n    return {CALL}.keep(row)'),
        f"import KeepByLength\ndef keep(self, row):\n    op = {CALL}\n    return op.keep(row)",
        'def keep(self, row):\n    return keep_by_length(row, input_key="body", min_length=5)',
    ],
)
def test_the_ways_to_name_an_operator(reply):
    original = settings(built_in()["keep_by_length"].source)

    assert settings(copy(reply)) == original | {"input_key": "body", "min_length": 5}


@pytest.mark.parametrize(
    "reply",
    [
        f"{CALL}\n{fenced(RIGHT)}",
        f"I cannot use `{CALL}` for this.",
        f"{CALL} >> DropEmpty()",
        "def KeepByLength(row):\n    return 1\ndef keep(self, row):\n    return KeepByLength(row)",
        "def keep(self, row):\n    return bool(row)",
    ],
)
def test_what_is_not_a_reuse(reply):
    assert copy(reply) is None


def test_not_before_a_dropping_operator_is_a_hand_over_only_if_it_is_called_by_itself():
    def reuse(use):
        reply = f"def keep(self, row):\n    drop = DropEmpty('body')\n    return not {use}"
        return reused(reply, parse_reply(reply), Request(target=TARGET), ["drop_empty"])

    assert "A copy of drop_empty" in reuse("drop(row)").code
    for use in ("drop.keep(row)", "drop(row) and row['id'] > 3"):
        with pytest.raises(CallError, match="inside a method"):
            reuse(use)


@pytest.mark.parametrize(
    "reply, fault",
    [
        ("KeepByLenght()", "no operator KeepByLenght. .* one of: KeepByLength"),
        ("KeepByLength(minimum=5)", "takes no minimum. Its arguments are: input_key, min_length"),
        ("KeepByLength(**{})", r"takes no \*\*"),
        (f"KeepByLength({'1, ' * 20})", "too many values"),
        ("KeepByLength(min_length=len('ab'))", "min_length must be a plain value"),
        ("KeepByLength(min_length=1e999)", "min_length must be a plain value"),
        ("KeepByLength(min_length='5')", 'min_length must be a number, not "5"'),
        ("LlmLabel(labels='good, bad')", "labels must be a list"),
        ("LlmLabel(llm_serving='x')", "takes no llm_serving"),
        (f"{CALL}\nDropEmpty()", "several calls"),
        (f"def keep(self, row):\n    return not {CALL}.keep(row)", "Write it all yourself"),
        (
            "from KeepByLength import KeepByLength\n"
            f"def keep(self, row):\n    short = {CALL}\n    return not short(row)",
            "KeepByLength cannot be used inside a method",
        ),
    ],
)
def test_a_wrong_call_says_what_to_change(reply, fault):
    with pytest.raises(CallError, match=fault):
        copy(reply)


@pytest.mark.parametrize("reference", built_in().values(), ids=built_in())
def test_every_operator_can_be_called_as_offered_and_with_its_examples_options(reference):
    shown = offer(reference, "en")
    files = {name: f"{name}.csv" for name in reference.needed_files}
    offered = copy(f"{shown.class_name}({shown.arguments})", files=files)
    assert settings(offered) == settings(reference.source)
    for example in reference.examples:
        options = example.get("options", {})
        arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
        got = settings(copy(f"{reference.name}({arguments})", files=files))
        for name, value in options.items():
            assert got[name] == value or list(got[name]) == value


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_stays_a_value(text):
    code = copy(f"KeepByLength(input_key={text!r}, min_length=7)".replace("<", r"\x3c"))

    assert ast.literal_eval(literal(text)) == text
    assert (settings(code)["input_key"], settings(code)["min_length"]) == (text, 7)


def test_the_description_is_of_the_copy_in_the_requests_language():
    reference = built_in()["keep_by_length"]
    values = 'input_key="body", min_length=5'

    assert description(copy(CALL)) == (
        f"{reference.description}\n\nA copy of keep_by_length, with {values}."
    )
    assert description(copy(CALL, "zh")) == (
        f"{reference.description_zh}\n\n复制自 keep_by_length，参数为 {values}。"
    )


def test_the_users_own_arguments_win_and_must_fit():
    assert "min_length=9" in description(copy(CALL, options={"min_length": 9}))
    with pytest.raises(CallError, match="does not take cutoff"):
        copy(CALL, options={"cutoff": 9})


def test_a_copy_is_offered_checked_and_stands_alone(model, tmp_path):
    result = write(model, CALL, out="op.py")
    *earlier, last = (message["content"] for message in model.requests[0]["messages"])

    assert (result.verdict, result.usage.calls, result.input_key) == ("verified", 1, "body")
    assert list(opwright.load(tmp_path / "op.py")(ROWS)) == [ROWS[1]]
    assert "ABOUT" not in result.operator_code
    assert '\n- KeepByLength(input_key="text", min_length=' in last
    assert last.endswith("\nWrite keep.")
    assert not any("KeepByLength(input_key" in text for text in earlier)


def test_what_cannot_take_the_users_arguments_is_not_offered(model):
    write(model, CALL, options={"cutoff": 5}, need_debug=False)

    assert "KeepByLength(input_key" not in model.prompt(0)


def test_a_wrong_call_is_repaired_with_its_fault_and_the_offer_in_view(model):
    result = write(model, "KeepByLength(minimum=5)", CALL)

    assert (result.verdict, result.debug_rounds) == ("verified", 1)
    assert "takes no minimum" in model.prompt(1)
    assert "- KeepByLength(input_key" in model.prompt(1)


def test_a_model_that_repeats_its_call_is_no_longer_offered_any(model):
    wrong = CALL.replace("5", "50")
    result = write(model, wrong, wrong, wrong, max_debug_rounds=2)

    assert result.verdict == "failed"
    assert "- KeepByLength(" not in model.prompt(2)


def test_a_repair_that_gives_only_the_method_keeps_the_copys_constructor(model):
    method = 'def keep(self, row):\n    return len(row[self.input_key] or "") > self.min_length'
    result = write(model, CALL.replace("5", "4"), fenced(method))

    assert (result.verdict, result.debug_rounds) == ("verified", 1)
    assert "min_length" in parameters(result.operator_code)


def test_a_cut_off_call_never_passes(model):
    assert "cut off" in write(model, completion(CALL, "length"), need_debug=False).error


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_the_prompt_is_within_6000_characters_whatever_is_matched(language):
    rows = [{"text": f"{number:03} words ".ljust(300, "x")} for number in range(20)]
    session = new_session(Setup(rows), may_download=False, target=TARGET, language=language)
    # the model is not shown those that read tables
    shown = [name for name, found in built_in().items() if not reads_tables(found.source)]
    names = sorted(shown, key=lambda name: -len(built_in()[name].source))
    for start in range(len(names)):
        matched = names[start : start + 4]
        request, matches = session.request, Matches(names=matched)
        chosen = choose(request, matches, second_try=False)
        messages = await write_messages(request, session.context, matches, chosen)

        assert len("\n".join(message["content"] for message in messages)) <= 6000
        assert len(messages) >= 4, f"none of {matched} is short enough to show"
