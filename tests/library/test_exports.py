"""Each operator that stands on shared code gives the same rows from an exported file."""

import subprocess
import sys

import pytest

from opwright.export.rendering import export
from opwright.library.builtin import built_in

NAMES = [name for name, found in built_in().items() if "from opwright.operators" in found.source]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for name in NAMES:
        export(
            name, "datagenflow", folder / f"{name}.py", built_in()[name].sample_options, {}, "Block"
        )
    return folder


def test_no_export_lacks_a_name_or_imports_opwright(folder):
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821,F811", folder]

    assert subprocess.run(ruff, capture_output=True).returncode == 0
    assert not [file for file in folder.glob("*.py") if "from opwright" in file.read_text("utf-8")]


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("llm_")])
def test_an_export_gives_the_same_rows(name, folder, run, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    runner = __import__(name).Runner
    for example in built_in()[name].examples:
        rows = example["input"] if isinstance(example["input"], list) else [example["input"]]
        options = example.get("options", {})

        assert (
            list(runner(options).many(rows))
            == run(name, rows, allow_missing_fields=True, **options)[0]
        )
