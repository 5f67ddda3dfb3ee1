from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none


class DropShouting(FilterOperator):
    """Drop the rows whose text is mostly in capitals."""

    reads = {"input_key": "text"}

    def __init__(
        self, input_key: str = "text", max_share: float = 0.7, min_letters: int = 5
    ) -> None:
        self.input_key = input_key
        self.max_share = max_share
        self.min_letters = min_letters

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key), passes_numbers=True)
        if text is None:
            return True
        letters = [c for c in text if c.isalpha()]
        capitals = sum(c.isupper() for c in letters)
        return len(letters) < self.min_letters or capitals <= self.max_share * len(letters)


ABOUT = {
    "description_zh": "删除大部分为大写字母的行。",
    "categories": ["filter"],
    "requests": [
        'Drop the rows whose "text" is over 70% capital letters.',
        "filter out messages in all caps or uppercase; yelling",
    ],
    "requests_zh": ["删除 text 中大写字母超过 70% 的行。", "过滤全大写的文本"],
    "examples": [
        {"input": {"text": "BUY THIS NOW"}, "output": False},
        {"input": {"text": "OK"}, "output": True},
        {"input": {"text": "我们用 HTTPS 协议传输"}, "output": True},
        {"input": {"text": "СРОЧНО"}, "output": False},
        {"input": {"text": None}, "output": True},
    ],
}
