import unicodedata
from collections.abc import Sequence
from pathlib import Path

from opwright import FilterOperator, Row
from opwright.operators.text.reference_sets import reference_texts
from opwright.operators.text.values import text_or_none
from opwright.operators.text.words import folded_words


def words_of(text: str) -> list[str]:
    return folded_words(unicodedata.normalize("NFKC", text))


def runs(words: list[str], size: int) -> set[int]:
    return set(map(hash, zip(*(words[i:] for i in range(size)), strict=False)))


class DropTestOverlap(FilterOperator):
    """Drop the rows that share a long run of words with your test set."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        references: Sequence[str] | str | Path = (),
        size: int = 8,
        reference_fields: Sequence[str] = (),
    ) -> None:
        if size < 1:
            raise ValueError("size must be at least 1")
        self.input_key = input_key
        self.references = reference_texts(references, reference_fields)
        self.size = size
        self.texts = [words_of(text) for text in self.references]
        # a reference shorter than a run must appear whole; under four words it proves nothing
        self.sizes = {min(max(len(text), 4), self.size) for text in self.texts}
        self.known = {run for t in self.texts for run in runs(t, min(max(len(t), 4), self.size))}

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key), passes_numbers=True)
        if text is None:
            return True
        words = words_of(text)
        return all(self.known.isdisjoint(runs(words, size)) for size in self.sizes)


ABOUT = {
    "description_zh": "删除与参考集有较长连续词重合的行。",
    "categories": ["filter", "reasoning"],
    "requests": [
        'Drop the rows whose "text" overlaps the test question "What is the capital of France?".',
        "decontaminate training data",
        "remove contamination or leakage of an evaluation or benchmark set",
        "n-gram overlap with held-out test items",
    ],
    "requests_zh": [
        "删除 text 与测试题“What is the capital of France?”重合的行。",
        "数据去污染，防止测试集、评测集泄漏到训练集",
    ],
    "examples": [
        {
            "options": {"references": ["What is the capital of France?"]},
            "input": {"text": "Quiz: what is the capital of France"},
            "output": False,
        },
        {
            "options": {"references": ["What is the capital of France?"]},
            "input": {"text": "France is large."},
            "output": True,
        },
        {
            "options": {"references": ["中国的首都是哪里？"]},
            "input": {"text": "请问中国的首都是哪里"},
            "output": False,
        },
        {
            "options": {"references": ["What is the capital of France?"]},
            "input": {"text": None},
            "output": True,
        },
    ],
}
