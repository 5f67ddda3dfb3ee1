"""`--log`: every prompt and reply, one JSON object a line, written as it happens."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from opwright.errors import InputError
from opwright.models.activity import Exchange, listener, listening

FORMAT_VERSION = 1


@contextmanager
def logging_to(path: Path | None) -> Iterator[None]:
    if path is None:
        yield
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a", encoding="utf-8", buffering=1)
    except OSError as error:
        raise InputError(
            f"Cannot write the log {path}: {error.strerror}. Choose another."
        ) from None
    outer = listener.get()

    def record(exchange: Exchange) -> None:
        entry = {"version": FORMAT_VERSION, **vars(exchange), "usage": exchange.usage.model_dump()}
        file.write(json.dumps(entry, ensure_ascii=False) + "\n")
        outer.exchange(exchange)

    with file, listening(replace(outer, exchange=record)):
        yield
