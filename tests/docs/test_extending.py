"""Follows each recipe of docs/architecture.md on a copy of the package."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.blocks import MANUAL, blocks_of
from tests.helpers import ROOT


@pytest.fixture
def recipe(clean_environment):
    shutil.copytree(ROOT / "opwright", "opwright")

    def blocks(title):
        page = MANUAL["architecture.md"].read_text(encoding="utf-8")
        section = page.partition(f"### {title}\n")[2].partition("\n##")[0]
        file = Path(re.search(r"`(opwright/\S+\.\w+)`", section)[1])
        return file, *(block.text for block in blocks_of(section))

    return blocks


def printed_by(script):
    python = shlex.quote(sys.executable)
    prelude = f'python() {{ {python} "$@"; }}; opwright() {{ python -m opwright "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": str(Path.cwd())}
    done = subprocess.run(
        ["bash", "-ec", prelude + script], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_operator(recipe):
    file, source, script = recipe("An operator")
    file.write_text(source, encoding="utf-8")
    printed = printed_by(script)

    assert printed.startswith("upper_text") and '{"text":"HI"}' in printed


def test_a_reader(recipe):
    file, source, script = recipe("A reader")
    file.write_text(file.read_text().replace("FORMATS = (", f"{source}\nFORMATS = (TEXT,"))

    assert printed_by(script) == '{"text":"one"}\n{"text":"two"}\n'
    assert ".txt" in printed_by("opwright check --help")


def test_an_export_target(recipe):
    file, source, script = recipe("An export target")
    file.write_text(source)

    assert printed_by(script).endswith("[{'text': 'long enough'}]\n")


def test_a_workflow(recipe):
    file, source, entry, script = recipe("A workflow")
    file.write_text(source)
    names = Path("opwright/commands/workflow_names.py")
    names.write_text(names.read_text().replace("WORKFLOWS = {", "WORKFLOWS = {" + entry))
    printed = printed_by(script)

    assert "class LowerText" in printed and "Verdict: ran" in printed
