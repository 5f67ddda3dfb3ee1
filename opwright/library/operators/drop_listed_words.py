from collections.abc import Sequence
from pathlib import Path

import regex

from opwright import FilterOperator, Row

# a match may not start or end inside a word, in the scripts that put spaces between words
LETTER = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
EDGE = f"(?!(?<={LETTER}){LETTER})"


class DropListedWords(FilterOperator):
    """Drop the rows whose text contains a word or phrase from a blocklist."""

    def __init__(
        self,
        input_key: str = "text",
        words: Sequence[str] | str | Path = ("casino", "free money", "赌博"),
    ) -> None:
        if isinstance(words, str | Path):
            if not Path(words).is_file():
                raise ValueError(f"words must be a list or a file, and {words!r} is neither")
            words = Path(words).read_text(encoding="utf-8-sig").splitlines()
        self.input_key = input_key
        self.words = [word.strip() for word in words if word.strip()]
        if not self.words:
            raise ValueError("words is empty: give a list, or a file with one word a line")
        self.pattern = regex.compile(rf"(?i){EDGE}\L<words>{EDGE}", words=self.words)

    def keep(self, row: Row) -> bool:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return True
        return not self.pattern.search(text)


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
        {"input": {"text": "Best CASINO in town"}, "output": False},
        {"options": {"words": ["ass"]}, "input": {"text": "a classic"}, "output": True},
        {"input": {"text": "24小时赌博app"}, "output": False},
        {"input": {"text": None}, "output": True},
    ],
}
