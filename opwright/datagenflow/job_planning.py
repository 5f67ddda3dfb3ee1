"""The block JobPlanner: a seed's request becomes a job, and the record holds its verdict."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright.authoring.request import make_request
from opwright.authoring.result import Result
from opwright.checking.kinds.wording import describe_question, describe_reach
from opwright.commands.setup import Setup
from opwright.data.readers import Data
from opwright.datagenflow import review, seeds
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.hosting import HostContext, Outputs
from opwright.datagenflow.job_blocks import run_job_block, state_of, under_the_data_folder
from opwright.datagenflow.paths import as_in_a_seed, free_path, seed_input, seed_path
from opwright.datagenflow.seed_values import seed_fields
from opwright.errors import InputError, OpwrightError
from opwright.models.chat import Chat
from opwright.models.settings import ChosenModel
from opwright.models.usage import Usage
from opwright.pipelines.job import SavedJob
from opwright.pipelines.job_file import read_job
from opwright.pipelines.planning import Wishes, draft_of, plan
from opwright.pipelines.saving import STEPS_FOLDER, require_job_path, save_job
from opwright.storage import StrPath, is_file
from opwright.text import cut, describe_usage, digest, fit, printable

_OF_THE_RESULT = ["success", "verdict", "proof", "error", "warnings", "job_steps", "questions"]
OUTPUTS = [review.FIELD, *_OF_THE_RESULT, "job_path", "job_files"]
_SEED_FIELDS = (
    *("target", "samples", "json_file", "tables", "expect", "examples", "output_path"),
    *("language", "need_debug", "max_debug_rounds", "private"),
)
_QUESTION_BYTES, _CODE_SHOWN = 8000, 6000
_NOT_SAVED = "It is not saved on the server. Give output_path for that, or take it from job_files."


async def plan_block(
    host: HostContext, cache: TraceCache, new_chat: Callable[[], Chat], settings: Any
) -> Outputs:
    chats, usage = list[Chat](), Usage()

    def counted_chat() -> Chat:
        chats.append(new_chat())
        return chats[-1]

    async def planned(seed: dict[str, Any], setup: Setup) -> Outputs:
        nonlocal usage
        warnings = seeds.ignored(seeds.near_misses(seed_fields(host), _SEED_FIELDS))
        with tempfile.TemporaryDirectory(prefix="opwright-") as folder:
            scratch = None if "output_path" in seed else Path(folder)
            wishes = _wishes_in(seed, scratch)
            with under_the_data_folder(scratch):
                try:
                    result = await plan(wishes, setup)
                except OpwrightError as error:
                    # the host keeps neither the record nor the tokens of a block that raises
                    spent = sum((chat.usage for chat in chats), Usage())
                    if not spent.calls:
                        raise
                    result = _stopped(error, spent)
                usage, result.warnings = result.usage, warnings + result.warnings
                return _outputs(result, wishes, is_saved=scratch is None)

    async def work(model: ChosenModel) -> Outputs:
        seed = seeds.with_usual_names(state_of(host, OUTPUTS))
        setup = replace(_setup_in(seed), chosen=model)
        read = [setup.data, setup.examples, _rows_or_file(seed, "expect"), *setup.files.values()]
        known = [seeds.identity(each) for each in read]
        remember = cache.memo(host.trace_id, digest(seed, known, settings))
        return await remember("plan", lambda: planned(seed, setup))

    return await run_job_block(host, work, counted_chat) | {"_usage": usage.model_dump()}


def _setup_in(seed: dict[str, Any]) -> Setup:
    if (data := seeds.data_in(seed)) is None:
        raise InputError("A job is planned on real rows. Give them in samples, or as json_file.")
    tables = seed.get("tables", {})
    if not isinstance(tables, dict):
        raise InputError('tables must give a name to each file, like {"rates": "rates.csv"}.')
    if tables and "output_path" not in seed:
        raise InputError("A job with side tables is saved near them. Give output_path too.")
    files: dict[str, StrPath] = {name: seed_input("tables", path) for name, path in tables.items()}
    return Setup(data=data, examples=_rows_or_file(seed, "examples"), files=files)


def _rows_or_file(seed: dict[str, Any], name: str) -> Data | None:
    given = seed.get(name)
    return given if given is None or isinstance(given, list) else seed_input(name, given)


def _wishes_in(seed: dict[str, Any], scratch: Path | None) -> Wishes:
    if not isinstance(target := seed.get("target"), str):
        raise InputError("The seed needs a target: what the job should do, in words.")
    asked = make_request(**{k: seed.get(k) for k in ("language", "need_debug", "max_debug_rounds")})
    out = scratch / "job.yaml" if scratch else _output_path(seed["output_path"], target.strip())
    rounds = asked.max_debug_rounds if asked.need_debug else 0
    return Wishes(target, out, _rows_or_file(seed, "expect"), False, asked.language, rounds)


def _output_path(given: object, target: str) -> Path:
    """No file is replaced, but the draft of this very request is gone on with."""
    wanted = require_job_path(seed_path("output_path", given))
    seed_path(f"The folder {STEPS_FOLDER} beside output_path", str(wanted.parent / STEPS_FOLDER))

    def is_free(path: Path) -> bool:
        draft = draft_of(path)
        if os.path.lexists(path) or draft.is_symlink():
            return False
        with suppress(InputError), under_the_data_folder():
            return not draft.exists() or read_job(draft).target == target
        return False

    return free_path(wanted, is_free)


def _stopped(error: OpwrightError, usage: Usage) -> Result:
    proof = "The plan stopped early, so nothing is proved."
    # the rest is advice for a terminal
    cause = str(error).partition("\nThe finished steps are in")[0]
    return Result(proof=proof, error=cut(cause, 1000), usage=usage)


def _outputs(result: Result, wishes: Wishes, is_saved: bool) -> Outputs:
    path = wishes.out if is_file(wishes.out) else draft_of(wishes.out)
    job = read_job(path) if is_file(path) else None
    if job and not is_saved:
        # the way from a temporary folder to the server's files means nothing anywhere else
        job = save_job(replace(job, data=(), expect=None))
    files = _files_of(job) if job else {}
    is_finished = is_saved and path == wishes.out
    if is_finished:
        where = f"It is saved as {as_in_a_seed(path)}."
    elif is_saved and job:
        where = f"The steps so far are in {as_in_a_seed(path)}. Run the same seed to go on."
    else:
        where = _NOT_SAVED if job else "Nothing is saved."
    outputs = result.model_dump(mode="json", include=set(_OF_THE_RESULT))
    outputs["questions"] = [fit(question, _QUESTION_BYTES) for question in outputs["questions"]]
    return outputs | {
        review.FIELD: _summary(result, wishes.target, where, files),
        "job_path": as_in_a_seed(path) if is_finished else None,
        "job_files": files,
    }


def _files_of(job: SavedJob) -> dict[str, str]:
    """By their paths from the job's own folder."""
    assert job.path
    files = {job.path.name: job.path.read_text(encoding="utf-8")}
    for step in job.steps:
        if isinstance(step.use, Path):
            files[Path(os.path.relpath(step.use, job.path.parent)).as_posix()] = step.saved.source
    return files


def _summary(result: Result, target: str, where: str, files: dict[str, str]) -> str:
    """The verdict and the request come first, because the table shows 100 characters."""
    state = "STOPPED EARLY" if not result.job_steps else result.verdict.upper()
    lines = [f"{state}: {seeds.in_short(target)}", result.proof]
    lines += [cut(result.error or "", 600), where]
    for number, step in enumerate(result.job_steps, 1):
        rows = "" if step.rows_in is None else f", {step.rows_in:,} in, {step.rows_out:,} out"
        lines.append(f"{number}. {step.name}: {step.verdict}{rows}. {cut(step.target, 300)}")
    lines += [f"Assumed: {assumption}" for assumption in result.assumptions]
    if result.coverage:
        lines.append(f"Reach: {describe_reach(result.coverage)}")
    lines += ["Is this right? " + "\n".join(describe_question(q, [])) for q in result.questions]
    lines.append(f"Tokens: {describe_usage(result.usage.model_dump(), result.cost)}")
    lines += [f"Warning: {warning}" for warning in result.cautions()]
    code = "\n".join(f"# {name}\n{text}" for name, text in files.items())
    return printable("\n".join(filter(None, lines)) + f"\n\n{cut(code, _CODE_SHOWN)}").rstrip()
