"""What DataGenFlow's Review shows before the user has set up a layout."""

from pathlib import Path

from opwright.authoring.draft import Opinion
from opwright.authoring.request import Request
from opwright.checking.kinds.wording import describe_question, describe_reach
from opwright.code.fields import fields_read
from opwright.datagenflow import seeds
from opwright.datagenflow.layout import field_order
from opwright.datagenflow.paths import as_in_a_seed
from opwright.datagenflow.record import FIELDS, Record
from opwright.text import count, cut, describe_usage, printable

# the host's table looks for this very name
FIELD = "assistant"
ORDER = field_order([FIELD], ["questions", "preview", "matched_operators"], FIELDS)

_NOT_RUN = (
    "Unless the job was cancelled, add an OperatorExecutor block after the last one that writes."
)
_HOW_TO_ANSWER = (
    "To answer, copy `questions` into the seed as `answers`, correct each wrong `output` or add "
    '"set_aside": true, and run it again.'
)
_NOT_WRITTEN = "Unless the job was cancelled, add an OperatorWriter block after the matcher."


def summary(record: Record, request: Request, in_seed: set[str]) -> str:
    """What went amiss, the verdict and the request come first: the table shows 100 characters."""
    assert record.write_state
    history = record.write_state.history
    draft = history.drafts.get(history.current)
    opinion = draft.check.review if draft and draft.check else None
    lines = _first_lines(record, request, opinion, sorted(seeds.near_misses(in_seed)))
    if record.verdict == "untested" and not record.write_state.stopped:
        lines.append(_NOT_RUN if draft else _NOT_WRITTEN)
    if record.error:
        lines.append(cut(record.error, 600))
    if record.debug_rounds:
        lines.append(f"After {count(record.debug_rounds, 'repair round')}: {record.debug_reason}")
    if record.success and opinion:
        lines.append(f"Editor: {opinion}")
    lines += [f"Assumed: {assumption}" for assumption in record.assumptions]
    lines += _questions(record)
    if (usage := record.write_state.usage).calls:
        lines.append(f"Tokens: {describe_usage(usage.model_dump(), record.write_state.cost)}")
    warnings = record.cautions()
    # a pipeline that only checks code has to be given it
    if names := ", ".join(n for n in (FIELD, *FIELDS) if n in in_seed and n != "operator_code"):
        warnings.append(f"An export leaves out results that are also in the seed. Remove {names}.")
    lines += [f"Warning: {warning}" for warning in warnings]
    # the host stores this about twenty times a record, and operator_code has the whole
    code = cut(record.operator_code, 6000)
    return f"{printable(chr(10).join(lines))}\n\n{code}".rstrip()


def _first_lines(
    record: Record, request: Request, opinion: Opinion | None, ignored: list[str]
) -> list[str]:
    assert record.write_state
    but = f", but the seed's {', '.join(ignored)} was ignored" if ignored else ""
    lines = [f"{record.verdict.upper()}{but}: {seeds.in_short(request.target)}", record.proof]
    file = "no file was written" if not record.saved_as else f"it was saved as {record.saved_as}"
    if record.write_state.stopped:
        lines.insert(0, f"STOPPED EARLY, and {file}. {cut(record.write_state.stopped, 300)}")
    elif opinion and opinion.decision == "no readable answer":
        lines.insert(0, f"NOT REVIEWED, and {file}. {cut(opinion.reason, 300)}")
    if not request.output_path:
        return lines
    wanted = as_in_a_seed(Path(request.output_path))
    if record.saved_as == wanted:
        return [*lines, f"It is saved as {wanted}."]
    if record.saved_as:
        return [*lines, f"It is saved as {record.saved_as}, because {wanted} was taken."]
    return [*lines, f"It is not saved as {wanted}."]


def _questions(record: Record) -> list[str]:
    lines = [f"Reach: {describe_reach(record.coverage)}"] if record.coverage else []
    reads = fields_read(record.operator_code, {}).names
    for question in record.questions:
        lines.append("Is this right? " + "\n".join(describe_question(question, reads)))
    if record.questions:
        lines.append(_HOW_TO_ANSWER)
    return lines
