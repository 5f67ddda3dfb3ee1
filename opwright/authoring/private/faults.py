"""What went wrong with a draft, in words that hold nothing of private data.

No message from a run on real rows is ever passed on, since code can put a value into one in any
form. The draft is run again on made-up rows, and where it fails alike, that message is sent.
"""

import builtins
import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from opwright.authoring.context import Context
from opwright.authoring.draft import Draft
from opwright.authoring.private.view import View, disguised
from opwright.authoring.request import Request
from opwright.checking.evidence import Evidence, Run
from opwright.checking.matching import miss
from opwright.checking.report import Report, examine
from opwright.checking.wording import leading_fields
from opwright.code import syntax
from opwright.data.sampling import choose_sample
from opwright.errors import InputError, UnusableReplyError
from opwright.operators.contract import Row
from opwright.operators.side_tables import reading_options_of
from opwright.sandbox.side_tables import is_table, side_table
from opwright.sandbox.worker import Program
from opwright.text import canonical, show

_UNEXPLAINED = "It does not do what was asked on the real rows, which cannot be shown."
_EXCEPTION = re.compile(r"[A-Z][A-Za-z]{0,30}(Error|Exception|Operation)")
_ROWS_SHOWN, _FILE_CHARACTERS = 3, 1500


async def fault_to_tell(request: Request, context: Context, view: View, draft: Draft) -> str:
    check = draft.check
    if not check or not check.error:
        return ""
    # the model's own slip, or the opinion of an editor who saw no data either
    if not view.is_private or draft.incomplete or check.sent_back:
        return check.error
    real = check.evidence or await _on_real_rows(request, context, draft.code)
    twin = await on_made_up_rows(context, view, draft.code)
    told = twin.ruling.error or "" if twin and twin.ruling.verdict == check.verdict else ""
    if not real:
        return told or _UNEXPLAINED
    twins_crash = _first_crash(twin.evidence) if twin else None
    if crash := _first_crash(real):
        alike = twins_crash and _signature(twins_crash) == _signature(crash)
        return (told if alike else "") or _crashed(crash, view, draft.code)
    told = "" if twins_crash else told
    for example, run in zip(request.examples, real.examples, strict=False):
        if miss(example, run):
            if example in view.request.examples and not request.files and told:
                return told
            shown = example if example in view.request.examples else disguised(example, view.screen)
            gave = "set it aside" if run.fault else f"gave something like {_rows(run, view)}"
            given = _with_named_fields(shown.input, 500, view, draft.code)
            return f"On {given} it {gave}, not {show(shown.output, 500)}."
    unwanted = set(map(canonical, request.set_aside))
    for run in real.finished:
        if len(run.before) == 1 and canonical(run.before[0]) in unwanted:
            row = _with_named_fields(view.screen.value(run.before[0]), 600, view, draft.code)
            return f"Rows like {row} must be set aside. For them, raise RejectRow(reason)."
    return told or _outcome(real, view, draft.code)


async def on_made_up_rows(context: Context, view: View, code: str) -> Report | None:
    """None where it needs the real files, or a model that it may not ask."""
    request = view.request
    if any(map(is_table, request.files.values())) and not syntax.reads_tables(code):
        return None
    with tempfile.TemporaryDirectory() as folder, suppress(InputError, UnusableReplyError):
        files = {name: _made_up_file(view, name, Path(folder)) for name in request.files}
        for_reading = reading_options_of(files)
        options = {k: v for k, v in request.options.items() if k not in for_reading}
        # what the user expects of their own files does not hold for made-up ones
        examples = [] if files else request.examples
        program = Program(code, options, files)
        return await examine(
            program, request.limits, view.sample, examples, context.chat, request.target
        )
    return None


async def _on_real_rows(request: Request, context: Context, code: str) -> Evidence | None:
    """For a check that was stored, and so has lost its evidence."""
    sample, program = await context.sample(request), request.program(code)
    with suppress(InputError, UnusableReplyError):
        report = await examine(
            program, request.limits, sample, request.examples, context.chat, request.target
        )
        return report.evidence
    return None


def _made_up_file(view: View, name: str, folder: Path) -> Path:
    path = view.request.files[name]
    if is_table(path):
        sample = choose_sample(side_table(name, path, view.request.options).records())
        made_up = view.screen.sample(sample)
        lines, stand_in = map(json.dumps, made_up.whole or made_up.rows), folder / f"{name}.jsonl"
    else:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = map(view.screen.value, file.read(_FILE_CHARACTERS).splitlines())
        stand_in = folder / f"{name}{path.suffix}"
    stand_in.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", errors="replace")
    return stand_in


def _first_crash(evidence: Evidence) -> Run | None:
    runs = filter(None, [evidence.fatal, *evidence.sample, *evidence.examples])
    return next((run for run in runs if run.crashed), None)


def _signature(run: Run) -> object:
    return run.fault and run.fault.signature


def _crashed(run: Run, view: View, code: str) -> str:
    """From the fault's typed parts alone."""
    fault, lines = run.fault, code.split("\n")
    assert fault
    if fault.kind == "raised":
        is_known = hasattr(builtins, fault.exception) or _EXCEPTION.fullmatch(fault.exception)
        what = f"raised {fault.exception if is_known else 'an exception'}"
    elif fault.kind == "contract":
        what = "gave something that its method may not give"
    else:
        what = "ran out of time" if fault.timed_out else "was stopped for passing a limit"
    places = [lines[number - 1].strip() for number, *_ in fault.places if 0 < number <= len(lines)]
    where = f" at `{places[-1]}`" if places else ""
    rows = run.before if len(run.before) == 1 else run.before[fault.row : fault.row + 1]
    told = f"On the real data it {what}{where}."
    if not rows:
        return told
    row = _with_named_fields(view.screen.value(rows[0]), 600, view, code)
    return f"{told}\nThe failing row has this shape: {row}"


def _outcome(real: Evidence, view: View, code: str) -> str:
    lines = [_UNEXPLAINED, "In shape, this is what it made of some:"]
    for run in real.sample[:_ROWS_SHOWN]:
        given = _with_named_fields(view.screen.value(run.before[:_ROWS_SHOWN]), 400, view, code)
        lines.append(f"{given} -> {'set aside' if run.fault else _rows(run, view)}")
    return "\n".join(lines)


def _rows(run: Run, view: View) -> str:
    return show(view.screen.value(run.after[:_ROWS_SHOWN]), 500)


def _with_named_fields(made_up: Row | list[Row], limit: int, view: View, code: str) -> str:
    rows = made_up if isinstance(made_up, list) else [made_up]
    return show(made_up, limit, leading_fields(Program(code), view.request.target, rows))
