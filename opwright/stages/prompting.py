"""Builds the prompts. Users' rows go in as bounded JSON values, never as template text."""

from collections.abc import Iterable
from typing import Any

from opwright.data.examples import Example
from opwright.data.summary import describe_fields
from opwright.library.catalog import Reference, references
from opwright.library.demonstration import Demonstration, demonstrate
from opwright.library.reuse import Offer, misfit, offer, one_line
from opwright.models.activity import Message
from opwright.operators.contract import METHODS
from opwright.stages.context import Context
from opwright.stages.rendering import render
from opwright.state import State
from opwright.text import cut, printable, show

REFERENCES_SHOWN = 2
# the offer's wording is prompts/offer.j2; 0 leaves it out
OPERATORS_OFFERED = 3
# in characters. References get what the task leaves, but a long task does not crowd them all out
PROMPT_BUDGET, _LEAST_FOR_REFERENCES, _OFFERS_BUDGET = 5950, 1800, 700
_ROWS_SHOWN, _ROW_BYTES, _ROWS_BUDGET, _EXAMPLES_BUDGET = 4, 450, 1000, 1800


async def write_messages(state: State, context: Context, earlier_fault: str = "") -> list[Message]:
    library = references()
    matched = [library[name] for name in state.matched_operators if name in library]
    offers = _offers(matched, state, context)
    values = await _values(state, context) | {"earlier_fault": "", "operators": offers}
    system = _message("system", render(context.system_prompt, "system", values))
    room = PROMPT_BUDGET - len(system["content"] + render(context.user_prompt, "write", values))
    # a model that has repeated itself is stuck, and an offer is one more way to stay so
    values["operators"] = [] if state.write_state.start_afresh else offers
    values["earlier_fault"] = earlier_fault
    turns = _turns(matched, values, max(room, _LEAST_FOR_REFERENCES))
    return [system, *turns, _message("user", render(context.user_prompt, "write", values))]


async def repair_messages(state: State, context: Context) -> list[Message]:
    values = await _values(state, context)
    return [
        _message("system", render(context.system_prompt, "system", values)),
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


def _turns(matched: list[Reference], values: dict[str, Any], room: int) -> list[Message]:
    """References as earlier turns, the best last: a small model imitates what it just "said"."""
    turns: list[Message] = []
    for reference in matched:
        shown = _demonstration(reference, values["language"])
        asked = values | {
            "target": shown.request,
            "method": METHODS[reference.base],
            "method_is_certain": True,
            "examples": _within(map(_example, shown.examples), _EXAMPLES_BUDGET),
            **dict.fromkeys(("fields", "rows", "arguments", "earlier_fault", "operators"), ""),
        }
        question, answer = render("", "write", asked), f"```python\n{shown.code}```"
        # a fence inside the code would end the block early, and the rest would read as prose
        if len(question + answer) <= room and "```" not in shown.code:
            turns[:0] = [_message("user", question), _message("assistant", answer)]
            room -= len(question + answer)
        if len(turns) == 2 * REFERENCES_SHOWN:
            break
    return turns


def _demonstration(reference: Reference, language: str) -> Demonstration:
    if reference.path is None:
        return demonstrate(reference, language)
    # the user's own may have any shape, so it is shown whole
    examples = [Example(**example) for example in reference.examples[:1]]
    code = printable(reference.source).strip() + "\n"
    return Demonstration(one_line(reference.requests[0], 300), examples, code)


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
