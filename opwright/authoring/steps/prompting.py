"""Builds the prompts. Users' rows go in as bounded JSON values, never as template text."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from opwright.authoring.context import Context
from opwright.authoring.draft import Draft
from opwright.authoring.history import Matches
from opwright.authoring.private.faults import fault_to_tell
from opwright.authoring.private.view import View, view_of
from opwright.authoring.request import Request
from opwright.authoring.steps import reuse
from opwright.authoring.steps.demonstration import WorkedAnswer
from opwright.authoring.steps.rendering import render
from opwright.authoring.steps.side_tables import describe_arguments, tables_of, wants_query
from opwright.authoring.steps.worked_answers import Chosen, worked_repair
from opwright.checking.matching import expected_rows
from opwright.checking.wording import leading_fields
from opwright.code.assumptions import assumptions_in, with_assumptions
from opwright.code.options import Inlined, inlined
from opwright.code.wrapping import described_in, is_wrapped_method
from opwright.data.examples import Example
from opwright.data.summary import describe_fields, describe_outputs, may_give_null
from opwright.library.builtin import Reference
from opwright.models.activity import Message
from opwright.operators.contract import METHODS, WRITTEN_METHODS, Row
from opwright.operators.packages import offered_modules
from opwright.text import CUT_FIELDS, cut, first_line, fit, keys_in, show

REFERENCES_SHOWN = 2
# the offer's wording is prompts/offer.j2; 0 leaves it out
OPERATORS_OFFERED = 3
# in characters. References get what the task leaves, but a long task does not crowd them all out
PROMPT_BUDGET, _LEAST_FOR_REFERENCES, _OFFERS_BUDGET = 5950, 1800, 700
_ROWS_SHOWN, _ROW_BYTES, _ROWS_BUDGET, _EXAMPLES_BUDGET = 4, 450, 1000, 1800
_CODE_SHOWN = 12_000
# rows with no more fields than this are never wide, however long their values
_NARROW = 10


class _Rows(NamedTuple):
    """How the rows of a task are shown."""

    # they have more fields than can be shown
    are_wide: bool = False
    # the fields that stay where others are cut
    first: Sequence[str] = ()

    def lines(self, rows: Iterable[Row]) -> list[str]:
        return [show(row, _ROW_BYTES, self.first) for row in rows]

    def examples(self, examples: Iterable[Example]) -> list[str]:
        sides = (
            [show(side, _ROW_BYTES, self.first) for side in (e.input, e.output)] for e in examples
        )
        return self.within(map(" -> ".join, sides), _EXAMPLES_BUDGET)

    def within(self, lines: Iterable[str], budget: int) -> list[str]:
        # the list of their many fields needs the room
        budget = budget * 3 // 5 if self.are_wide else budget
        return [line for line in lines if (budget := budget - len(line)) >= 0]


async def write_messages(
    request: Request,
    context: Context,
    matches: Matches,
    chosen: Chosen,
    failed: Draft | None = None,
    offer: bool = True,
) -> list[Message]:
    """`failed` is the draft whose fault a fresh start is to avoid."""
    values, view, shown = await _values(request, context, matches, failed)
    offers = _offers(chosen.offered, request)
    values |= {"earlier_fault": "", "operators": offers, "reasons": chosen.reasons}
    system = _message("system", render(context.system_prompt, "system", values))
    room = PROMPT_BUDGET - len(system["content"] + render(context.user_prompt, "write", values))
    turns = _worked_answers(
        chosen, values, room if shown.are_wide else max(room, _LEAST_FOR_REFERENCES)
    )
    values["operators"] = offers if offer else []
    values["earlier_fault"] = cut(first_line(values["fault"]), 300)
    task = _message("user", render(context.user_prompt, "write", values))
    return view.screen.clear([system, *turns, task])


async def repair_messages(
    request: Request, context: Context, matches: Matches, draft: Draft
) -> list[Message]:
    values, view, _ = await _values(request, context, matches, draft)
    turn = []
    # it shows a method alone being given back, which would lose whatever else a class holds
    if not context.user_prompt and is_wrapped_method(_as_written(draft, request).code):
        shown = worked_repair()
        about = {"code": shown.failed.strip(), "fault": shown.fault, "verdict": "failed"}
        turn = _turn(shown.answer, values | about | {"language": "en"}, "repair")
    system = _message("system", render(context.system_prompt, "system", values))
    task = _message("user", render(context.user_prompt, "repair", values))
    return view.screen.clear([system, *turn, task])


async def revise_messages(
    request: Request,
    context: Context,
    matches: Matches,
    draft: Draft,
    wish: str,
    rows: Sequence[Row],
) -> list[Message]:
    values, view, shown = await _values(request, context, matches, draft)
    if rows:
        said_of = (show(view.screen.value(row), 400, shown.first) for row in rows)
        wish += f" This was said of {', '.join(said_of)}."
    # left in the code, they would be copied with it whether or not they still hold
    code = _as_written(draft, request).code
    values["code"] = cut(with_assumptions(code, []).strip(), _CODE_SHOWN)
    values |= {"wish": wish, "assumptions": assumptions_in(code)}
    system = _message("system", render(context.system_prompt, "system", values))
    return view.screen.clear([system, _message("user", render("", "revise", values))])


def _offers(matched: list[Reference], request: Request) -> list[reuse.Offer]:
    offers, room = [], _OFFERS_BUDGET
    for reference in matched[:OPERATORS_OFFERED]:
        shown = reuse.offer(reference, request.language)
        size = len(shown.name + shown.arguments + shown.description)
        has_the_base = request.base in ("", reference.base)
        if size <= room and has_the_base and not reuse.misfit(reference, request):
            offers.append(shown)
            room -= size
    return offers


def _worked_answers(chosen: Chosen, values: dict[str, Any], room: int) -> list[Message]:
    """Earlier turns, the best match last: a small model imitates what it just "said"."""

    def fitting(answers: list[WorkedAnswer]) -> Iterator[list[Message]]:
        nonlocal room
        for answer in answers:
            turn = _turn(answer, values)
            size = sum(len(message["content"]) for message in turn)
            # a fence inside the code would end the block early, and the rest would read as prose
            if size <= room and "```" not in answer.code:
                room -= size
                yield turn

    best = list(islice(fitting(chosen.matches), 1 if chosen.fixed else REFERENCES_SHOWN))
    return [message for turn in (*fitting(chosen.fixed), *reversed(best)) for message in turn]


def _turn(shown: WorkedAnswer, values: dict[str, Any], template: str = "write") -> list[Message]:
    asked = values | {
        "target": shown.request,
        "method": WRITTEN_METHODS[shown.base],
        "method_is_certain": True,
        "examples": _Rows().examples(shown.examples),
        "returns": describe_outputs(shown.examples),
        "reasons": bool(shown.reasoning),
        **dict.fromkeys(("fields", "rows", "wanted", "earlier_fault", "hint", "operators"), ""),
        "arguments": shown.arguments,
        "private": False,
        "disguised": [],
    }
    answer = f"{shown.reasoning}\n```python\n{shown.code}```".lstrip()
    return [_message("user", render("", template, asked)), _message("assistant", answer)]


async def _values(
    request: Request, context: Context, matches: Matches, draft: Draft | None
) -> tuple[dict[str, Any], View, _Rows]:
    """All that a template may use."""
    view = await view_of(request, context, draft.code if draft else "")
    fault = await fault_to_tell(request, context, view, draft) if draft else ""
    # it is worked out from the examples, and from what the code made of them
    may_hint = not (view.disguised or (view.is_private and request.files))
    base, is_certain = request.base or matches.base, bool(request.examples)
    # from here on, nothing private is within reach
    request, sample = view.request, view.sample
    inputs = [row for example in request.examples for row in example.rows]
    shown = _rows_of(view, draft.code if draft else "")
    rows = dict.fromkeys(shown.lines(row for row in sample.telling if row not in inputs))
    as_sql = wants_query(request, matches, sample, draft.code if draft else "")
    nullable = may_give_null(request.target, request.examples, sample)
    written = _as_written(draft, request)
    values = {
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "packages": offered_modules(),
        "target": request.target or (described_in(draft.code) if draft else ""),
        "language": request.language,
        "method": "query" if as_sql else METHODS.get(base, "map"),
        "has_tables": bool(tables_of(request)),
        "method_is_certain": is_certain,
        "fields": describe_fields(sample, request.target, shown.first if shown.are_wide else ()),
        "rows": shown.within(list(rows)[:_ROWS_SHOWN], _ROWS_BUDGET),
        "examples": shown.examples(request.examples),
        "wanted": shown.within(shown.lines(request.wanted), _ROWS_BUDGET),
        "returns": describe_outputs(request.examples + view.disguised, nullable),
        "arguments": describe_arguments(request, as_sql, view.screen),
        "private": view.is_private,
        "disguised": shown.examples(view.disguised),
        # also when starting afresh, since a custom prompt serves both
        "code": cut(written.code.strip(), _CODE_SHOWN),
        "verdict": draft.verdict if draft else "untested",
        "fault": cut(written.reworded(fault), 2500),
        "hint": draft.check.hint if draft and draft.check and may_hint else "",
    }
    return values, view, shown


def _rows_of(view: View, code: str) -> _Rows:
    request, examples = view.request, view.request.examples + view.disguised
    rows = view.sample.rows + [row for example in examples for row in example.rows]
    is_cut = any(CUT_FIELDS in keys_in(fit(row, _ROW_BYTES)) for row in rows)
    made = request.wanted + [row for example in examples for row in expected_rows(example)]
    first = leading_fields(request.program(code), request.target, rows + made)
    # what is new in an expected row is the point of it, named or not
    known = {*first, *keys_in(rows)}
    first += dict.fromkeys(key for key in keys_in(made) if key not in known)
    return _Rows(is_cut and len(set(keys_in(rows))) > _NARROW, first)


def _as_written(draft: Draft | None, request: Request) -> Inlined:
    """Without the options that were lifted out of it: a small model repairs plain values better."""
    return inlined(draft.code if draft else "", request.target, [*request.options, *request.files])


def _message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
