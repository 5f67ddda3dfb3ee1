"""Plain output, which needs no heavy import."""

import json
from collections.abc import Mapping
from typing import Any

from opwright.text import count, dollars


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def describe_usage(usage: Mapping[str, int], cost: float | None) -> str:
    cached = f", {usage['cached_tokens']:,} cached" if usage["cached_tokens"] else ""
    tokens = f"{usage['input_tokens']:,} in, {usage['output_tokens']:,} out{cached}"
    price = "; price unknown" if cost is None else f"; {dollars(cost)}" if usage["calls"] else ""
    return f"{tokens}, in {count(usage['calls'], 'model call')}{price}"
