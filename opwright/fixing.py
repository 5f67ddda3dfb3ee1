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
from opwright.models.log import logging_to
from opwright.runner.failures import Failures, find_failures
from opwright.runner.job import Settings, prepare
from opwright.runner.rejects import is_rejects_file
from opwright.saved import SavedOperator, notes_path, open_operator, save_operator
from opwright.setup import Setup, context_for, path_of, recall, require_distinct
from opwright.state import Result, parse_state
from opwright.storage import StrPath, home, require_operator_path, write_atomically
from opwright.text import canonical, digest
from opwright.workflows.drafts import draft_path, keep_draft
from opwright.workflows.fixing import check_and_repair
from opwright.workflows.steps import Stepper, result_of

MAX_REGRESSIONS = 200
_EARLIER_ROWS_READ = 10_000


@dataclass(frozen=True)
class Fixed:
    result: Result
    before: str
    # None when nothing was written; `backup` then holds no earlier version either
    saved_as: Path | None
    backup: Path | None


async def fix_job(
    operator: StrPath, setup: Setup, feedback: str, out: StrPath | None, max_debug_rounds: int
) -> Fixed:
    saved = open_operator(operator)
    if not (destination := Path(out) if out else saved.path):
        raise InputError(f"{operator} is a library operator. Give --out FILE.py for the new one.")
    require_operator_path(destination)
    if max_debug_rounds < 1:
        raise InputError("A fix needs at least one round. Raise --max-debug-rounds.")
    setup, feedback = recall(saved, setup), feedback.strip()
    require_distinct(setup, [destination, notes_path(destination), draft_path(destination)])
    if isinstance(setup.data, os.PathLike) and os.fspath(setup.data) == "-":
        raise InputError("fix reads its data twice, so give a file, not standard input.")
    examples = saved.notes.examples + [
        example for example in read_examples(setup.examples) if example not in saved.notes.examples
    ]
    target = "\n".join(filter(None, [_request_of(saved), feedback and f"Also: {feedback}"]))
    request = {"target": target, "language": saved.notes.language, "examples": examples}
    state = parse_state(request | {"max_debug_rounds": max_debug_rounds})
    context = context_for(setup, examples, may_download=True)

    failures = await in_daemon_thread(_failures, operator, setup)
    known = {canonical(row): row for row in (*saved.notes.regressions, *failures.rows)}
    regressions = list(known.values())[-MAX_REGRESSIONS:]
    ordinary = await in_daemon_thread(_ordinary_rows, saved, setup, failures, examples)

    async def sample() -> Sample:
        return with_regressions(ordinary, regressions)

    run = Stepper(state, replace(context, sample=sample), setup.watcher)
    try:
        with logging_to(path_of(setup.log)):
            await check_and_repair(run, saved.source, feedback)
    finally:
        changed = run.state.operator_code not in ("", saved.source)
        draft = run.state.model_copy(update={"output_path": str(destination)})
        kept = keep_draft(draft) if changed else None
    result = result_of(run.state, run.steps).model_copy(update={"draft_path": kept and str(kept)})
    if not result.success or not (
        changed or out or examples != saved.notes.examples or failures.rows
    ):
        return Fixed(result, saved.source, None, None)
    if feedback:
        result.warnings.append(
            "Only an example can prove that the change is the one you asked for."
        )
    backup = home() / "drafts" / f"{destination.stem}-{digest(saved.source)[:8]}.before.py"
    write_atomically(backup, saved.source)
    notes: dict[str, object] = {"target": target, "examples": examples, "regressions": regressions}
    notes |= {"options": context.options, "files": context.files}
    save_operator(destination, result.operator_code, saved.notes.model_copy(update=notes))
    return Fixed(result, saved.source, destination, backup)


def _request_of(saved: SavedOperator) -> str:
    """An operator written by hand has no saved request, but may describe itself."""
    cls = syntax.operator_class(syntax.parse(saved.source))
    described = ast.get_docstring(cls) if cls else None
    return (
        saved.notes.target
        or (described or "")[:1000]
        or "Do what this operator's code sets out to do."
    )


def _failures(operator: StrPath, setup: Setup) -> Failures:
    if setup.data is None:
        return Failures([])
    settings = Settings(setup.options, setup.files, timeout=setup.timeout, memory=setup.memory)
    return find_failures(prepare(operator, setup.data, settings))


def _ordinary_rows(
    saved: SavedOperator, setup: Setup, failures: Failures, examples: list[Example]
) -> Sample:
    """Rows that it does not fail, so that a repair cannot pass by giving up on everything."""
    given = list_files(setup.data) if isinstance(setup.data, str | os.PathLike) else []
    own = [file for file in given if not is_rejects_file(file)]
    if (sample := _sample_of(own, None)).total:
        return sample
    for earlier in filter(None, (failures.source, saved.data())):
        # the flags that it was read with are not known here, and it may be huge
        with suppress(InputError):
            if (sample := _sample_of(list_files(earlier), _EARLIER_ROWS_READ)).total:
                return sample
    if examples or not failures.rows:
        return load_sample(None, examples)
    return load_sample(failures.rows, [])


def _sample_of(files: list[DataFile], limit: int | None) -> Sample:
    # broken lines are no concern of the operator's
    rows = (item for file in files for item in read_file(file) if isinstance(item, Record))
    return choose_sample(islice(rows, limit))
