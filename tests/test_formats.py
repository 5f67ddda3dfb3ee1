"""Kept samples of the stored formats. A sample is never edited: a new version gets a new one.

docs/architecture.md lists them all. Those not opened here are opened beside their subject's tests.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

import opwright
from opwright.datagenflow.installing import MANIFEST
from opwright.storage import home
from tests.helpers import RIGHT, ROOT, ROWS, jsonl, operator, read_jsonl
from tests.scripted import fenced

SAMPLES = ROOT / "tests/formats"


def test_every_module_with_a_versioned_format_is_listed_with_a_sample_that_a_test_opens():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\|.*\| `(\S+\.py)` \| (.*) \|$", page.partition("## Stored")[2], re.M)
    versioned = {
        file.relative_to(ROOT / "opwright").as_posix()
        for file in ROOT.glob("opwright/**/*.py")
        if re.search(r"^[A-Z_, ]*FORMAT_VERSION =|^ +version: Literal", file.read_text(), re.M)
    }
    tests = "\n".join(file.read_text() for file in ROOT.glob("tests/**/test_*.py"))
    samples = [name for _, cell in rows for name in re.findall("`(.+?)`", cell)]

    assert {module for module, _ in rows} == versioned
    assert [name for name in samples if not (SAMPLES / name).exists()] == []
    assert [name for name in samples if not re.search(f'[/"]{name.rstrip("/")}', tests)] == []


def test_notes_of_version_2_hold_the_operator_to_the_rows_that_it_must_set_aside():
    for name in ("amount_2.py", "amount_2.opwright.json"):
        shutil.copy(SAMPLES / name, name)
    assert opwright.check("amount_2.py").verdict == "verified"

    Path("amount_2.py").write_text(operator("map", 'return {"amount": float(row["price"][:5])}'))
    assert "must be set aside" in opwright.check("amount_2.py").error


def test_rejects_and_dropped_rows_of_version_1_can_be_run_again():
    with pytest.warns(UserWarning, match="1 of the rows"):
        rejected = opwright.apply("fill_missing", SAMPLES / "rows.rejects.jsonl")

    assert [row["id"] for row in rejected] == [2]
    assert [entry["content"] for entry in rejected.rejects] == ['{"id": 3,']
    assert opwright.apply("lower_text", SAMPLES / "dropped.jsonl") == [{"id": 4, "text": "no"}]


def test_rejects_and_dropped_rows_are_still_written_so(cli):
    Path("rows.jsonl").write_text(
        '{"id": 1, "text": "Yes"}\n{"id": 2, "text": null}\n{"id": 3,\n{"id": 4, "text": "No"}\n'
    )
    Path("clean.py").write_text(operator("keep", 'return row["text"].lower() != "no"'))
    cli("apply", "clean.py", "--data", "rows.jsonl", "--out", "o.csv", "--dropped", "d.jsonl")

    for written, kept in (("o.rejects.jsonl", "rows.rejects.jsonl"), ("d.jsonl", "dropped.jsonl")):
        for now, then in zip(read_jsonl(written), read_jsonl(SAMPLES / kept), strict=True):
            # the wording of a reason is no part of the format
            assert now.keys() >= then.keys()
            assert all(now[key] == value for key, value in then.items() if key != "reason")


def test_a_log_of_version_1_goes_on_in_the_same_form(model):
    shutil.copy(SAMPLES / "log.jsonl", "log.jsonl")
    model.replies = ["calm"]
    Path("op.py").write_text(operator("map", 'return {"a": self.llm_serving.generate("Mood?")}'))
    opwright.apply("op.py", ROWS[:1], log="log.jsonl")
    then, now = read_jsonl("log.jsonl")

    assert then | {"seconds": 0, "model": ""} == now | {"seconds": 0, "model": ""}
    assert [type(now[key]) for key in then] == [type(value) for value in then.values()]


def test_a_cached_operator_of_version_1_is_used(model):
    model.replies = [fenced(RIGHT)]
    data = jsonl(Path("rows.jsonl"), ROWS)
    opwright.write("count the words", data)
    [entry] = home().glob("cache/write/*.json")
    shutil.copy(SAMPLES / "cached.json", entry)
    result = opwright.write("count the words", data)

    assert (result.verdict, result.usage.calls) == ("ran", 0)
    assert "class KeptSample" in result.operator_code


def test_a_cached_operator_of_version_2_has_its_earlier_drafts(model):
    model.replies = [fenced(RIGHT)]
    data = jsonl(Path("rows.jsonl"), ROWS)
    opwright.write("count the words", data)
    [entry] = home().glob("cache/write/*.json")
    shutil.copy(SAMPLES / "cached_2.json", entry)
    result = opwright.write("count the words", data)

    assert (result.verdict, result.usage.calls) == ("ran", 0)
    assert [draft.verdict for draft in result.earlier_drafts] == ["failed", "ran"]


def test_an_install_of_version_1_is_upgraded_and_removed(cli):
    Path("lib/blocks/builtin").mkdir(parents=True)
    Path("lib/templates").mkdir()
    Path("app.py").touch()
    writer = Path("lib/blocks/builtin/operator_writer.py")
    writer.write_text("# an earlier release\n")
    shutil.copy(SAMPLES / "install.json", MANIFEST)

    assert f"updated   {writer}" in cli("install", ".").out
    assert json.loads(Path(MANIFEST).read_text())["rounds"] == 5
    assert cli("install", ".", "--uninstall").status == 0
    assert (writer.exists(), Path("lib/templates").exists()) == (False, False)
