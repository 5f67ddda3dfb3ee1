"""Run by .ci/installed, with the Python of an environment that holds only the installed package."""

import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

scripted = runpy.run_path(str(Path(__file__).with_name("scripted.py")))
model = scripted["ScriptedModel"]()
model.fallback = lambda _: "```python\ndef map(self, row):\n    return {'n': len(str(row))}\n```"

top_level = {file.parts[0] for file in files("opwright") if not file.parts[0].endswith("-info")}
assert top_level - {".."} == {"opwright"}, top_level

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ.update(OPWRIGHT_HOME=folder, OPWRIGHT_MODEL="scripted", OPWRIGHT_API_BASE=model.url)
    Path("seeds.json").write_text('[{"metadata": {"target": "count", "output_path": "b.py"}}]')
    for arguments in (
        ["write", "count the characters", "--out", "a.py"],
        ["run", "operator_write", "--seeds", "seeds.json"],
    ):
        command = [Path(sys.executable).with_name("opwright"), *arguments, "--json"]
        json.loads(subprocess.check_output(command))
    assert "len(str(row))" in Path("a.py").read_text()
    assert "len(str(row))" in Path("b.py").read_text()

    def run(*arguments):
        return subprocess.check_output([Path(sys.executable).with_name("opwright"), *arguments])

    Path("rows.csv").write_text("text\nA\nA\nBB\n")
    steps = [{"does": "x", "use": "dedup_exact"}, {"name": "count", "does": "count the characters"}]
    model.replies = [json.dumps({"steps": steps})]
    run("plan", "Count the characters of distinct rows", "--data", "rows.csv", "--out", "job.yaml")
    lines = run("apply", "job.yaml", "--data", "rows.csv", "--out", "-").splitlines()
    assert [json.loads(line)["n"] for line in lines] == [13, 14]

    line = [sys.executable, "-m", "opwright", "ui", "--port", "0", "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            assert b"rows.csv" in browser.open(address).read()
        finally:
            server.terminate()
print("write, run, plan, apply and ui work")
