import re

from opwright import FilterOperator, Row
from opwright.operators.text.values import scalar_text


class KeepByPattern(FilterOperator):
    """Keep, or drop, the rows that match a regular expression."""

    reads = {"input_key": "scalar"}

    def __init__(
        self, input_key: str = "text", pattern: str = "[0-9]", keep_matches: bool = True
    ) -> None:
        self.input_key = input_key
        self.pattern = pattern
        self.keep_matches = keep_matches

    def keep(self, row: Row) -> bool:
        text = scalar_text(row.get(self.input_key))
        found = text is not None and re.search(self.pattern, text) is not None
        if self.keep_matches:
            return found
        return not found


ABOUT = {
    "description_zh": "保留或删除与正则表达式匹配的行。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose "text" contains a digit.',
        "filter with a regex: only rows that start with, end with or contain a substring",
        "validate the format of an id, code or email, dropping the invalid ones",
    ],
    "requests_zh": ["保留 text 含有数字的行。", "按正则筛选，以某内容开头或结尾，格式校验"],
    "examples": [
        {"input": {"text": "room 12"}, "output": True},
        {
            "options": {"pattern": "猫$", "keep_matches": False},
            "input": {"text": "小猫"},
            "output": False,
        },
        {"input": {"text": None}, "output": False},
    ],
}
