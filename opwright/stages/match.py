"""Match: rank the reference library for the request, and propose a base. No chat model."""

from collections import Counter

from opwright.errors import InputError
from opwright.library.catalog import references
from opwright.library.ranking import rank
from opwright.stages.context import Context
from opwright.state import Loop, State, Update
from opwright.text import cut, digest

TOP = 4


async def match(state: State, context: Context) -> Update:
    if not state.target:
        raise InputError(
            'The request (target) is empty. Say what the operator should do: "count the words".'
        )
    sample = await context.sample()
    shapes = Counter(example.base for example in state.examples)
    # a list among the outputs means an expand, even if most rows give one
    base = next((b for b in ("StreamOperator", "ExpandOperator") if b in shapes), "")
    base = base or next((b for b, _ in shapes.most_common(1)), "")

    async def ranking() -> list[str]:
        return [found.name for found in rank(state.target, state.category, base)[:TOP]]

    names = await context.memo(digest(state.target, state.category, base), ranking)
    # every result field starts anew, so that nothing in a seed can pose as a result
    update = Update(**dict(Update()))
    update.matched_operators = list(names)
    update.available_keys = [cut(key, 200) for key in sample.keys]
    update.warnings = [sample.note] * bool(sample.note)
    update.write_state = Loop(base=base or references()[names[0]].base)
    return update
