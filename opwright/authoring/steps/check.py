"""Runs a draft in the sandbox, and gives it its check."""

from collections.abc import Callable

from opwright.authoring.autofix.search import Fix, Hint, autofix
from opwright.authoring.context import Context
from opwright.authoring.draft import Check, Draft
from opwright.authoring.request import Request
from opwright.checking.evidence import Evidence
from opwright.checking.matching import miss
from opwright.checking.report import Report, examine
from opwright.checking.wording import leading_fields
from opwright.code import fields, syntax
from opwright.sandbox.preflight import require_sandbox
from opwright.storage import stamp
from opwright.text import canonical, cut, digest, encodable, first_line, show

CAST_ADDED = "A cast was added to the model's code, so that it passes its check: {}."


def request_key(request: Request) -> str:
    """A digest of all in the request that a verdict depends on."""
    examples = [example.model_dump() for example in request.examples]
    arguments = request.options, request.files
    rows = request.regressions, request.set_aside
    return digest(request.target, examples, rows, arguments, request.limits)


def file_stamps(request: Request) -> list[object]:
    return [stamp(path) for path in request.files.values()]


async def check(
    request: Request, context: Context, draft: Draft, key_of: Callable[[Draft], str]
) -> tuple[Draft, Draft | None]:
    """The draft with its check, and a new one if a cast makes it pass."""
    checked, fixed = await _on_the_sample(request, context, draft, key_of)
    if fixed:
        return checked, await _held_to_goal(fixed, request, context)
    return await _held_to_goal(checked, request, context), None


async def _on_the_sample(
    request: Request, context: Context, draft: Draft, key_of: Callable[[Draft], str]
) -> tuple[Draft, Draft | None]:
    key = key_of(draft)
    if draft.incomplete:
        # half an operator may well run, and must never pass
        failed = Check(
            key=key,
            verdict="failed",
            proof="The model gave no whole operator to run.",
            error=draft.incomplete,
            isolation=await require_sandbox(),
        )
        return draft.but(check=failed), None
    sample = await context.sample(request)

    async def run(code: str) -> Report:
        program = request.program(code)
        return await context.memo(
            key_of(draft.but(code=code)),
            lambda: examine(
                program,
                request.limits,
                sample,
                request.examples,
                context.chat,
                request.target,
                context.records,
            ),
        )

    report = await run(draft.code)
    context.replies.update(report.evidence.replies)
    checked = draft.but(check=_check_of(key, draft.code, report, request, sample.keys))
    checked = _held_to_setting_aside(checked, request)
    if not _may_autofix(request, checked):
        return checked, None
    match await autofix(draft.code, report, request.examples, run):
        case Hint(text):
            return checked.with_check(hint=text), None
        case Fix(code, passing, change):
            note = CAST_ADDED.format(change)
            fixed = draft.but(code=code, origin="autofix", parent=draft.number, reason=note)
            new = _check_of(key_of(fixed), code, passing, request, sample.keys)
            fixed = fixed.but(check=new).with_check(warnings=[note, *new.warnings])
            return checked, _held_to_setting_aside(fixed, request)
    return checked, None


def summary(draft: Draft) -> str:
    error = first_line(draft.check.error) if draft.check else ""
    return f"{draft.verdict}: {error}" if error else draft.verdict


def rejected(draft: Draft, reason: str, proved: bool) -> Draft:
    assert draft.check
    proof = "It fails what was asked" if proved else "It was sent back"
    return draft.with_check(
        verdict="failed",
        proof=f"{proof}, so do not use it.",
        error="\n".join(filter(None, [draft.check.error, reason])),
        symptom=draft.check.symptom or digest(reason),
        sent_back=not proved and (draft.passed or draft.check.sent_back),
    )


def concluded(draft: Draft) -> Draft:
    """An opinion proves no fault, so a draft that passed and was sent back ends inconclusive."""
    if not draft.check or not draft.check.sent_back:
        return draft
    proof = (
        "It passed its check, but was sent back, which proves neither that it is right nor that "
        "it is wrong. Read the reason and the rows."
    )
    return draft.with_check(verdict="inconclusive", proof=proof)


async def _held_to_goal(draft: Draft, request: Request, context: Context) -> Draft:
    if not context.goal or not draft.check or draft.verdict == "failed":
        return draft
    reached = await context.goal(request.program(draft.code))
    if reached.fault:
        # a doubt about the sample would only distract from what is proved
        draft = draft.with_check(error=None, symptom="", nearness=reached.score)
        return rejected(draft, encodable(reached.fault), proved=True)
    if reached.proof:
        return draft.with_check(verdict="verified", proof=reached.proof, error=None, symptom="")
    return draft


def _held_to_setting_aside(draft: Draft, request: Request) -> Draft:
    wanted = set(map(canonical, request.set_aside))
    evidence = draft.check.evidence if draft.check else None
    for run in evidence.finished if evidence else []:
        if len(run.before) == 1 and canonical(run.before[0]) in wanted:
            first = leading_fields(request.program(draft.code), request.target, run.before)
            row = show(run.before[0], 600, first)
            reason = (
                f"This row and others like it must be set aside: {row}. "
                "For them, raise RejectRow(reason)."
            )
            return rejected(draft, reason, proved=True)
    return draft


def _may_autofix(request: Request, draft: Draft) -> bool:
    by_the_model = draft.origin in ("model", "library", "repair")
    wanted = request.need_debug and bool(request.examples) and draft.verdict == "failed"
    # checking an operator that calls a model again would be paid for again
    return by_the_model and wanted and not syntax.calls_model(draft.code)


def _check_of(key: str, code: str, report: Report, request: Request, keys: list[str]) -> Check:
    ruling = report.ruling
    return Check(
        key=key,
        verdict=ruling.verdict,
        proof=ruling.proof,
        error=ruling.error and encodable(ruling.error),
        warnings=[encodable(warning) for warning in ruling.warnings],
        examples_met=ruling.examples_met,
        symptom=digest(_first_fault(report.evidence, request)) if ruling.error else "",
        input_key=fields.input_key(code, request.options, keys),
        stdout=report.stdout,
        stderr=report.stderr,
        preview=report.preview,
        isolation=report.isolation,
        prompts=[cut(prompt, 400) for prompt in report.evidence.prompts[:2]],
        evidence=report.evidence,
    )


def _first_fault(evidence: Evidence, request: Request) -> object:
    """The first row that raised, else the first example that was missed, else all that came out."""
    for run in filter(None, [evidence.fatal, *evidence.sample, *evidence.examples]):
        if run.fault and run.crashed:
            return canonical(run.before), run.fault.message
    for example, run in zip(request.examples, evidence.examples, strict=False):
        if miss(example, run):
            return canonical([run.before, run.after, run.as_text and run.as_text.after])
    return canonical([run.after for run in evidence.sample])
