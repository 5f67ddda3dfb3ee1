from collections.abc import Sequence
from pathlib import Path

from opwright import MapOperator, Row
from opwright.operators.text.lists import read_entries
from opwright.operators.text.stop_words import stop_words
from opwright.operators.text.words import listed_words


class StripStopwords(MapOperator):
    """Take a language's stop words, or the words on your list, out of a text."""

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
        words: Sequence[str] | str | Path | None = None,
        languages: Sequence[str] = ("en",),
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.words = None if words is None else read_entries("words", words)
        self.languages = languages
        self.pattern = listed_words(self.words or stop_words(self.languages), in_compounds=False)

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
        {
            "options": {"words": ["的", "了"]},
            "input": {"text": "我的猫睡了"},
            "output": {"text": "我猫睡"},
        },
        {"options": {"words": ["um"]}, "input": {"text": "um, yes"}, "output": {"text": ", yes"}},
        {"input": {"text": None}, "output": {"text": None}},
        {
            "input": {"text": "a state-of-the-art in-joke"},
            "output": {"text": "state-of-the-art in-joke"},
        },
    ],
}
