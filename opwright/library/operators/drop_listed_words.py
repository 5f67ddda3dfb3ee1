from collections.abc import Sequence
from pathlib import Path

from opwright import FilterOperator, Row
from opwright.operators.text.lists import read_entries
from opwright.operators.text.values import text_or_none
from opwright.operators.text.words import listed_words


class DropListedWords(FilterOperator):
    """Drop the rows whose text contains a word or phrase from your blocklist."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", words: Sequence[str] | str | Path = ()) -> None:
        self.input_key = input_key
        self.words = read_entries("words", words)
        self.pattern = listed_words(self.words)

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key), passes_numbers=True)
        if text is None:
            return True
        return not self.pattern.search(" ".join(text.split()))


ABOUT = {
    "description_zh": "删除含有黑名单词语的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows whose "text" contains casino, free money or 赌博.',
        "filter out profanity, swearing, offensive, bad, banned or forbidden words",
        "exclude rows that mention any keyword or term on a blacklist",
    ],
    "requests_zh": [
        "删除 text 含有 casino、free money 或 赌博 的行。",
        "过滤敏感词、违禁词、脏话、屏蔽词，包含关键词",
    ],
    "examples": [
        {
            "options": {"words": ["casino", "free money", "赌博"]},
            "input": {"text": "Best CASINO in town"},
            "output": False,
        },
        {"options": {"words": ["ass"]}, "input": {"text": "a classic"}, "output": True},
        {
            "options": {"words": ["casino", "free money", "赌博"]},
            "input": {"text": "24小时赌博app"},
            "output": False,
        },
        {
            "options": {"words": ["casino", "free money", "赌博"]},
            "input": {"text": None},
            "output": True,
        },
    ],
}
