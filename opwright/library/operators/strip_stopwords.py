from collections.abc import Sequence
from pathlib import Path

import regex

from opwright import MapOperator, Row

# a match may not start or end inside a word, in the scripts that put spaces between words
LETTER = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
EDGE = f"(?!(?<={LETTER}){LETTER})"
# nor at a hyphen or an apostrophe within one
START = f"{EDGE}(?<!{LETTER}['’-](?={LETTER}))"
END = f"{EDGE}(?!(?<={LETTER})['’-]{LETTER})"


class StripStopwords(MapOperator):
    """Take the words on a list out of a text."""

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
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
    ) -> None:
        if isinstance(words, str | Path):
            if not Path(words).is_file():
                raise ValueError(f"words must be a list or a file, and {words!r} is neither")
            words = Path(words).read_text(encoding="utf-8-sig").splitlines()
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.words = [word.strip() for word in words if word.strip()]
        if not self.words:
            raise ValueError("words is empty: give a list, or a file with one word a line")
        self.pattern = regex.compile(rf"(?i){START}\L<words>{END} ?", words=self.words)

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: self.pattern.sub("", text).strip()}


ABOUT = {
    "description_zh": "从文本中删除词表里的词。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the stop words from "text".',
        "delete stopwords, articles, filler or common words given in a list or file",
    ],
    "requests_zh": ["去掉 text 中的停用词。", "按词表删除虚词、语气词、常用词"],
    "examples": [
        {"input": {"text": "The theory of a cat"}, "output": {"text": "theory cat"}},
        {"input": {"text": "我的猫睡了"}, "output": {"text": "我猫睡"}},
        {"options": {"words": ["um"]}, "input": {"text": "um, yes"}, "output": {"text": ", yes"}},
        {"input": {"text": None}, "output": {"text": None}},
        {
            "input": {"text": "a state-of-the-art in-joke"},
            "output": {"text": "state-of-the-art in-joke"},
        },
    ],
}
