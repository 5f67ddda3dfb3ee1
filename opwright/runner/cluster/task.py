"""What a node does: it runs one part through the local engine's flow, into files of its own."""

import os
import socket
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, TypeVar

import opwright
from opwright.data.readers import DataFile
from opwright.errors import InputError, ModelError, OpwrightError
from opwright.models.activity import listener, listening
from opwright.models.config import ModelConfig
from opwright.operators.inputs import InputWatch
from opwright.runner.chunks import Chunk
from opwright.runner.cluster.parts import Part, chunks_of
from opwright.runner.input_checks import InputChecks
from opwright.runner.job import Job, Settings
from opwright.runner.pipeline import run_chain, serving
from opwright.runner.plan import Step
from opwright.runner.recorder import RowRecorder
from opwright.runner.summary import ApplyError, Summary
from opwright.runner.supervisor import WorkerFactory
from opwright.runner.workspace import SPOOLS
from opwright.sandbox.isolation import UnconfinedError, isolation_for
from opwright.sandbox.limits import Limits
from opwright.sandbox.preflight import confinement_problem

if TYPE_CHECKING:
    from opwright.models.meter import Meter
    from opwright.models.spending import Spending

T = TypeVar("T")
_SHARE = (
    "Every node needs the data and the output folder at the same paths: put them on shared storage."
)


