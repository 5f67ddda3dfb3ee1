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
from opwright.pipelines.results import StepInput
from opwright.runner.checkpoint import is_rereadable
from opwright.runner.job import Job
from opwright.runner.plan import Step
from opwright.storage import stamp
from opwright.text import digest

_HASHED_BYTES = 32 << 20
_READS_THE_CLOCK = re.compile(r"now\b|today\b|\btime\(|current_(date|time)|localtime|gmtime", re.I)


def data_key(files: list[DataFile]) -> str:
    if not files or not all(map(is_rereadable, files)):
        return uuid.uuid4().hex
    is_large = sum(file.path.stat().st_size for file in files) > _HASHED_BYTES
    return digest([(repr(f), stamp(f.path) if is_large else checksum(f.path)) for f in files])


def step_key(job: Job, rows: StepInput, tables: dict[str, str]) -> str:
    """`job` has the steps of one pass, and `tables` the checksums of those that steps gave."""
    settings = job.settings
    return digest(
        [opwright.__version__, sys.version, job.model_digest()],
        [_about(step, tables) for step in job.steps],
        [rows.key, rows.names],
        [job.limits, settings.limit, settings.require_fields],
    )


def _about(step: Step, tables: dict[str, str]) -> list[object]:
    program = step.program
    files = {k: tables.get(k) or data_key([DataFile(path)]) for k, path in program.files.items()}
    # an age or a deadline that was worked out yesterday is wrong today
    day = date.today() if _READS_THE_CLOCK.search(program.source) else None
    return [step.name, program.source, program.options, files, _packages(program.source), day]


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
