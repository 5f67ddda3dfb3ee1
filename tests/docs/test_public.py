"""Whatever is public is in the manual, and whatever the manual names is there."""

import argparse
import ast
import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest

import opwright
from opwright.api import Shared
from opwright.authoring.request import Request
from opwright.cli.main import COMMANDS
from opwright.datagenflow.paths import own_seeds
from opwright.datagenflow.seeds import REQUEST_FIELDS, request_in
from opwright.models.settings import CallArguments
from opwright.runner.estimate import Estimate
from opwright.runner.summary import OperatorSummary, Summary
from opwright.sandbox.limits import Limits
from tests.docs import cli_reference
from tests.docs.blocks import MANUAL
from tests.docs.generate import GENERATED
from tests.helpers import EXAMPLES, ROOT, jsonl

TEXT = {name: page.read_text(encoding="utf-8") for name, page in MANUAL.items()}
FLAG = r"(?<![\w-])--[a-z][a-z-]*"
# of uv, uvicorn and the benchmarks
OTHERS_FLAGS = {"--python", "--project", "--host", "--peers-python", "--why", "--few", "--library"}


def table(page, header):
    """The rows of the first table that starts so, each cell as the list of its `quoted` parts."""
    body = TEXT[page].partition(f"\n| {header} |")[2].partition("\n\n")[0].splitlines()[2:]
    assert body, f"{page} has no table {header}"
    return [[re.findall("`(.+?)`", cell) for cell in row.split("|")[1:-1]] for row in body]


def column(rows, place):
    """The bare names, sorted: `--out FILE` gives --out, and `cache=False` cache."""
    return sorted(re.split("[ =]", name)[0] for row in rows for name in row[place])


def actions_of(command):
    actions = cli_reference.parser_of(command)._actions
    return [action for action in actions if action.dest != "help"]


def flags_of(command):
    return {flag for action in actions_of(command) for flag in action.option_strings}


def arguments_of(function):
    names = set(inspect.signature(function).parameters)
    packed = {"shared": Shared, "calls": CallArguments}
    return names - set(packed) | {n for p in names & set(packed) for n in packed[p].__annotations__}


def test_the_package_offers_the_names_in_the_manual_and_no_others():
    tree = ast.parse(Path(opwright.__file__).read_text())
    imports = [
        n for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and "opwright" in n.module
    ]
    typed = sorted(alias.name for node in imports for alias in node.names)

    assert column(table("commands.md", "Names"), 0) == typed == dir(opwright)
    assert all(getattr(opwright, name) for name in opwright.__all__)


@pytest.mark.parametrize("page", sorted(set(TEXT) - {"architecture.md"}))
def test_the_manual_uses_no_private_name(page):
    dotted = re.findall(r"(?<![\w.])(?:opwright|ow)\.(\w+)", TEXT[page])
    imported = re.findall(r"\w+", " ".join(re.findall(r"from opwright import (.*)", TEXT[page])))

    assert {*dotted, *imported} - {"__all__", "__version__"} <= set(opwright.__all__)


def test_the_manual_lists_the_commands():
    listed = {line.split()[1] for row in table("commands.md", "Command") for line in row[0]}

    assert listed == set(COMMANDS)


@pytest.mark.parametrize("page", GENERATED)
def test_a_generated_page_is_current(page):
    assert TEXT[page] == GENERATED[page](), "run `make docs`"


@pytest.mark.parametrize("command", ["write", "plan", "fix", "apply"])
def test_help_has_the_common_flags_on_its_first_screen(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    screen = cli_reference.parser_of(command).format_help().splitlines()[:24]

    assert {"--data", "--out"} <= {line.split()[0] for line in screen if line}


def test_every_flag_has_help_and_is_in_the_manual_which_names_no_other():
    actions = [action for command in COMMANDS for action in actions_of(command)]
    flags = {flag for action in actions for flag in action.option_strings}
    named = set(re.findall(FLAG, "\n".join(TEXT.values())))

    assert [action.dest for action in actions if action.help in (None, argparse.SUPPRESS)] == []
    assert flags | {"--help", "--version"} == named - OTHERS_FLAGS


def test_every_variable_is_in_the_manual_which_names_no_other():
    source = "\n".join(file.read_text(encoding="utf-8") for file in ROOT.glob("opwright/**/*.py"))
    name = r"\bOPWRIGHT_[A-Z_]*[A-Z]\b"

    assert set(re.findall(name, source)) == set(re.findall(name, "\n".join(TEXT.values())))


def test_the_manual_lists_the_result_fields():
    assert column(table("commands.md", "Field"), 0) == sorted(opwright.Result().model_dump())


@pytest.mark.parametrize(
    "header, shape",
    [("Field", Summary), ("Of an operator", OperatorSummary), ("With `--estimate`", Estimate)],
)
def test_the_manual_lists_what_apply_reports(header, shape):
    assert column(table("apply.md", header), 0) == sorted(field.name for field in fields(shape))


def test_one_table_has_every_flag_argument_and_seed_field_of_write():
    rows = table("commands.md", "Flag | Python | Seed field")

    assert column(rows, 0) == sorted({*flags_of("write"), "TARGET"})
    assert column(rows, 1) == sorted(arguments_of(opwright.write))
    others = ("samples", "json_file", "answers", "private")
    assert column(rows, 2) == sorted({*REQUEST_FIELDS, *others})


def test_check_takes_the_rows_that_the_table_says():
    rows = [row for row in table("commands.md", "Flag | Python | Seed field") if row[3]]

    assert column(rows, 0) == sorted(flags_of("check") - {"--strict"})
    assert column(rows, 1) == sorted(arguments_of(opwright.check) - {"operator", "strict"})


def test_the_page_on_apply_has_its_own_flags_and_arguments():
    # the others are as for `check`
    flags = flags_of("apply") - flags_of("check")
    arguments = arguments_of(opwright.apply) - arguments_of(opwright.check)

    assert flags <= set(re.findall(FLAG, TEXT["apply.md"]))
    assert arguments <= set(re.findall(r"`(\w+)`", TEXT["apply.md"].partition("## Python")[2]))


@pytest.mark.parametrize(
    "field, value",
    [
        ("examples", "examples.jsonl"),
        ("output_path", "op.py"),
        ("category", "filter"),
        ("language", "zh"),
        ("max_debug_rounds", 7),
        ("need_debug", False),
    ],
)
def test_a_row_of_that_table_makes_the_same_request_three_ways(cli, monkeypatch, field, value):
    rows = table("commands.md", "Flag | Python | Seed field")
    [([flag], [argument], *_)] = [row for row in rows if field in row[2]]
    jsonl(Path("examples.jsonl"), EXAMPLES)
    states = []

    async def run(workflow, session, setup, then):
        states.append(session.request)

    monkeypatch.setattr("opwright.commands.write.run_workflow", run)
    cli("write", "x", flag, *([value] if value else []))
    opwright.write("x", **{argument.partition("=")[0]: value})
    token = own_seeds.set(True)
    seeded = request_in({"target": "x", field: value}, Limits())
    own_seeds.reset(token)

    assert states == [seeded, seeded]
    assert getattr(seeded, field) != getattr(Request(), field)
