"""Bounding and cleaning text that comes from rows, models and generated code."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
# everything that a terminal would act on or that reorders a line, except tab and newline
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# the bytes of a note like "…[12 items cut]"
_CUT_NOTE = 24
# the key under which an object says how many of its fields were cut
CUT_FIELDS = "…"
# for `shrink`. Texts and lists give way before depth does, so that a chat still shows its turns
_LESS_AND_LESS = (
    (200, 30, 8, 30),
    (80, 20, 8, 20),
    (30, 10, 8, 10),
    (30, 3, 8, 10),
    (20, 2, 8, 10),
    (10, 1, 8, 10),
)


def encodable(text: str) -> str:
    """Replace lone surrogates, which no UTF-8 consumer accepts."""
    return _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal shows them instead of obeying them."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", encodable(text))


def cut(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, and say how much is missing."""
    if len(text) <= limit + 25:
        return encodable(text)
    head, tail = text[: limit - limit // 3], text[len(text) - limit // 3 :]
    return encodable(f"{head}…[{len(text) - limit} characters cut]…{tail}")


def shrink(value: Any, width: int, items: int = 8, depth: int = 4, keys: int = 0) -> Any:
    """A small, strict-JSON likeness of a value, with every cut marked.

    A list keeps `items`, and so does an object, unless `keys` says otherwise.
    """
    if isinstance(value, str):
        return cut(value, width)
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if not isinstance(value, dict | list):
        return value
    kept = items if isinstance(value, list) else keys or items
    more = len(value) - kept
    if depth == 0 and value:
        return f"…[{len(value)} items cut]"
    if isinstance(value, list):
        head = [shrink(item, width, items, depth - 1, keys) for item in value[:kept]]
        return head + ([f"…[{more} items cut]"] if more > 0 else [])
    fields = {
        cut(key, 80): shrink(item, width, items, depth - 1, keys)
        for key, item in islice(value.items(), kept)
    }
    return fields | ({CUT_FIELDS: f"[{more} fields cut]"} if more > 0 else {})


def strict_json(value: Any) -> Any:
    """The whole value, with null for NaN and infinities, and with lone surrogates replaced."""
    if isinstance(value, dict):
        return {encodable(key): strict_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(strict_json, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return encodable(value) if isinstance(value, str) else value


def fit(value: Any, limit: int, first: Sequence[str] = ()) -> Any:
    """The most detailed likeness of a value whose JSON takes about `limit` bytes at most.

    Where that would lose a field named in `first`, those fields come first and few others follow.
    """
    small = _fit(value, limit, 40)
    if not first or CUT_FIELDS not in (kept := set(keys_in(small))):
        return small
    present = set(keys_in(value))
    ranks = {name: rank for rank, name in enumerate(first) if name in present}
    if ranks.keys() <= kept:
        return small
    return _fit(_in_order(value, ranks), limit, len(ranks) + 2)


def keys_in(value: Any) -> Iterator[str]:
    """At any depth."""
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from keys_in(item)


def _in_order(value: Any, ranks: Mapping[str, int]) -> Any:
    def rank(name: str) -> float:
        return min(ranks.get(key, math.inf) for key in (name, *keys_in(value[name])))

    if isinstance(value, dict):
        return {name: _in_order(value[name], ranks) for name in sorted(value, key=rank)}
    return [_in_order(item, ranks) for item in value] if isinstance(value, list) else value


def _fit(value: Any, limit: int, most_keys: int) -> Any:
    for width, items, depth, keys in ((limit, 40, 8, 40), *_LESS_AND_LESS):
        small = shrink(value, width, items, depth, min(keys, most_keys))
        if _size(small) <= limit:
            return small
    return _start_of(value, limit)


def _start_of(value: Any, limit: int) -> Any:
    """A few items that can be read tell more than many that are each cut to nothing."""
    if not isinstance(value, dict | list):
        return shrink(value, 20)
    kept: dict[str, Any] = {}
    room = limit - _CUT_NOTE
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if room < 10:
            break
        name = cut(key, 20) if isinstance(key, str) else ""
        small = fit(item, max(room * 2 // 3, min(room, 100)) - len(name))
        room -= _size(name) + _size(small) + 2
        if kept and room < 0:
            break
        kept[name if isinstance(key, str) else str(key)] = small
    more = len(value) - len(kept)
    if isinstance(value, list):
        return [*kept.values(), f"…[{more} items cut]"] if more else list(kept.values())
    return kept | {CUT_FIELDS: f"[{more} fields cut]"} if more else kept


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def show(value: Any, limit: int = 400, first: Sequence[str] = ()) -> str:
    """A value as one bounded line of JSON, which also keeps its text from reading as ours."""
    return printable(json.dumps(fit(value, limit, first), ensure_ascii=False))


def first_line(text: str | None) -> str:
    return (text or "").partition("\n")[0]


def canonical(value: Any) -> str:
    """Equal for equal JSON values: field order does not count, types do, and NaN equals NaN."""
    return json.dumps(value, sort_keys=True)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def dollars(amount: float) -> str:
    """In cents, or to two digits where that would hide a small sum."""
    places = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.1 else 2
    return f"${amount:,.{places}f}"


def describe_usage(usage: Mapping[str, int], cost: float | None) -> str:
    cached = f", {usage['cached_tokens']:,} cached" if usage["cached_tokens"] else ""
    tokens = f"{usage['input_tokens']:,} in, {usage['output_tokens']:,} out{cached}"
    price = "; price unknown" if cost is None else f"; {dollars(cost)}" if usage["calls"] else ""
    return f"{tokens}, in {count(usage['calls'], 'model call')}{price}"
