import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from opwright import DiskDict, Row, StreamOperator, sorted_on_disk


def is_blank(value: object) -> bool:
    return value is None or value != value or str(value).strip() == ""


def is_same(one: object, other: object) -> bool:
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def as_text(value: object) -> str:
    """The same for 1 and 1.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, sort_keys=True)


class PivotRows(StreamOperator):
    """Turn a long table into a wide one: a row for each key, and a field for each name."""

    reads = {"by": "present", "name_key": "scalar", "value_key": "present"}

    def __init__(
        self, by: str | list[str] = "id", name_key: str = "name", value_key: str = "value"
    ) -> None:
        fields = by if isinstance(by, list | tuple) else [by]
        if not all(isinstance(field, str) for field in fields):
            raise ValueError('by must be text: put a name like 2024 in quotes, as ["2024"]')
        self.by = by
        self.name_key = name_key
        self.value_key = value_key

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        fields = [self.by] if isinstance(self.by, str) else self.by
        firsts, names = DiskDict(), dict[str, None]()

        def cells() -> Iterator[tuple[int, Row]]:
            for position, row in enumerate(rows):
                key = {field: row.get(field) for field in fields}
                if (first := firsts.get(text := ",".join(map(as_text, key.values())))) is None:
                    firsts[text] = first = position
                name = row.get(self.name_key)
                name = "null" if is_blank(name) else name
                name = name if isinstance(name, str) else as_text(name)
                if name in key:
                    raise ValueError(f"the name {name} is also a key: rename that field first")
                names[name], value = None, row.get(self.value_key)
                yield first, {"first": first, "key": key, "name": name, "value": value}

        for _, own in groupby(sorted_on_disk(cells()), lambda cell: cell["first"]):
            wide: Row = {}
            for cell in own:
                key, name, value = cell["key"], cell["name"], cell["value"]
                wide, earlier = wide or dict(key), wide.get(name)
                if is_blank(earlier):
                    wide[name] = earlier if value is None else value
                elif not is_blank(value) and not is_same(earlier, value):
                    raise ValueError(f"{key} has two values for {name}: aggregate the rows first")
            yield {name: wide.get(name) for name in (*fields, *names)}


ABOUT = {
    "description_zh": "把长表转为宽表：每个键一行，每个名称一个字段。",
    "categories": ["aggregator"],
    "requests": [
        'Give one row for each "id", with each "name" as a field that holds its "value".',
        "pivot, spread or crosstab from long to wide",
    ],
    "requests_zh": ["每个 id 一行，把 name 变成字段，值取 value。", "透视表、行转列"],
    "examples": [
        {
            "input": [{"id": 1, "name": "a", "value": 5}, {"id": 2, "name": "b", "value": "x"}],
            "output": [{"id": 1, "a": 5, "b": None}, {"id": 2, "a": None, "b": "x"}],
        },
        {
            "options": {"by": ["id", "city"], "name_key": "year"},
            "input": [{"id": 1, "city": "北京", "year": 2024, "value": 7}],
            "output": [{"id": 1, "city": "北京", "2024": 7}],
        },
    ],
}
