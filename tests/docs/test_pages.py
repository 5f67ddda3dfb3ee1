"""Runs every shell and Python block of README.md and docs/*.md, against a scripted model.

A page is one test. Its blocks run in order, in an empty folder with copies of `examples/` and
`lib/`. Each shell block is a script for bash that must end well, and the Python blocks share
their variables, in which every `Result` must be a success. A block with no language counts as
shell, so mark output as `text`.

A new page is covered as soon as it exists, and its data belongs under `examples/`. If it calls a
model, or has a command that fails on purpose or cannot be run, give it a `Page` in pages.py:

    "examples.md": Page(
        replies={"a phrase of the request": fenced(CODE), "a phrase of a row's prompt": "spam"},
        exits={"apply dates.py": 1},
        not_run={"pip install": "it installs packages"},
    ),

The flags of an `opwright` command that is not run are still given to the parser.
"""

import ast
import re
import shutil
from copy import deepcopy
from itertools import dropwhile
from pathlib import Path

import pytest

from opwright.authoring.result import Result
from opwright.cli.main import build_parser
from tests.docs.blocks import MANUAL, SHELL, Block, blocks_of, run_shell, words_of
from tests.docs.pages import PAGES, Page
from tests.helpers import ROOT
from tests.scripted import failure

NOT_CODE = ("text", "json", "jsonl", "yaml", "csv", "toml", "diff", "jinja", "dockerfile")
# a test must never install anything, start a cluster, or reach past loopback
REACHES_OUT = re.compile(
    r"(^|[\s/])(pip|uv|make|curl|wget|git|docker|ray|\.ci/\w+)\s|--address|engine\W+ray"
    r"|(?i:model)[ =]\W?\w+/|(?i:api.(base|url))[ =]\W?https?://(?!localhost:\d+/v1)"
)


def marked(marks, command):
    return next((value for piece, value in marks.items() if piece in command), None)


def lay_out(page):
    for name, content in page.files.items():
        if Path(name).exists():
            continue
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def reply_to(prompt, page):
    reply = marked(page.replies, prompt) or failure(400, "pages.py has no reply for this prompt")
    return reply(prompt) if callable(reply) else reply


def not_among(quoted, printed):
    """The quoted lines that were not printed. Spacing and times do not count, and ... is a cut."""

    def plain(text):
        return " ".join(re.sub(r"\d+\.\d s\b", "", text).split())

    pieces = re.split(r"\n|\.\.\.", quoted)
    return [piece for piece in pieces if plain(piece) not in plain(printed)]


def require_well_formed(command, language):
    if language == "python":
        ast.parse(command)
        return
    program, *arguments = [*dropwhile(lambda word: "=" in word, words_of(command))] or [""]
    if Path(program).name == "opwright":
        build_parser(arguments[0]).parse_args(arguments)
    elif program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
    elif program.startswith(".ci/"):
        assert (ROOT / program).is_file()


def script_of(block, page):
    """The block without what is not run, and with the statuses that it is meant to give."""
    script = ""
    for command in block.commands():
        if marked(page.not_run, command):
            require_well_formed(command, block.language)
            continue
        code = re.sub(r"(^|\s)# .*", "", command)
        assert not REACHES_OUT.search(code), f"mark it as not_run in pages.py: {command}"
        status = marked(page.exits, command)
        if status := status.pop(0) if isinstance(status, list) else status:
            command = f"ended=0; {{ {command}}} || ended=$?; test $ended = {status}\n"
        script += command
    return script


