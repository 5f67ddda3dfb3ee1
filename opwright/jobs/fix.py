"""`fix`, set up from a user's arguments: find the failing rows, repair, and save."""

import ast
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from opwright.blocking import in_daemon_thread
from opwright.code import syntax
from opwright.data.examples import Example, read_examples
from opwright.data.readers import DataFile, Record, list_files, read_file
from opwright.data.sampling import Sample, choose_sample, with_regressions
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.jobs.setup import Setup, context_for, hooks_for, recall, require_distinct
from opwright.notes import notes_of, save_operator
from opwright.operators.contract import Row
from opwright.runner.failures import find_failures, holds_rejects, own_entries, source_of_rejects
from opwright.runner.job import Job, Settings, prepare
from opwright.saved import SavedOperator, notes_path, open_operator
from opwright.state import Result, parse_state
from opwright.storage import StrPath, home, require_operator_path, write_atomically
from opwright.text import canonical, digest
from opwright.workflows.drafts import draft_path, keep_draft
from opwright.workflows.fixing import FixWorkflow
from opwright.workflows.run import Work
from opwright.workflows.walking import walk

MAX_REGRESSIONS = 200
_EARLIER_ROWS_READ = 10_000
_NO_ORDINARY_ROWS = (
    "The data that these rejects came from could not be read, so none of its other rows were "
    "tried. Give its --encoding, --delimiter or --sheet, or give that data itself."
)


@dataclass(frozen=True)
class Fixed:
    result: Result
    before: str
    # None when nothing was written, and when nothing was replaced
    saved_as: Path | None
    backup: Path | None


async def fix_job(
    operator: StrPath, setup: Setup, feedback: str, out: StrPath | None, max_debug_rounds: int
) -> Fixed:
    saved = open_operator(operator)
    earlier = notes_of(saved)
    if not (destination := Path(out) if out else saved.path):
        raise InputError(f"{operator} is a library operator. Give --out FILE.py for the new one.")
    require_operator_path(destination)
    if max_debug_rounds < 1:
        raise InputError("A fix needs at least one round. Raise --max-debug-rounds.")
    setup, feedback = recall(saved, setup), feedback.strip()
    require_distinct(setup, [destination, notes_path(destination), draft_path(destination)])
    # only the new operator may replace the old one
    require_distinct(setup, [], saved.path)
    if isinstance(setup.data, os.PathLike) and os.fspath(setup.data) == "-":
        raise InputError("fix reads its data twice, so give a file, not standard input.")
    examples = earlier.examples + [
        example for example in read_examples(setup.examples) if example not in earlier.examples
    ]
    target = "\n".join(filter(None, [_request_of(saved), feedback and f"Also: {feedback}"]))
    request = {"target": target, "language": earlier.language, "examples": examples}
    state = parse_state(request | {"max_debug_rounds": max_debug_rounds})
    context = context_for(setup, examples, may_download=True)

    settings = Settings(setup.options, setup.files, timeout=setup.timeout, memory=setup.memory)
    job = None if setup.data is None else prepare(operator, setup.data, settings)
    known = {canonical(row): row for row in earlier.regressions}
    faults: dict[str, str] = {}

    async def fault_in_data(code: str) -> str:
        """Whatever it fails on joins the regression cases, and so every later check."""
        if job and code not in faults:
            failures = await in_daemon_thread(find_failures, job.with_source(code))
            known.update((canonical(row), row) for row in failures.rows)
            faults[code] = failures.fault
        return faults.get(code, "")

    def regressions() -> list[Row]:
        return list(known.values())[-MAX_REGRESSIONS:]

    await fault_in_data(saved.source)
    ordinary = await in_daemon_thread(_ordinary_rows, saved, job, regressions(), examples)

    async def sample() -> Sample:
        return with_regressions(ordinary, regressions())

    work = Work(state, replace(context, sample=sample))
    try:
        await walk(FixWorkflow(saved.source, feedback, fault_in_data), work, hooks_for(setup))
    finally:
        changed = work.state.operator_code not in ("", saved.source)
        draft = work.state.model_copy(update={"output_path": str(destination)})
        kept = keep_draft(draft) if changed else None
    result = work.result().model_copy(update={"draft_path": kept and str(kept)})
    if not result.success or not (
        changed or out or examples != earlier.examples or regressions() != earlier.regressions
    ):
        return Fixed(result, saved.source, None, None)
    if feedback:
        result.warnings.append(
            "Only an example can prove that the change is the one you asked for."
        )
    backup = _back_up(destination)
    notes: dict[str, object] = {
        "target": target,
        "examples": examples,
        "regressions": regressions(),
    }
    notes |= {"options": context.options, "files": context.files}
    save_operator(destination, result.operator_code, earlier.model_copy(update=notes))
    return Fixed(result, saved.source, destination, backup)


def _request_of(saved: SavedOperator) -> str:
    """An operator written by hand has no saved request, but may describe itself."""
    cls = syntax.operator_class(syntax.parse(saved.source))
    described = ast.get_docstring(cls) if cls else None
    return (
        notes_of(saved).target
        or (described or "")[:1000]
        or "Do what this operator's code sets out to do."
    )


def _back_up(path: Path) -> Path | None:
    if not path.exists():
        return None
    text = path.read_bytes().decode(errors="replace")
    backup = home() / "drafts" / f"{path.stem}-{digest(text)[:8]}.before.py"
    write_atomically(backup, text)
    return backup


def _ordinary_rows(
    saved: SavedOperator, job: Job | None, failing: list[Row], examples: list[Example]
) -> Sample:
    """Rows that it does not fail, so that a repair cannot pass by giving up on everything."""
    if job and not holds_rejects(job) and (sample := _sample_of(job.files, None)).total:
        return sample
    rejects = job.files[0] if job and holds_rejects(job) else None
    for earlier in filter(None, (source_of_rejects(job) if job else None, saved.data())):
        # flags that come with a rejects file can only be meant for the data, which may be huge
        file = replace(rejects, path=Path(earlier)) if rejects else earlier
        with suppress(InputError):
            if (sample := _sample_of(list_files(file), _EARLIER_ROWS_READ)).total:
                return sample
    if job and holds_rejects(job) and not failing:
        entries = own_entries(job.files, job.steps[0].name)
        failing = [entry["row"] for entry in islice(entries, _EARLIER_ROWS_READ)]
    sample = load_sample(None, examples) if examples or not failing else load_sample(failing, [])
    return replace(sample, note=_NO_ORDINARY_ROWS) if rejects else sample


def _sample_of(files: list[DataFile], limit: int | None) -> Sample:
    # broken lines are no concern of the operator's
    rows = (item for file in files for item in read_file(file) if isinstance(item, Record))
    return choose_sample(islice(rows, limit))
