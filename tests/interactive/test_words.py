import pytest

from opwright.interactive.controller import read_command
from opwright.interactive.keys import read_key


@pytest.mark.parametrize(
    ("reply", "command"),
    [
        ('{"command": "test"}', "test"),
        ('Sure:\n```json\n{"command": "finish", "question": null}\n```', "finish"),
        ('<think>{"command": "finish"}?</think>{"command": "write_code"}', "write_code"),
        ('{"command": "ask_user", "question": "Which {field}?"}', "ask_user"),
        ('{"command": "ask_user"}', None),
        ('{"command": "finish"} or {"command": "test"}', None),
        ('{"command": "deploy"}', None),
        ('{"command": "finish"', None),
        ("finish", None),
        ('{"a":' * 3000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_only_one_whole_command_is_read(reply, command):
    assert getattr(read_command(reply), "command", None) == command


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("R", ("r", "")),
        ("quit", ("q", "")),
        ("c12", ("c", "12")),
        ("f keep Case", ("f", "keep Case")),
        ("y", ("?", "")),
        ("a row is wrong", ("", "")),
        ("run it on upper case too", ("", "")),
        ("好", ("", "")),
    ],
)
def test_a_sentence_is_never_taken_for_a_key(line, key):
    assert read_key(line) == key
