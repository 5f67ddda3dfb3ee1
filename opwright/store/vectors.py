"""Vectors on disk, one file for each model and text. A miss only costs a call."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from opwright.errors import InputError
from opwright.models.embedding import Embedder, Vector, is_vector
from opwright.storage import home, keep_newest, write_atomically
from opwright.text import digest

MAX_ENTRIES = 2000


class Entry(BaseModel):
    version: Literal[1] = 1
    vector: Vector


async def vectors_of(embedder: Embedder, texts: list[str]) -> list[Vector]:
    folder, identity = home() / "cache" / "vectors", await embedder.identity()
    paths = {text: folder / f"{digest(identity, text)}.json" for text in texts}
    kept = {text: vector for text, path in paths.items() if (vector := _read(path))}
    fresh = await _embedded([text for text in paths if text not in kept], embedder)
    # the server has put another model behind the same name
    if len({len(vector) for vector in (kept | fresh).values()}) > 1:
        fresh = await _embedded(list(paths), embedder)
    if fresh:
        with suppress(InputError, OSError):
            for text, vector in fresh.items():
                write_atomically(paths[text], Entry(vector=vector).model_dump_json())
            keep_newest(folder, MAX_ENTRIES)
    vectors = kept | fresh
    return [vectors[text] for text in texts]


async def _embedded(texts: list[str], embedder: Embedder) -> dict[str, Vector]:
    return dict(zip(texts, await embedder.embed(texts), strict=True)) if texts else {}


def _read(path: Path) -> Vector | None:
    try:
        vector = Entry.model_validate_json(path.read_bytes()).vector
    except (OSError, ValueError):
        return None
    return vector if is_vector(vector) else None
