from collections.abc import Sequence

from opwright import MapOperator, Row
from opwright.operators.text.values import scalar_text


class SplitField(MapOperator):
    """Split a field at a separator into several fields."""

    def __init__(
        self,
        input_key: str = "place",
        output_keys: Sequence[str] = ("city", "country"),
        separator: str = ",",
    ) -> None:
        if isinstance(output_keys, str) or not output_keys or not separator:
            raise ValueError("give a separator, and output_keys as a list of field names")
        self.input_key = input_key
        self.output_keys = output_keys
        self.separator = separator

    def map(self, row: Row) -> Row:
        keys = self.output_keys
        text = scalar_text(row.get(self.input_key))
        parts = text.split(self.separator, len(keys) - 1) if text else []
        parts += [""] * (len(keys) - len(parts))
        return {key: part.strip() or None for key, part in zip(keys, parts, strict=True)}


ABOUT = {
    "description_zh": "按分隔符把一个字段拆成多个字段。",
    "categories": ["mapper"],
    "requests": [
        'Split "place" at the comma into "city" and "country".',
        "text to columns",
        "separate a cell into two parts, before and after a delimiter, dash or slash",
    ],
    "requests_zh": ["按逗号把 place 拆成 city 和 country。", "分列，把一列拆成两列或多列"],
    "examples": [
        {"input": {"place": "Lyon, France"}, "output": {"city": "Lyon", "country": "France"}},
        {"input": {"place": "上海"}, "output": {"city": "上海", "country": None}},
        {"input": {"place": None}, "output": {"city": None, "country": None}},
    ],
}
