import csv
from collections.abc import Mapping
from pathlib import Path

from opwright import MapOperator, Row
from opwright.operators.text.values import spelling


class MapValues(MapOperator):
    """Replace each value by its entry in a lookup table; others stay as they are."""

    reads = {"input_key": "scalar"}

    def __init__(
        self,
        input_key: str = "label",
        output_key: str | None = None,
        table: Mapping[str, object] | str | None = None,
    ) -> None:
        if table is None:
            raise ValueError('give table: an object such as {"0": "no", "1": "yes"}, or a file')
        if isinstance(table, str | Path):
            if not Path(table).is_file():
                raise ValueError(f"table must be an object or a file, and {table!r} is neither")
            with Path(table).open(encoding="utf-8-sig", newline="") as file:
                pairs = [pair for pair in csv.reader(file) if pair]
            if any(len(pair) != 2 for pair in pairs):
                raise ValueError(f"{table} must be a CSV file of two columns: old value, new value")
            table = dict(pairs)
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.table = {spelling(k): v for k, v in table.items()}

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        return {self.output_key: self.table.get(spelling(value), value)}


ABOUT = {
    "description_zh": "按对照表替换字段的值，表中没有的保持不变。",
    "categories": ["mapper"],
    "requests": [
        'Replace 0 with no and 1 with yes in "label".',
        "recode or relabel categories with a dictionary or mapping; expand codes and abbreviations",
        "translate short codes to their full names; each value stands for another",
    ],
    "requests_zh": [
        "把 label 中的 0 换成 no，1 换成 yes。",
        "按字典映射取值，代码转名称，枚举值转换",
    ],
    "examples": [
        {
            "options": {"table": {"0": "no", "1": "yes"}},
            "input": {"label": 1},
            "output": {"label": "yes"},
        },
        {"options": {"table": {"是": True}}, "input": {"label": "是"}, "output": {"label": True}},
        {
            "options": {"table": {"0": "no", "1": "yes"}},
            "input": {"label": None},
            "output": {"label": None},
        },
        {
            "options": {"table": {"true": "yes"}},
            "input": {"label": True},
            "output": {"label": "yes"},
        },
        {
            "options": {"table": {"None": "no pets"}},
            "input": {"label": None},
            "output": {"label": None},
        },
    ],
}
