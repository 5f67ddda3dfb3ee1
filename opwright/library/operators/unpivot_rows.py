from collections.abc import Iterator

from opwright import ExpandOperator, Row


class UnpivotRows(ExpandOperator):
    """Turn a wide table into a long one: a row for each field other than the keys."""

    reads = {"by": "present"}

    def __init__(
        self, by: str | list[str] = "id", name_key: str = "name", value_key: str = "value"
    ) -> None:
        fields = by if isinstance(by, list | tuple) else [by]
        if not all(isinstance(field, str) for field in fields):
            raise ValueError('by must be text: put a name like 2024 in quotes, as ["2024"]')
        if name_key == value_key or {name_key, value_key} & set(fields):
            raise ValueError("name_key and value_key must differ from each other and from by")
        self.by = by
        self.name_key = name_key
        self.value_key = value_key

    def expand(self, row: Row) -> Iterator[Row]:
        fields = [self.by] if isinstance(self.by, str) else self.by
        key = {field: row.get(field) for field in fields}
        for name, value in row.items():
            if name not in key:
                yield {**key, self.name_key: name, self.value_key: value}


ABOUT = {
    "description_zh": "把宽表转为长表：除键以外的每个字段一行。",
    "categories": ["mapper"],
    "requests": [
        'Give a row for each field other than "id", with its "name" and "value".',
        "unpivot or melt from wide to long",
    ],
    "requests_zh": ["除 id 外每个字段一行，给出 name 和 value。", "逆透视、列转行"],
    "examples": [
        {
            "input": {"id": 1, "a": 5, "b": None},
            "output": [{"id": 1, "name": "a", "value": 5}, {"id": 1, "name": "b", "value": None}],
        },
        {
            "options": {"by": ["id", "city"], "name_key": "year"},
            "input": {"id": 1, "city": "北京", "2024": 7},
            "output": [{"id": 1, "city": "北京", "year": "2024", "value": 7}],
        },
    ],
}