# the blocks of that page change the package, so test_extending.py runs them on a copy
@pytest.mark.parametrize("name", [name for name in MANUAL if name != "architecture.md"])
@pytest.mark.slow
def test_the_page_runs(name, model, cli):
    page = deepcopy(PAGES.get(name, Page()))
    for folder in ("examples", "lib"):
        shutil.copytree(ROOT / folder, folder)
    model.fallback = lambda prompt: reply_to(prompt, page)
    names, printed = {"__name__": "manual"}, ""
    for block in blocks_of(MANUAL[name].read_text(encoding="utf-8")):
        if page.quotes_output and block.language == "text" and printed:
            assert not_among(block.text, printed) == [], f"{name}, line {block.number}:\n{printed}"
        if block.language in NOT_CODE:
            continue
        assert block.language in (*SHELL, "python"), f"is {block.language} code? See NOT_CODE"
        lay_out(page)
        script = re.sub(r"http://localhost:\d+/v1", model.url, script_of(block, page))
        if block.language == "python":
            exec(compile("\n" * (block.number - 1) + script, MANUAL[name], "exec"), names)
            assert all(value.success for value in names.values() if isinstance(value, Result))
        elif script.strip():
            status, printed = run_shell(script, cli)
            assert status == 0, f"{name}, line {block.number}:\n{script}\n{printed}"
    assert {file: Path(file).read_bytes().count(b"\n") for file in page.leaves} == page.leaves


@pytest.mark.parametrize("name", PAGES)
def test_no_mark_outlives_its_command(name):
    blocks = blocks_of(MANUAL[name].read_text(encoding="utf-8"))
    commands = [command for block in blocks for command in block.commands()]
    pieces = [*PAGES[name].not_run, *PAGES[name].exits]

    assert [piece for piece in pieces if not any(piece in command for command in commands)] == []


def test_the_readme_shows_the_request_of_make_demo():
    recipe = re.search(r"\$\(BIN\)/(opwright write (.*\\\n)*.*)", (ROOT / "Makefile").read_text())
    blocks = blocks_of(MANUAL["README.md"].read_text(encoding="utf-8"))
    first = next(block for block in blocks if block.text.startswith("opwright"))

    assert [*words_of(first.text), "--no-cache"] == words_of(recipe[1])


@pytest.mark.parametrize(
    "script, status",
    [
        ("opwright library --json | python -m json.tool >/dev/null", 0),
        ("opwright check lower_text --bogus\necho on", 2),
        ("opwright check nothing | cat", 2),
        (
            'echo \'{"text": "A"}\' | opwright apply lower_text --data - --out - | grep -q \'"a"\'',
            0,
        ),
    ],
)
def test_the_shell_passes_on_output_and_failures(cli, script, status):
    assert run_shell(script, cli)[0] == status


def test_a_command_that_is_meant_to_fail_must_fail_so(cli):
    block = Block("sh", "opwright check \\\n  nothing  # no such file\n", 1)
    scripts = [script_of(block, Page(exits={"check": status})) for status in (2, 1)]

    assert [run_shell(script, cli)[0] for script in scripts] == [0, 1]


@pytest.mark.parametrize(
    "command",
    [
        "pip install x",
        "opwright apply x --engine ray",
        "opwright write x --model anthropic/MODEL",
        "export OPWRIGHT_API_BASE=https://example.com/v1",
    ],
)
def test_what_would_reach_out_is_stopped_until_it_is_marked(command):
    with pytest.raises(AssertionError, match="not_run"):
        script_of(Block("sh", command + "\n", 1), Page())


def test_quoted_output_must_have_been_printed():
    quoted = "Wrote 80 ... in 0.2 s.\nRejected 4 rows\n"

    assert not_among(quoted, "Wrote  80 rows in 1.5 s.\nRejected 40 rows") == ["Rejected 4 rows"]


def test_the_flags_of_what_is_not_run_are_checked():
    with pytest.raises(SystemExit):
        script_of(Block("sh", "A=1 opwright match x --bogus\n", 1), Page(not_run={"x": "why"}))


@pytest.mark.parametrize("name", MANUAL)
def test_links_lead_somewhere(name):
    text = MANUAL[name].read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = MANUAL[name].parent / file if file else MANUAL[name]
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
