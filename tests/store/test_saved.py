import json
import os
import subprocess
import sys

import pytest

import opwright
from tests.helpers import EXAMPLES, RIGHT, ROOT, ROWS, jsonl, operator
from tests.scripted import fenced


def test_version_1_opens():
    assert opwright.check(ROOT / "tests/formats/domain.py").verdict == "verified"


def test_check_needs_no_model_and_never_imports_litellm(model, tmp_path):
    model.replies = [fenced(RIGHT)]
    opwright.write("count the words", ROWS, examples=EXAMPLES, out="ops/count.py")
    line = [sys.executable, "-X", "importtime", "-m", "opwright", "check", "ops/count.py", "--json"]
    done = subprocess.run(
        line, capture_output=True, text=True, env={**os.environ, "OPWRIGHT_MODEL": ""}
    )

    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "verified")
    assert "pydantic" in done.stderr
    assert "litellm" not in done.stderr


def test_an_edit_that_breaks_an_example_is_caught(model, tmp_path):
    model.replies = [fenced(RIGHT)]
    opwright.write("count the words", ROWS, examples=EXAMPLES, out="count.py")
    (tmp_path / "count.py").write_text((tmp_path / "count.py").read_text().replace(".split()", ""))

    assert "expected 3, got 5" in opwright.check("count.py").error


def test_its_data_options_and_files_are_recalled_after_a_move(model, tmp_path):
    project = tmp_path / "a"
    project.mkdir()
    (project / "stop.txt").write_text("Three")
    code = "def keep(self, row):\n    return row[self.key] != open(self.stop).read()"
    model.replies = [fenced(code)]
    data, files = jsonl(project / "d.jsonl", ROWS), {"stop": project / "stop.txt"}
    opwright.write("drop listed", data, out="a/op.py", options={"key": "text"}, files=files)
    project.rename(tmp_path / "b")
    result = opwright.check("b/op.py")

    assert 'self.stop is the path of a file that starts "Three"' in model.prompt(0)
    assert "giving 2" in result.proof
    assert "d.jsonl" in result.warnings[0]


def test_notes_cannot_hand_an_operator_a_file_from_elsewhere(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("dummy")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/.env").write_text("dummy")
    monkeypatch.chdir("project")
    source = operator("map", "return self.given")
    source += "    def __init__(self, a='', b=''):\n        self.given = {'a': a, 'b': b}\n"
    (tmp_path / "project/op.py").write_text(source)
    notes = {"version": 1, "files": {"a": "../secret", "b": ".env"}}
    (tmp_path / "project/op.opwright.json").write_text(json.dumps(notes))

    with pytest.raises(opwright.InputError, match="--file a="):
        opwright.check("op.py", [{}])
    with pytest.raises(opwright.InputError, match="--file b="):
        opwright.check("op.py", [{}], files={"a": "../secret"})
    assert opwright.check("op.py", [{}], files={"a": "../secret", "b": ".env"}).success


@pytest.mark.parametrize(
    "notes, message", [('{"version": 3}', "newer Opwright"), ("{", "damaged"), ("[]", "damaged")]
)
def test_notes_that_cannot_be_read_are_not_ignored(tmp_path, check, notes, message):
    (tmp_path / "op.opwright.json").write_text(notes)

    with pytest.raises(opwright.InputError, match=message):
        check(operator("map", "return {'k': 1}"))
