import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

from opwright.operators.contract import METHODS
from opwright.sandbox.preflight import confinement_problem

ROOT = Path(__file__).parents[1]
ROWS = [{"id": 1, "text": "One two"}, {"id": 2, "text": "Three"}, {"id": 3, "text": "a b c d"}]
EXAMPLES = [{"input": {"text": "x y z"}, "output": {"n": 3}}]

RIGHT = 'def map(self, row):\n    return {"n": len(row["text"].split())}'
WRONG = 'def map(self, row):\n    return {"n": len(row["text"])}'
CRASHES = 'def map(self, row):\n    return {"n": len(row["txt"].split())}'
NO_EFFECT = "def map(self, row):\n    return {}"
ASKS = 'def map(self, row):\n    return {"mood": self.llm_serving.generate("Mood: " + row["text"])}'

needs_kernel = pytest.mark.skipif(
    bool(confinement_problem()), reason=f"no kernel confinement here: {confinement_problem()}"
)


def operator(method, body, top=""):
    """The source of an operator with one method."""
    base = next(base for base, name in METHODS.items() if name == method)
    argument = "rows" if method == "transform" else "row"
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), " " * 8)
    return (
        f"from opwright import {base}, RejectRow\n{textwrap.dedent(top)}\n"
        f"class Op({base}):\n    def {method}(self, {argument}):\n{body}\n"
    )


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def command(*arguments, **options):
    """The real command line, in a process of its own."""
    line = [sys.executable, "-m", "opwright", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=180, **options)


def overriding(defaults, *flags):
    """The flags, after those pairs of `defaults` that they do not give themselves."""
    pairs = zip(defaults[::2], defaults[1::2], strict=True)
    return [*(word for pair in pairs if pair[0] not in flags for word in pair), *flags]


def workers(parent=None):
    """They have the command line of the fork server that is their parent."""
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        try:
            if all("boot.py" in " ".join(one.cmdline()) for one in (child, child.parent())):
                found.append(child)
        except (psutil.Error, AttributeError):
            continue
    return found


def edit_unseen(path, old, new):
    """Keeps the file's size and modification time."""
    before = Path(path).stat()
    Path(path).write_bytes(Path(path).read_bytes().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().split(b"\n") if line]
