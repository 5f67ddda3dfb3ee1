from collections.abc import Sequence

from opwright import MapOperator, Row


class JoinFields(MapOperator):
    """Join several fields into one text, skipping the empty ones."""

    reads = {"input_key": "present", "other_keys": "present"}

    def __init__(
        self,
        input_key: str = "first_name",
        other_keys: Sequence[str] = ("last_name",),
        output_key: str = "name",
        separator: str = " ",
    ) -> None:
        self.input_key = input_key
        self.other_keys = [other_keys] if isinstance(other_keys, str) else other_keys
        self.output_key = output_key
        self.separator = separator

    def map(self, row: Row) -> Row:
        values = [row.get(self.input_key)] + [row.get(key) for key in self.other_keys]
        # only NaN differs from itself
        parts = [str(value).strip() for value in values if value is not None and value == value]
        return {self.output_key: self.separator.join(part for part in parts if part)}


ABOUT = {
    "description_zh": "把多个字段连接成一段文本，跳过空字段。",
    "categories": ["mapper"],
    "requests": [
        'Join "first_name" and "last_name" with a space, in "name".',
        "concatenate, combine or merge two columns into a single string",
        "glue or stick a title and a body together",
    ],
    "requests_zh": [
        "用空格连接 first_name 和 last_name，放入 name。",
        "拼接、合并多列为一列",
        "把标题和正文连在一起",
    ],
    "examples": [
        {"input": {"first_name": "Ada", "last_name": "King"}, "output": {"name": "Ada King"}},
        {
            "options": {"separator": "-"},
            "input": {"first_name": "楼", "last_name": 0},
            "output": {"name": "楼-0"},
        },
        {"input": {"first_name": None}, "output": {"name": ""}},
    ],
}
