"""Which rows of a stream must stay together, by what the operator says of itself."""

import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from opwright.operators.bases import StreamOperator
from opwright.operators.contract import ContractError, input_path


def partition_fields(operator: object) -> list[str]:
    """Rows that differ in these fields never affect each other. Empty if it does not say."""
    fields = getattr(operator, "partition_by", None) if _may_be_split(operator) else None
    fields = [fields] if isinstance(fields, str) else fields or []
    if not isinstance(fields, list | tuple) or not all(isinstance(name, str) for name in fields):
        raise ContractError(f"partition_by is {fields!r:.60}. It must be a list of field names.")
    return list(dict.fromkeys(fields))


def has_links(operator: object) -> bool:
    """Whether it has `linked_by(row)`: rows that share none of its keys never affect each other."""
    return _may_be_split(operator) and callable(getattr(operator, "linked_by", None))


def _may_be_split(operator: object) -> bool:
    # the value at a path is no field of the rows
    return isinstance(operator, StreamOperator) and not input_path(operator)


def key_hash(values: Iterable[Any]) -> int:
    """The same on every machine, and for values that code may take as equal: 7, 7.0 and " 7"."""
    return zlib.crc32("\0".join(map(_spelled, values)).encode(errors="surrogatepass"))


def _spelled(value: Any) -> str:
    if type(value) is str:
        return value.strip().casefold()
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return "" if value is None else json.dumps(value, sort_keys=True)


def connected(pairs: Iterable[Sequence[int]]) -> dict[int, int]:
    """For each number in these pairs, the least that a path of pairs leads to."""
    parents: dict[int, int] = {}

    def root(number: int) -> int:
        while (parent := parents.setdefault(number, number)) != number:
            parents[number] = parents[parent]
            number = parents[number]
        return number

    for pair in pairs:
        least, other = sorted(map(root, pair))
        parents[other] = least
    return {number: root(number) for number in parents}
