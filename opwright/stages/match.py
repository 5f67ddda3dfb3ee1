"""Match: rank the reference library for the request, and propose a base. No chat model."""

import json
from collections import Counter
from functools import partial
from itertools import accumulate

from opwright.data.sampling import Sample
from opwright.library.blending import blend
from opwright.library.ranking import rank
from opwright.stages.context import Context
from opwright.state import Loop, State, Update
from opwright.store.catalog import references
from opwright.store.vectors import vectors_of
from opwright.target import require_target
from opwright.text import cut, digest

TOP = 4
_KEYS_BYTES = 3000


async def match(state: State, context: Context) -> Update:
    require_target(state.target)
    sample = await context.sample()
    shapes = Counter(example.base for example in state.examples)
    # a list among the outputs means an expand, even if most rows give one
    base = next((b for b in ("StreamOperator", "ExpandOperator") if b in shapes), "")
    base = base or next((b for b, _ in shapes.most_common(1)), "")

    async def ranking() -> tuple[list[str], list[str]]:
        ranked = rank(state.target, references(), state.category, base)
        warnings: list[str] = []
        if context.embedder:
            embed = partial(vectors_of, context.embedder)
            ranked, warnings = await blend(state.target, references(), ranked, embed, base)
        return [found.name for found in ranked[:TOP]], warnings

    # the user's library can change while a server runs
    key = digest(state.target, state.category, base, list(references()), bool(context.embedder))
    names, warnings = await context.memo(key, ranking)
    # every result field starts anew, so that nothing in a seed can pose as a result
    update = Update(**dict(Update()))
    update.matched_operators = list(names)
    update.available_keys = listed_keys(sample)
    update.warnings = [sample.note] * bool(sample.note) + warnings
    update.write_state = Loop(base=base or references()[names[0]].base, warnings=warnings)
    return update


def listed_keys(sample: Sample) -> list[str]:
    """As many as fit in a small state, which a host stores twenty times; then how many are left."""
    keys = [cut(key, 200) for key in sample.keys]
    sizes = accumulate(len(json.dumps(key)) + 2 for key in keys)
    listed = [key for key, size in zip(keys, sizes, strict=True) if size <= _KEYS_BYTES]
    return listed + [f"…[{len(keys) - len(listed)} fields cut]"] * (len(listed) < len(keys))
