"""A step's result is kept under a digest of all that it depends on."""

import ast
import hashlib
import re
import sys
import uuid
from datetime import date
from importlib.util import find_spec
from pathlib import Path

import opwright
from opwright.code import syntax
from opwright.data.readers import DataFile
from opwright.runner.checkpoint import is_rereadable
from opwright.runner.job import Job
from opwright.storage import stamp
from opwright.text import digest

_HASHED_BYTES = 32 << 20
_READS_THE_CLOCK = re.compile(r"now\b|today\b|\btime\(|current_(date|time)|localtime|gmtime", re.I)


def data_key(files: list[DataFile]) -> str:
    if not files or not all(map(is_rereadable, files)):
        return uuid.uuid4().hex
    is_large = sum(file.path.stat().st_size for file in files) > _HASHED_BYTES
    return digest([(repr(f), stamp(f.path) if is_large else checksum(f.path)) for f in files])


def step_key(job: Job, input_key: str, input_names: list[str], tables: dict[str, str]) -> str:
    """`job` has the one step, and `tables` the checksums of those files that are steps' results."""
    (step,), settings = job.steps, job.settings
    source = step.program.source
    files = {
        name: tables.get(name) or data_key([DataFile(path)])
        for name, path in step.program.files.items()
    }
    return digest(
        [opwright.__version__, sys.version, _packages(source)],
        [step.name, source, step.program.options, files, job.model_digest()],
        [input_key, input_names],
        [job.limits, settings.limit, settings.require_fields],
        # an age or a deadline that was worked out yesterday is wrong today
        date.today() if _READS_THE_CLOCK.search(source) else None,
    )


def checksum(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
    return found.hexdigest()


def _packages(source: str) -> list[object]:
    """Differs once a package that the code imports is installed anew. None is imported here."""
    names = set[str]()
    for node in ast.walk(syntax.parse(source) or ast.Module([], [])):
        if isinstance(node, ast.Import):
            names.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module.partition(".")[0])
    specs = [find_spec(name) for name in sorted(names - sys.stdlib_module_names - {"__main__"})]
    return [spec and spec.origin and stamp(Path(spec.origin)) for spec in specs]
