"""Which packages an operator may import, and who is told of them."""

import ast
import json
import re
import sys
from collections import Counter

import pytest

import opwright
from opwright.code.packages import packages_needed
from opwright.export.rendering import export
from opwright.library.builtin import built_in
from tests.helpers import ROOT
from tests.scripted import fenced

METHOD = """
def map(self, row):
    return {"country": phonenumbers.parse(row["phone"]).country_code}
"""


def test_the_writer_is_told_of_packages_and_what_it_saves_names_those_used(model, tmp_path):
    model.replies = [fenced(METHOD)]
    example = {"input": {"phone": "+44 20 7946 0321"}, "output": {"country": 44}}

    result = opwright.write("add the country of phone", examples=[example], out="op.py")

    assert result.verdict == "verified"
    assert "dateutil, regex, ftfy, phonenumbers" in model.prompt(0)
    assert json.loads((tmp_path / "op.opwright.json").read_text())["packages"] == [
        "phonenumberslite"
    ]


def test_an_export_names_the_packages_of_the_shared_code_that_it_holds(tmp_path):
    exported = export("mask_contacts", "datagenflow", tmp_path / "out.py", {}, {})

    assert exported.packages == packages_needed(built_in()["mask_contacts"].source)
    assert exported.packages == ["phonenumberslite", "python-stdnum", "regex", "stopwords"]


def test_every_package_that_the_library_needs_is_declared():
    declared = re.findall(r'"([\w-]+)[>=]=', (ROOT / "pyproject.toml").read_text())
    needed = {name for found in built_in().values() for name in packages_needed(found.source)}

    assert needed <= set(declared) and len(needed) > 12


def test_an_operator_names_the_extra_that_it_lacks(monkeypatch):
    monkeypatch.setitem(sys.modules, "trafilatura", None)

    with pytest.raises(opwright.InputError, match=r"pip install 'opwright\[web\]'"):
        opwright.load("extract_main_text")


def test_the_shared_modules_can_be_joined_into_one_file():
    files = (ROOT / "opwright" / "operators" / "text").glob("*.py")
    nodes = [node for file in files for node in ast.parse(file.read_bytes()).body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
    names += Counter(ast.unparse(node.targets[0]) for node in nodes if isinstance(node, ast.Assign))

    assert [name for name, count in names.items() if count > 1] == []
