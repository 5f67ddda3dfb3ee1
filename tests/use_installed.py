"""Run by .ci/installed, with the Python of an environment that holds only the installed package."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path

scripted = runpy.run_path(str(Path(__file__).with_name("scripted.py")))
model = scripted["ScriptedModel"]()
model.fallback = lambda _: "```python\ndef map(self, row):\n    return {'n': len(row)}\n```"

top_level = {file.parts[0] for file in files("opwright") if not file.parts[0].endswith("-info")}
assert top_level - {".."} == {"opwright"}, top_level

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ.update(OPWRIGHT_HOME=folder, OPWRIGHT_MODEL="scripted", OPWRIGHT_API_BASE=model.url)
    Path("seeds.json").write_text('[{"metadata": {"target": "count", "output_path": "b.py"}}]')
    for arguments in (
        ["write", "count the fields", "--out", "a.py"],
        ["run", "operator_write", "--seeds", "seeds.json"],
    ):
        command = [Path(sys.executable).with_name("opwright"), *arguments, "--json"]
        json.loads(subprocess.check_output(command))
    assert "len(row)" in Path("a.py").read_text()
    assert "len(row)" in Path("b.py").read_text()
print("write and run work")
