"""Match: rank the reference library for the request, and propose a base. No chat model."""

from collections import Counter

from opwright.library.blending import blend
from opwright.library.catalog import references
from opwright.library.ranking import rank
from opwright.stages.context import Context
from opwright.state import Loop, State, Update
from opwright.target import require_target
from opwright.text import cut, digest

TOP = 4


async def match(state: State, context: Context) -> Update:
    require_target(state.target)
    sample = await context.sample()
    shapes = Counter(example.base for example in state.examples)
    # a list among the outputs means an expand, even if most rows give one
    base = next((b for b in ("StreamOperator", "ExpandOperator") if b in shapes), "")
    base = base or next((b for b, _ in shapes.most_common(1)), "")

    async def ranking() -> tuple[list[str], list[str]]:
        ranked = rank(state.target, state.category, base)
        warnings: list[str] = []
        if context.embedder:
            ranked, warnings = await blend(state.target, ranked, context.embedder, base)
        return [found.name for found in ranked[:TOP]], warnings

    # the user's library can change while a server runs
    key = digest(state.target, state.category, base, list(references()), bool(context.embedder))
    names, warnings = await context.memo(key, ranking)
    # every result field starts anew, so that nothing in a seed can pose as a result
    update = Update(**dict(Update()))
    update.matched_operators = list(names)
    update.available_keys = [cut(key, 200) for key in sample.keys]
    update.warnings = [sample.note] * bool(sample.note) + warnings
    update.write_state = Loop(base=base or references()[names[0]].base, warnings=warnings)
    return update
