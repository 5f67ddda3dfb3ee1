"""Builds the prompts. Users' rows go in as bounded JSON values, never as template text."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from opwright.code.wrapping import is_wrapped_method
from opwright.data.examples import Example
from opwright.data.summary import describe_fields, describe_outputs
from opwright.library.builtin import Reference
from opwright.library.demonstration import Demonstration
from opwright.library.primers import repair_primer
from opwright.models.activity import Message
from opwright.operators.contract import METHODS
from opwright.stages.choosing import Chosen, choose
from opwright.stages.context import Context
from opwright.stages.rendering import render
from opwright.state import State
from opwright.store.reuse import Offer, misfit, offer
from opwright.text import cut, show

REFERENCES_SHOWN = 2
# the offer's wording is prompts/offer.j2; 0 leaves it out
OPERATORS_OFFERED = 3
# in characters. References get what the task leaves, but a long task does not crowd them all out
PROMPT_BUDGET, _LEAST_FOR_REFERENCES, _OFFERS_BUDGET = 5950, 1800, 700
_ROWS_SHOWN, _ROW_BYTES, _ROWS_BUDGET, _EXAMPLES_BUDGET = 4, 450, 1000, 1800


async def write_messages(state: State, context: Context, earlier_fault: str = "") -> list[Message]:
    chosen = choose(state, second_try=bool(earlier_fault or context.candidate))
    offers = _offers(chosen.offered, state, context)
    values = await _values(state, context) | {"earlier_fault": "", "operators": offers}
    values["reasons"] = chosen.reasons
    system = _message("system", render(context.system_prompt, "system", values))
    room = PROMPT_BUDGET - len(system["content"] + render(context.user_prompt, "write", values))
    # a model that has repeated itself is stuck, and an offer is one more way to stay so
    values["operators"] = [] if state.write_state.start_afresh else offers
    values["earlier_fault"] = earlier_fault
    turns = _worked_answers(
        chosen, state.write_state.base, values, max(room, _LEAST_FOR_REFERENCES)
    )
    return [system, *turns, _message("user", render(context.user_prompt, "write", values))]


async def repair_messages(state: State, context: Context) -> list[Message]:
    values, turn = await _values(state, context), []
    # it shows a method alone being given back, which would lose whatever else a class holds
    if not context.user_prompt and is_wrapped_method(state.operator_code, state.target):
        shown = repair_primer()
        about = {"code": shown.failed.strip(), "fault": shown.fault, "verdict": "failed"}
        turn = _turn(shown.answer, "MapOperator", values | about | {"language": "en"}, "repair")
    return [
        _message("system", render(context.system_prompt, "system", values)),
        *turn,
        _message("user", render(context.user_prompt, "repair", values)),
    ]


def _offers(matched: list[Reference], state: State, context: Context) -> list[Offer]:
    offers, room = [], _OFFERS_BUDGET
    for reference in matched[:OPERATORS_OFFERED]:
        shown = offer(reference, state.language)
        size = len(shown.name + shown.arguments + shown.description)
        other_shape = state.examples and reference.base != state.write_state.base
        misfits = misfit(reference, [*context.options, *context.files])
        if size <= room and not other_shape and not misfits:
            offers.append(shown)
            room -= size
    return offers


def _worked_answers(chosen: Chosen, base: str, values: dict[str, Any], room: int) -> list[Message]:
    """Earlier turns, the best match last: a small model imitates what it just "said"."""

    def fitting(candidates: Iterable[tuple[Demonstration, str]]) -> Iterator[list[Message]]:
        nonlocal room
        for shown, base in candidates:
            turn = _turn(shown, base, values)
            size = sum(len(message["content"]) for message in turn)
            # a fence inside the code would end the block early, and the rest would read as prose
            if size <= room and "```" not in shown.code:
                room -= size
                yield turn

    best = list(islice(fitting(chosen.matches), 1 if chosen.fixed else REFERENCES_SHOWN))
    first = fitting((primer, base) for primer in chosen.fixed)
    return [message for turn in (*first, *reversed(best)) for message in turn]


def _turn(
    shown: Demonstration, base: str, values: dict[str, Any], template: str = "write"
) -> list[Message]:
    asked = values | {
        "target": shown.request,
        "method": METHODS[base],
        "method_is_certain": True,
        "examples": _within(map(_example, shown.examples), _EXAMPLES_BUDGET),
        "returns": describe_outputs(shown.examples),
        "reasons": bool(shown.reasoning),
        **dict.fromkeys(("fields", "rows", "arguments", "earlier_fault", "operators"), ""),
    }
    answer = f"{shown.reasoning}\n```python\n{shown.code}```".lstrip()
    return [_message("user", render("", template, asked)), _message("assistant", answer)]


async def _values(state: State, context: Context) -> dict[str, Any]:
    sample = await context.sample()
    inputs = [row for example in state.examples for row in example.rows]
    rows = dict.fromkeys(show(row, _ROW_BYTES) for row in sample.telling if row not in inputs)
    arguments = [f"self.{name} is {show(value, 200)}" for name, value in context.options.items()]
    for name, path in context.files.items():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            arguments.append(
                f"self.{name} is the path of a file that starts {show(file.read(150))}"
            )
    return {
        "target": state.target,
        "language": state.language,
        "method": METHODS.get(state.write_state.base, "map"),
        "method_is_certain": bool(state.examples),
        "fields": describe_fields(sample, state.target),
        "rows": _within(list(rows)[:_ROWS_SHOWN], _ROWS_BUDGET),
        "examples": _within(map(_example, state.examples), _EXAMPLES_BUDGET),
        "returns": describe_outputs(state.examples),
        "arguments": arguments,
        # also when starting afresh, since a custom prompt serves both
        "code": cut(state.operator_code.strip(), 12_000),
        "fault": cut(state.error or "", 2500),
        "verdict": state.verdict,
    }


def _example(example: Example) -> str:
    return f"{show(example.input, _ROW_BYTES)} -> {show(example.output, _ROW_BYTES)}"


def _within(lines: Iterable[str], budget: int) -> list[str]:
    return [line for line in lines if (budget := budget - len(line)) >= 0]


def _message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
