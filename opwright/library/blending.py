"""Combines the ranking by words with one by meaning, from an embedding model."""

import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from opwright.errors import ModelError
from opwright.library.builtin import Reference
from opwright.library.ranking import Match
from opwright.models.embedding import Vector
from opwright.text import cut

# many embedding models take only 512 tokens
_LONGEST_TEXT = 600


async def blend(
    request: str,
    references: Mapping[str, Reference],
    by_words: list[Match],
    embed: Callable[[list[str]], Awaitable[list[Vector]]],
    base: str = "",
) -> tuple[list[Match], list[str]]:
    """The new ranking and any warnings. If the service fails, `by_words` stands."""
    pool = [found for found in by_words if found.name in references]
    texts = [request, *(_text(references[found.name]) for found in pool)]
    try:
        asked, *others = await embed([cut(text, _LONGEST_TEXT) for text in texts])
    except ModelError as error:
        problem = " ".join(str(error).split())
        return by_words, [f"Matched by words alone, since the embedding model failed: {problem}"]
    # scores, not ranks: by rank, any shared word would beat the closest meaning with none
    words = _scaled([found.score for found in pool])
    meaning = _scaled([_cosine(asked, vector) for vector in others])
    blended = [
        replace(found, score=round((first + second) / 2, 3))
        for found, first, second in zip(pool, words, meaning, strict=True)
    ]
    blended.sort(
        key=lambda found: (bool(base) and references[found.name].base != base, -found.score)
    )
    return blended, []


def _text(reference: Reference) -> str:
    parts = [reference.description, reference.description_zh, *reference.requests]
    return "\n".join(dict.fromkeys(filter(None, parts))) or reference.name


def _cosine(first: Vector, second: Vector) -> float:
    dot = sum(a * b for a, b in zip(first, second, strict=True))
    return dot / math.hypot(*first) / math.hypot(*second)


def _scaled(scores: list[float]) -> list[float]:
    low, high = min(scores, default=0), max(scores, default=0)
    return [(score - low) / (high - low) if high > low else 0.0 for score in scores]
