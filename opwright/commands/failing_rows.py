"""For `fix`: the rows that an operator fails, and ordinary ones to check beside them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from opwright.authoring.request import Request
from opwright.authoring.session import Session
from opwright.blocking import in_daemon_thread, in_stoppable_thread
from opwright.commands.setup import Setup
from opwright.data.readers import DataFile, Record, list_files, read_file, read_rows
from opwright.data.sampling import Sample, choose_sample, with_regressions
from opwright.data.sources import load_sample
from opwright.errors import InputError
from opwright.operators.contract import Row
from opwright.runner import failures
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
        # all the data that the ordinary rows are drawn from, if any
        self._records: Callable[[], Iterable[Record]] | None = None
        # by the code that was run
        self._found: dict[str, failures.Failures] = {}

    async def begin(self, session: Session) -> None:
        await self._run(session.draft.code)
        self._ordinary = await in_daemon_thread(self._ordinary_rows, session.request)
        session.context = replace(session.context, records=self._records)
        self._put_in_sample(session)

    async def fault_in_data(self, session: Session) -> str:
        """Runs the draft over all the data. Empty if it gets through."""
        if not self._job:
            return ""
        code = session.draft.code
        if code not in self._found:
            await session.timeline.step("apply", partial(self._run, code))
        if fault := self._found[code].fault:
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
        reduce = partial(reduced_cases, real, old, new, job.limits, job.cancel)
        cases += [row for row in await in_stoppable_thread(job.cancel, reduce) if row not in cases]
        return cases[-MAX_REGRESSIONS:]

    async def _run(self, code: str) -> str:
        """Returns a line for the timeline."""
        if job := self._job:
            search = partial(failures.find_failures, job.with_source(code))
            self._found[code] = await in_stoppable_thread(job.cancel, search)
            if self._found[code].fault:
                return "failed on rows outside the sample"
        return "no row failed"

    def _all_rows(self) -> list[Row]:
        rows = (row for found in self._found.values() for row in found.rows)
        return list({canonical(row): row for row in rows}.values())

    def _put_in_sample(self, session: Session) -> None:
        sample = with_regressions(self._ordinary, self._all_rows()[-MAX_REGRESSIONS:])

        async def load() -> Sample:
            return sample

        session.context = replace(session.context, load_sample=load, data_key=digest(sample.rows))

    def _ordinary_rows(self, request: Request) -> Sample:
        """Rows that it does not fail, so that a repair cannot pass by giving up on everything."""
        job, rejects, source = self._job, None, None
        failing = request.regressions + self._all_rows()
        if job and failures.holds_rejects(job):
            rejects, source = job.files[0], failures.source_of_rejects(job)
            failing = failing or failures.varied_rejects(job)
        elif job:
            records = partial(_rows_in, job.files) if job.files else partial(read_rows, job.data)
            if (sample := self._sample_of(records, None)).total:
                return sample
        for earlier in filter(None, (source, self._saved.data())):
            # flags that come with a rejects file can only be meant for the data, which may be huge
            file = replace(rejects, path=Path(earlier)) if rejects else earlier
            with suppress(InputError):
                records = partial(_rows_in, list_files(file))
                if (sample := self._sample_of(records, _EARLIER_ROWS_READ)).total:
                    return sample
        if failing and not request.examples:
            sample = load_sample(failing, [])
            # with no line, they count as rows that once failed, which a repair may set aside
            lineless = [Record(0, row) for row in sample.rows]
            sample = replace(sample, records=lineless, stands_in=True)
        else:
            sample = load_sample(None, request.examples)
        return replace(sample, note=_NO_ORDINARY_ROWS) if rejects else sample

    def _sample_of(self, records: Callable[[], Iterable[Record]], limit: int | None) -> Sample:
        sample = choose_sample(islice(records(), limit))
        self._records = records if sample.total else None
        return sample


def _rows_in(files: list[DataFile]) -> Iterator[Record]:
    # broken lines are no concern of the operator's
    return (item for file in files for item in read_file(file) if isinstance(item, Record))
