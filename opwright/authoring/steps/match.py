"""Ranks the reference library for the request. No chat model is called."""

import json
from functools import partial
from itertools import accumulate

from opwright.authoring.context import Context
from opwright.authoring.history import Matches
from opwright.authoring.request import Request
from opwright.code import syntax
from opwright.data.sampling import Sample
from opwright.library.blending import blend
from opwright.library.ranking import rank
from opwright.store.catalog import references
from opwright.store.vectors import vectors_of
from opwright.target import require_target
from opwright.text import cut, digest

TOP = 4
_KEYS_BYTES = 3000


async def match(request: Request, context: Context, code: str) -> tuple[Matches, list[str]]:
    """The matches, and any warnings. `code` is the operator so far, if there is one."""
    if not code:
        require_target(request.target)
    # bad data is refused before an embedding is paid for
    await context.load_sample()
    library, base = references(), request.base or syntax.base_of(code)

    async def ranking() -> tuple[list[str], list[str]]:
        ranked = rank(request.target, library, request.category, base)
        warnings: list[str] = []
        if context.embedder:
            embed = partial(vectors_of, context.embedder)
            ranked, warnings = await blend(request.target, library, ranked, embed, base)
        return [found.name for found in ranked[:TOP]], warnings

    # the user's library can change while a server runs
    key = digest(request.target, request.category, base, list(library), bool(context.embedder))
    names, warnings = await context.memo(key, ranking)
    return Matches(names=names, base=base or library[names[0]].base), warnings


def listed_keys(sample: Sample) -> list[str]:
    """As many as fit in a small record, and then how many are left."""
    keys = [cut(key, 200) for key in sample.keys]
    sizes = accumulate(len(json.dumps(key)) + 2 for key in keys)
    listed = [key for key, size in zip(keys, sizes, strict=True) if size <= _KEYS_BYTES]
    if len(listed) < len(keys):
        listed.append(f"…[{len(keys) - len(listed)} fields cut]")
    return listed
