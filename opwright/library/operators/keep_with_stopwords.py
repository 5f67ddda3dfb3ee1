from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from opwright import FilterOperator, Row
from opwright.operators.text.lists import read_entries
from opwright.operators.text.stop_words import stop_words
from opwright.operators.text.values import text_or_none
from opwright.operators.text.words import listed_words


class KeepWithStopwords(FilterOperator):
    """Keep the rows whose text has enough everyday words to look like prose."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        words: Sequence[str] | str | Path | None = None,
        min_count: int = 2,
        languages: Sequence[str] = ("en", "zh"),
    ) -> None:
        self.input_key = input_key
        self.min_count = min_count
        self.words = None if words is None else read_entries("words", words)
        self.languages = languages
        self.pattern = listed_words(self.words or stop_words(self.languages))

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        return len(list(islice(self.pattern.finditer(text), self.min_count))) >= self.min_count


ABOUT = {
    "description_zh": "保留常用词足够多、像正常文章的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Keep the rows whose "text" has at least 2 stop words.',
        "filter for natural language by its stopwords",
        "drop keyword stuffing, SEO spam and tag lists",
    ],
    "requests_zh": ["保留 text 中至少有 2 个停用词的行。", "筛选自然语言，过滤关键词堆砌"],
    "examples": [
        {"input": {"text": "The cat is asleep."}, "output": True},
        {"input": {"text": "cheap shoes sale"}, "output": False},
        {"input": {"text": "我的猫睡了"}, "output": True},
        {"input": {"text": None}, "output": False},
    ],
}
