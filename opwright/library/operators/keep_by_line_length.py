from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none


class KeepByLineLength(FilterOperator):
    """Keep the rows whose average line and longest line are within limits."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        min_mean: float = 10,
        max_mean: float = 500,
        max_longest: int = 1000,
    ) -> None:
        self.input_key = input_key
        self.min_mean = min_mean
        self.max_mean = max_mean
        self.max_longest = max_longest

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        lengths = [len(line) for line in text.splitlines() if line.strip()]
        if not lengths or max(lengths) > self.max_longest:
            return False
        return self.min_mean <= sum(lengths) / len(lengths) <= self.max_mean


ABOUT = {
    "description_zh": "保留平均行长和最长行都在限度内的行。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose lines in "text" average 10 to 500 characters, none over 1000.',
        "filter by maximum line length; drop generated or minified code with very long lines",
    ],
    "requests_zh": [
        "保留 text 平均行长为 10 到 500、最长行不超过 1000 的行。",
        "过滤单行过长的代码，每行长度",
    ],
    "examples": [
        {"input": {"text": "a\nb\nc"}, "output": False},
        {"input": {"text": "A line of fair length."}, "output": True},
        {
            "options": {"min_mean": 1, "max_longest": 3},
            "input": {"text": "一二三四"},
            "output": False,
        },
        {"input": {"text": None}, "output": False},
    ],
}
