"""Which of the JSON values in a reply is the answer."""

import pytest

import opwright
from opwright.serving import Serving

ANSWER, OTHER = '{"people": ["Ann"]}', '{"people": []}'


class Replying(Serving):
    def __init__(self, reply):
        self.reply = reply

    def ask(self, prompts, system_prompt):
        return [self.reply]


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{ANSWER}\n```\nIf there were none, I would give {OTHER}",
        f"{ANSWER}\nFor example, another text might give {OTHER}",
        f"For example, {OTHER} has nobody, but here it is {ANSWER}",
        f"{OTHER} Wait, correction: {ANSWER}",
        f"If I list them, it would be {ANSWER}",
    ],
)
def test_an_illustration_or_a_first_try_is_not_the_answer(reply):
    extract = opwright.load("llm_extract", fields=["people"])
    extract.llm_serving = Replying(reply)

    assert extract.map({"text": "Ann flew."}) == {"people": ["Ann"]}
