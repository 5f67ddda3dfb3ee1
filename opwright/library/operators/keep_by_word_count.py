from opwright import FilterOperator, Row
from opwright.operators.text.limits import limits
from opwright.operators.text.values import text_or_none
from opwright.operators.text.words import count_words


class KeepByWordCount(FilterOperator):
    """Keep the rows whose text has a number of words within a range."""

    reads = {"input_key": "text"}

    def __init__(
        self, input_key: str = "text", min_words: int | None = None, max_words: int | None = None
    ) -> None:
        self.input_key = input_key
        self.min_words, self.max_words = limits(min_words, max_words, usual=(5, 10_000))

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        return self.min_words <= count_words(text) <= self.max_words


ABOUT = {
    "description_zh": "保留文本词数在指定范围内的行。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose "text" has 5 to 10000 words.',
        "filter out rows with fewer than, more than, under or at least so many words or tokens",
    ],
    "requests_zh": [
        "保留 text 的词数在 5 到 10000 之间的行。",
        "过滤单词太少或太多的文本，词数少于、超过",
    ],
    "examples": [
        {
            "options": {"min_words": 5, "max_words": 10_000},
            "input": {"text": "Only three words"},
            "output": False,
        },
        {"input": {"text": "今天天气很好"}, "output": True},
        {"input": {"text": None}, "output": False},
        {"input": {"text": "これはペンです"}, "output": True},
        {"input": {"text": "他说：“好、坏”"}, "output": False},
    ],
}
