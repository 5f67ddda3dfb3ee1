from collections.abc import Sequence
from pathlib import Path

import regex

from opwright import FilterOperator, Row

# a match may not start or end inside a word, in the scripts that put spaces between words
LETTER = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
EDGE = f"(?!(?<={LETTER}){LETTER})"


class KeepWithStopwords(FilterOperator):
    """Keep the rows whose text has enough everyday words to look like prose."""

    def __init__(
        self,
        input_key: str = "text",
        words: Sequence[str] | str | Path = (
            "the",
            "a",
            "an",
            "and",
            "of",
            "to",
            "in",
            "is",
            "的",
            "了",
        ),
        min_count: int = 2,
    ) -> None:
        if isinstance(words, str | Path):
            if not Path(words).is_file():
                raise ValueError(f"words must be a list or a file, and {words!r} is neither")
            words = Path(words).read_text(encoding="utf-8-sig").splitlines()
        self.input_key = input_key
        self.words = [word.strip() for word in words if word.strip()]
        self.min_count = min_count
        if not self.words:
            raise ValueError("words is empty: give a list, or a file with one word a line")
        self.pattern = regex.compile(rf"(?i){EDGE}\L<words>{EDGE}", words=self.words)

    def keep(self, row: Row) -> bool:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return False
        return len(self.pattern.findall(text)) >= self.min_count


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
