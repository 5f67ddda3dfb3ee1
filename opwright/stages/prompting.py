"""Builds the prompts. Users' rows go in as bounded JSON values, never as template text."""

from collections.abc import Iterable
from typing import Any

from opwright.data.examples import Example
from opwright.data.summary import describe_fields
from opwright.library.catalog import Reference, references
from opwright.library.demonstration import demonstrate
from opwright.models.activity import Message
from opwright.operators.contract import METHODS
from opwright.stages.context import Context
from opwright.stages.rendering import render
from opwright.state import State
from opwright.text import cut, show

REFERENCES_SHOWN = 2
_ROWS_SHOWN, _ROW_BYTES, _ROWS_BUDGET, _EXAMPLES_BUDGET = 4, 450, 1000, 1800


async def write_messages(state: State, context: Context, earlier_fault: str = "") -> list[Message]:
    values = await _values(state, context) | {"earlier_fault": earlier_fault}
    messages = [_message("system", render(context.system_prompt, "system", values))]
    # shown as earlier turns, the best last: a small model imitates what it has just "said"
    for reference in reversed(_references_to_show(state)):
        shown = demonstrate(reference, state.language)
        asked = values | {
            "target": shown.request,
            "method": METHODS[reference.base],
            "method_is_certain": True,
            "examples": _within(map(_example, shown.examples), _EXAMPLES_BUDGET),
            **dict.fromkeys(("fields", "rows", "arguments", "earlier_fault"), ""),
        }
        messages.append(_message("user", render("", "write", asked)))
        messages.append(_message("assistant", f"```python\n{shown.code}```"))
    return [*messages, _message("user", render(context.user_prompt, "write", values))]


async def repair_messages(state: State, context: Context) -> list[Message]:
    values = await _values(state, context) | {
        "code": cut(state.operator_code.strip(), 12_000),
        "fault": cut(state.error or "", 2500),
        "verdict": state.verdict,
    }
    return [
        _message("system", render(context.system_prompt, "system", values)),
        _message("user", render(context.user_prompt, "repair", values)),
    ]


def _references_to_show(state: State) -> list[Reference]:
    matched = [references()[name] for name in state.matched_operators if name in references()]
    return matched[:REFERENCES_SHOWN]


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
    }


def _example(example: Example) -> str:
    return f"{show(example.input, _ROW_BYTES)} -> {show(example.output, _ROW_BYTES)}"


def _within(lines: Iterable[str], budget: int) -> list[str]:
    return [line for line in lines if (budget := budget - len(line)) >= 0]


def _message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
