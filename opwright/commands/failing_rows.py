"""For `fix`: the rows that an operator fails, and ordinary ones to check beside them."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from opwright.authoring.session import Session
from opwright.blocking import in_daemon_thread, in_stoppable_thread
from opwright.commands.setup import Setup
from opwright.data.examples import Example
from opwright.data.readers import DataFile, Record, list_files, read_file
from opwright.data.sampling import Sample, choose_sample, with_regressions
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.runner.failures import find_failures, holds_rejects, own_entries, source_of_rejects
from opwright.runner.job import Settings, prepare
from opwright.runner.regressions import reduced_cases
from opwright.storage import StrPath
from opwright.store.saved import SavedOperator
from opwright.text import canonical, digest

MAX_REGRESSIONS = 200
_EARLIER_ROWS_READ = 10_000
_NO_ORDINARY_ROWS = (
    "The data that these rejects came from could not be read, so none of its other rows were "
    "tried. Give its --encoding, --delimiter or --sheet, or give that data itself."
)


class FailingRows:
    """Whatever a draft fails on joins the session's sample, and so every later check."""

    def __init__(self, operator: StrPath, saved: SavedOperator, setup: Setup) -> None:
        settings = Settings(setup.options, setup.files, timeout=setup.timeout, memory=setup.memory)
        self._job = None if setup.data is None else prepare(operator, setup.data, settings)
        self._saved = saved
        # by the code that failed
        self._faults: dict[str, str] = {}
        self._rows: dict[str, list[Row]] = {}

    async def begin(self, session: Session) -> None:
        await self._run(session.draft.code)
        known = session.request.regressions + self._all_rows()
        self._ordinary = await in_daemon_thread(
            self._ordinary_rows, known, session.request.examples
        )
        self._put_in_sample(session)

    async def fault_in_data(self, session: Session) -> str:
        """Runs the draft over all the data. Empty if it gets through."""
        code = session.draft.code

        async def run() -> str:
            await self._run(code)
            return "failed on rows outside the sample" if self._faults[code] else "no row failed"

        if self._job and code not in self._faults:
            await session.timeline.step("apply", run)
        if fault := self._faults.get(code, ""):
            self._put_in_sample(session)
        return fault

    async def cases_to_save(self, session: Session) -> list[Row]:
        """The earlier ones, and a small made-up case for each fault that the repair has cured."""
        cases = list(session.request.regressions)
        real = [row for row in self._all_rows() if row not in cases]
        if not (job := self._job) or session.draft.code == self._saved.source:
            return cases
        old = job.steps[0].program
        new = replace(old, source=session.draft.code)
        reduce = partial(reduced_cases, old, job.limits, real, new, job.cancel.is_set)
        cases += [row for row in await in_stoppable_thread(job.cancel, reduce) if row not in cases]
        return cases[-MAX_REGRESSIONS:]

    async def _run(self, code: str) -> None:
        if job := self._job:
            search = partial(find_failures, job.with_source(code))
            failures = await in_stoppable_thread(job.cancel, search)
            self._faults[code], self._rows[code] = failures.fault, failures.rows

    def _all_rows(self) -> list[Row]:
        return list({canonical(row): row for rows in self._rows.values() for row in rows}.values())

    def _put_in_sample(self, session: Session) -> None:
        sample = with_regressions(self._ordinary, self._all_rows()[-MAX_REGRESSIONS:])

        async def load() -> Sample:
            return sample

        session.context = replace(session.context, load_sample=load, data_key=digest(sample.rows))

    def _ordinary_rows(self, failing: list[Row], examples: list[Example]) -> Sample:
        """Rows that it does not fail, so that a repair cannot pass by giving up on everything."""
        job = self._job
        if job and not holds_rejects(job) and (sample := _sample_of(job.files, None)).total:
            return sample
        rejects = job.files[0] if job and holds_rejects(job) else None
        for earlier in filter(None, (source_of_rejects(job) if job else None, self._saved.data())):
            # flags that come with a rejects file can only be meant for the data, which may be huge
            file = replace(rejects, path=Path(earlier)) if rejects else earlier
            with suppress(InputError):
                if (sample := _sample_of(list_files(file), _EARLIER_ROWS_READ)).total:
                    return sample
        if job and holds_rejects(job) and not failing:
            entries = own_entries(job.files, job.steps[0].name)
            failing = [entry["row"] for entry in islice(entries, _EARLIER_ROWS_READ)]
        if failing and not examples:
            sample = load_sample(failing, [])
            # with no line, they count as rows that once failed, which a repair may set aside
            sample = replace(sample, records=[Record(0, row) for row in sample.rows])
        else:
            sample = load_sample(None, examples)
        return replace(sample, note=_NO_ORDINARY_ROWS) if rejects else sample


def _sample_of(files: list[DataFile], limit: int | None) -> Sample:
    # broken lines are no concern of the operator's
    rows = (item for file in files for item in read_file(file) if isinstance(item, Record))
    return choose_sample(islice(rows, limit))
