import regex

from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none


class KeepByWordLength(FilterOperator):
    """Drop the rows whose average word is oddly short or long."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", min_mean: float = 2, max_mean: float = 12) -> None:
        self.input_key = input_key
        self.min_mean = min_mean
        self.max_mean = max_mean

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        # a script without spaces has no word length to judge
        unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
        if len(regex.findall(unspaced, text)) > len(text) / 4:
            return True
        words = text.split()
        return bool(words) and self.min_mean <= sum(map(len, words)) / len(words) <= self.max_mean


ABOUT = {
    "description_zh": "删除平均词长过短或过长的行。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose words in "text" average 2 to 12 characters.',
        "filter by mean word length; drop nonsense with run-together words or spaced-out letters",
    ],
    "requests_zh": ["保留 text 的平均词长在 2 到 12 之间的行。", "过滤单词平均长度异常的文本"],
    "examples": [
        {"input": {"text": "a b c d"}, "output": False},
        {"input": {"text": "Plain words here"}, "output": True},
        {"input": {"text": "今天天气很好我们一起去公园散步吧"}, "output": True},
        {"input": {"text": None}, "output": False},
    ],
}
