"""A step's result is kept under a digest of all that it depends on."""

import ast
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
from opwright.storage import checksum, stamp
from opwright.text import digest

HASHED_BYTES = 32 << 20
# in Python or in DuckDB, whose age() of one value counts up to today
_READS_THE_DATE = re.compile(r"""(today|\bage)"?\s*\(|["']today["']|current_date""", re.I)
_READS_THE_TIME = re.compile(
    r"""now\(|\b(now|ago)"?\s*\(|["']now["']|\btime(_ns)?\(\)|time\.(strftime|ctime|asctime)"""
    r"|current_time|localtime|gmtime|transaction_timestamp|pg_(postmaster_start|conf_load)_time",
    re.I,
)


def data_key(files: list[DataFile]) -> str:
    if not files or not all(map(is_rereadable, files)):
        return uuid.uuid4().hex
    is_large = sum(file.path.stat().st_size for file in files) > HASHED_BYTES
    return digest([(repr(f), stamp(f.path) if is_large else checksum(f.path)) for f in files])


def step_key(job: Job, rows: StepInput, tables: dict[str, str], run: str) -> str:
    """`job` has the steps of one pass, and `tables` the checksums of those that steps gave.

    `run` differs from one command to the next.
    """
    settings = job.settings
    return digest(
        [opwright.__version__, sys.version, job.model_digest()],
        [_about(step, tables, run) for step in job.steps],
        [rows.key, rows.names],
        [job.limits, settings.limit, settings.require_fields],
    )


def _about(step: Step, tables: dict[str, str], run: str) -> list[object]:
    program = step.program
    files = {k: tables.get(k) or data_key([DataFile(path)]) for k, path in program.files.items()}
    # an age or a deadline that was worked out yesterday is wrong today
    day = date.today() if _READS_THE_DATE.search(program.source) else None
    moment = run if _READS_THE_TIME.search(program.source) else None
    packages = _packages(program.source)
    return [step.name, program.source, program.options, files, packages, day, moment]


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
