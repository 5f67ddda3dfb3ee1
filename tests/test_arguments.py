from pathlib import Path

import pytest

from opwright.cli.main import COMMANDS, build_parser


@pytest.mark.parametrize("name", COMMANDS)
def test_no_flag_of_any_command_forgets_its_first_value(name, capsys):
    command = build_parser(name)._subparsers._group_actions[0].choices[name]
    for action in command._actions:
        if not action.option_strings or action.nargs == 0:
            continue
        flag = action.option_strings[0]
        values = ["a=1", "a=2"] if "=" in (action.metavar or "") else [*(action.choices or "12")]
        for other in (*command._actions, *command._mutually_exclusive_groups):
            other.required = False
        try:
            parsed = command.parse_args([flag, values[0], flag, values[1]])
        except SystemExit:
            assert f"argument {flag}: " in (error := capsys.readouterr().err)
            assert "takes one value" in error or "two values" in error
        else:
            assert getattr(parsed, action.dest) == values[:2]


def test_a_name_is_refused_as_both_an_option_and_a_file(cli):
    done = cli("check", "lower_text", "--set", "a=1", "--file", "a=x.txt")

    assert done.status == 2 and "'a' is given two values" in done.err


def test_every_examples_file_counts_and_a_repeat_of_one_value_is_harmless(cli):
    Path("a.yaml").write_text("- {input: {text: A}, output: {text: wrong}}")
    Path("b.jsonl").write_text('{"input": {"text": "B"}, "output": {"text": "b"}}')
    flags = ("--timeout", 5, "--set", "input_key=text") * 2

    assert cli("check", "lower_text", "--examples", "b.jsonl", *flags).status == 0
    assert cli("check", "lower_text", "--examples", "a.yaml", "--examples", "b.jsonl").status == 1