@dataclass(frozen=True)
class NodeJob:
    """What every node is told. Ray may store it, so it holds no key. Its paths are absolute."""

    steps: list[Step]
    files: list[DataFile]
    names: list[str]
    limits: Limits
    # model calls at a time
    concurrency: int
    keep_going: bool
    keep_dropped: bool
    # where the journals stay, and where this command's attempts write
    journals: Path
    staging: Path
    # each input's size, and Opwright's version, where the command began
    sizes: dict[Path, int]
    version: str
    # what each operator needs of its rows, and has not been seen to get
    watches: list[InputWatch]
    # requests and tokens a minute
    rpm: float | None = None
    tpm: float | None = None
    # under --max-cost, the one account that all the workers draw on
    spending: "Spending | None" = None

    def shared_among(self, workers: int) -> "NodeJob":
        rpm, tpm = (most and most / workers for most in (self.rpm, self.tpm))
        return replace(self, concurrency=self.concurrency // workers, rpm=rpm, tpm=tpm)

    def inputs(self, part: Part) -> list[Path]:
        own = [path for step in self.steps for path in step.program.files.values()]
        return own + [self.files[span.file].path for span in part]


@dataclass
class Attempt:
    index: int
    summary: Summary
    # holds the spools; no two attempts share one, so one that was given up on can do no harm
    folder: Path
    watches: list[InputWatch]
    error: OpwrightError | None = None
    # the part is whole, but the model answered none of its calls
    outage: ModelError | None = None
    notices: list[str] = field(default_factory=list)


class Task(NamedTuple):
    """What an attempt's work is given."""

    factory: WorkerFactory
    record: Callable[[Chunk], None]
    attempt: Attempt
    spools: dict[str, IO[bytes]]


def version_problem(found: str, wanted: str) -> str:
    has = f"has Opwright {found}" if found else "does not have Opwright"
    return "" if found == wanted else f"{has}. Install {wanted} on every node."


def node_problem(sizes: dict[Path, int], staging: Path) -> str:
    """Why this node cannot take part, or nothing."""
    for path, size in sizes.items():
        if not os.access(path, os.R_OK):
            return f"cannot read {path}. {_SHARE}"
        if path.stat().st_size != size:
            return f"has another file at {path}. {_SHARE}"
    if not os.access(staging, os.W_OK):
        return f"cannot see or write {staging.parents[1]}. {_SHARE}"
    try:
        isolation_for(confinement_problem())
    except UnconfinedError as error:
        return f"has no sandbox. {error}"
    return ""


@lru_cache(maxsize=1)
def _meters_of(run: Path) -> list["Meter"]:
    """A worker keeps its pace, and what it has learned of the limit, from one part to the next."""
    return []


def run_part(node_job: NodeJob, model: ModelConfig | None, index: int, part: Part) -> Attempt:
    """The whole of a chain that has no stream."""

    def work(task: Task) -> None:
        chunks = read_part(node_job, part, task.attempt.summary)
        with run_chain(chunks, node_job.steps, task.factory, task.record) as output:
            task.spools["rows"].writelines(chunk.body for chunk in output)

    return attempted(work, node_job, model, index, part, journal=str(index))[0]


def read_part(node_job: NodeJob, part: Part, summary: Summary) -> Iterator[Chunk]:
    for span in part:
        file, name = node_job.files[span.file], node_job.names[span.file]
        yield from chunks_of(file, span, name, summary.leave_out)


def attempted(
    work: Callable[[Task], T],
    node_job: NodeJob,
    model: ModelConfig | None,
    index: int,
    part: Part,
    journal: str,
) -> tuple[Attempt, T | None]:
    """Errors are returned, since Ray would log a raised one, and it may quote a row."""
    # as on one machine, it is the first rows of the input that show whether an operator works
    settings = Settings(
        concurrency=node_job.concurrency,
        keep_going=node_job.keep_going or index > 0,
        rpm=node_job.rpm,
        tpm=node_job.tpm,
        meters=_meters_of(node_job.staging),
    )
    if node_job.spending:
        settings.meter().spending = node_job.spending
    job = Job(node_job.steps, [], node_job.files, settings, node_job.limits, 1, chosen_model=model)
    # a stream that comes next says which line it failed on, or left out
    job.tracks_lines = any(step.is_stream for step in job.steps)
    folder = node_job.staging / uuid.uuid4().hex
    attempt = Attempt(index, job.new_summary(), folder, deepcopy(node_job.watches))
    node, result = f"Node {socket.gethostname()}", None
    try:
        # a node may have joined since they were all checked
        sizes = {path: node_job.sizes[path] for path in node_job.inputs(part)}
        problem = version_problem(opwright.__version__, node_job.version)
        if problem := problem or node_problem(sizes, node_job.staging):
            raise InputError(f"{node} {problem}")
        attempt.folder.mkdir()
        with ExitStack() as files:
            spools: dict[str, IO[bytes]] = {
                name: files.enter_context((attempt.folder / name).open("wb")) for name in SPOOLS
            }
            with listening(replace(listener.get(), notice=attempt.notices.append)):
                result = _run(work, job, node_job, attempt, spools, journal)
            for spool in filter(lambda spool: spool.tell(), spools.values()):
                spool.flush()
                os.fsync(spool.fileno())
    except OpwrightError as error:
        attempt.error = error
    except OSError as error:
        attempt.error = ApplyError(
            f"{node} failed on {error.filename or node_job.staging.parents[1]}: {error.strerror}. "
            "Mend that."
        )
    return attempt, result


def _run(
    work: Callable[[Task], T],
    job: Job,
    node_job: NodeJob,
    attempt: Attempt,
    spools: dict[str, IO[bytes]],
    journal: str,
) -> T:
    summary = attempt.summary
    recorder = RowRecorder(job.steps, summary, spools, job.settings.keep_going)
    path, see = node_job.journals / f"{journal}.sqlite", InputChecks(job, attempt.watches).see
    try:
        with serving(job, recorder, path, see, node_job.keep_dropped) as (factory, record):
            result = work(Task(factory, record, attempt, spools))
            summary.finished = True
    except ModelError as error:
        if not summary.finished:
            raise
        # a small part says too little about the service; the whole run is judged at its end
        attempt.outage = error
    else:
        recorder.judge_early_rows()
    return result


def with_absolute_paths(step: Step) -> Step:
    files = {name: path.absolute() for name, path in step.program.files.items()}
    return replace(step, program=replace(step.program, files=files))
