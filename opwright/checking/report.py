"""One check of one operator, from source to report, without blocking the event loop."""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import TypeVar

from opwright.checking.budget import Budget
from opwright.checking.evidence import Evidence
from opwright.checking.facts import Facts
from opwright.checking.harness import Harness
from opwright.checking.judge import Ruling, judge
from opwright.checking.partitions import try_splitting
from opwright.checking.preview import Change, make_preview
from opwright.checking.tables import table_warnings
from opwright.checking.trial import MODEL_THREADS, gather_evidence
from opwright.checking.whole_data import Records, run_on_all, warnings_of
from opwright.checking.wording import wording_of
from opwright.data.examples import Example
from opwright.data.sampling import Sample
from opwright.errors import UnusableReplyError
from opwright.models.chat import Chat
from opwright.sandbox.calls import DeclinedError, Question
from opwright.sandbox.channel import Isolation
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program

T = TypeVar("T")


@dataclass(frozen=True)
class Report:
    ruling: Ruling
    isolation: Isolation
    stdout: str
    stderr: str
    preview: list[Change]
    evidence: Evidence = field(default_factory=Evidence)


async def examine(
    program: Program,
    limits: Limits,
    sample: Sample,
    examples: list[Example],
    chat: Chat,
    target: str,
    records: Records | None = None,
) -> Report:
    """`target` is the request in words. Where it is empty, the code's docstrings stand in."""

    def work(harness: Harness) -> Report:
        evidence = gather_evidence(harness, sample, examples)
        wording = wording_of(program, target)
        facts = Facts(program, harness.limits, sample, examples, evidence, wording)
        ruling = judge(facts)
        if records and ruling.verdict != "failed":
            evidence.whole = run_on_all(harness, evidence, records)
        if ruling.verdict != "failed" and (split := try_splitting(harness, evidence)):
            evidence.split = split
            ruling = judge(facts)
        if ruling.verdict != "failed":
            more = warnings_of(evidence.whole) + table_warnings(harness, evidence)
            ruling = replace(ruling, warnings=ruling.warnings + more)
        preview = make_preview(evidence)
        printed = (evidence.stdout, evidence.stderr)
        return Report(ruling, evidence.isolation, *printed, preview, evidence)

    rows = len(sample.records) + sum(len(example.rows) for example in examples)
    return await with_harness(work, program, limits, rows, chat)


async def with_harness(
    work: Callable[[Harness], T], program: Program, limits: Limits, rows: int, chat: Chat
) -> T:
    """Runs `work` in a thread, on about this many rows, while `chat` answers the operator."""
    loop = asyncio.get_running_loop()
    turns = asyncio.Semaphore(MODEL_THREADS)

    async def answer(question: Question, origin: int) -> str:
        asked, asker = (question.prompt, question.system_prompt), (origin, question.repeat)
        async with turns:
            try:
                return await chat.answer_once(*asked, asker, question.wants_another)
            except UnusableReplyError as error:
                raise DeclinedError(str(error)) from None

    def ask(question: Question, origin: int) -> Future[str]:
        return asyncio.run_coroutine_threadsafe(answer(question, origin), loop)

    # rows have deadlines; this bounds what a thread of the operator's own can burn between them
    runs = 200 + 4 * rows
    limits = replace(limits, cpu_seconds=limits.cpu_seconds or math.ceil(limits.timeout * runs))
    harness = Harness(program, limits, Budget(ask, limits.max_calls), threading.Event())
    working = asyncio.ensure_future(asyncio.to_thread(work, harness))
    try:
        return await asyncio.shield(working)
    except asyncio.CancelledError:
        # a thread cannot be cancelled, so it is told to stop, and its worker is seen to be gone
        harness.cancel.set()
        await asyncio.gather(working, return_exceptions=True)
        raise
    finally:
        harness.budget.cancel()
