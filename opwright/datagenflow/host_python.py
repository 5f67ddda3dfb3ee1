"""Whether DataGenFlow's own Python has the engine, and the command that puts it there."""

import json
import shlex
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, distribution
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

import opwright

# litellm is only looked for, since importing it takes seconds
_PROBE = """
import importlib.util, opwright, opwright.datagenflow.adapter
assert importlib.util.find_spec("litellm"), "No module named 'litellm'"
print(opwright.__version__)
"""


def find_python(host: Path) -> Path | None:
    for folder in (".venv", "venv"):
        if (python := host.absolute() / folder / "bin" / "python").exists():
            return python
    # one environment for both, as under conda
    if find_spec("fastapi") and find_spec("aiosqlite"):
        return Path(sys.executable)
    return None


def engine_problem(python: Path) -> str:
    """Empty when all is well."""
    try:
        # isolated, or a checkout in the working directory or on PYTHONPATH would pass for it
        done = subprocess.run(
            [python, "-I", "-c", _PROBE],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"does not run ({getattr(error, 'strerror', 'it timed out')})"
    if done.returncode:
        return f"cannot import the engine ({done.stderr.strip().rpartition(chr(10))[2]})"
    if (version := done.stdout.strip().rpartition("\n")[2]) != opwright.__version__:
        return f"has Opwright {version}, and these blocks are from {opwright.__version__}"
    return ""


def fix_command(python: Path | None) -> str:
    # uv, which DataGenFlow uses, leaves pip out of an environment
    if python and not python.with_name("pip").exists():
        return shlex.join(["uv", "pip", "install", "--python", str(python), source()])
    return shlex.join([str(python or "python"), "-m", "pip", "install", source()])


def source() -> str:
    """Where this Opwright came from. A bare name could fetch a stranger's package."""
    checkout = Path(opwright.__file__).parents[1]
    if (checkout / "pyproject.toml").is_file():
        return str(checkout)
    try:
        origin = json.loads(distribution("opwright").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        origin = {}
    address = urlsplit(origin.get("url", ""))
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    if address.scheme == "file" and Path(unquote(address.path)).exists():
        return unquote(address.path)
    return address.geturl() if address.scheme.startswith("http") else "PATH_TO_OPWRIGHT"
