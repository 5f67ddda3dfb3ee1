import unicodedata

from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none


class KeepMostlyLetters(FilterOperator):
    """Keep the rows whose text has a minimum share of letters or digits."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", min_share: float = 0.7) -> None:
        self.input_key = input_key
        self.min_share = min_share

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        # L is a letter, M a mark that combines with one, N a digit
        kinds = [unicodedata.category(c)[0] for c in text if not c.isspace()]
        return bool(kinds) and sum(kind in "LMN" for kind in kinds) / len(kinds) >= self.min_share


ABOUT = {
    "description_zh": "保留字母或数字占比达到下限的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Keep the rows whose "text" is at least 70% letters or digits.',
        "filter by alphanumeric or alphabetic ratio, proportion or percentage",
    ],
    "requests_zh": ["保留 text 中字母或数字至少占 70% 的行。", "按文字比例筛选，有效字符占比"],
    "examples": [
        {"input": {"text": "-- a --"}, "output": False},
        {"input": {"text": "नमस्ते 你好"}, "output": True},
        {"input": {"text": ""}, "output": False},
        {"input": {"text": None}, "output": False},
    ],
}
