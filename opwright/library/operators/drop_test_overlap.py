import json
from collections.abc import Sequence
from pathlib import Path

import regex

from opwright import FilterOperator, Row

WORD = regex.compile(r"\p{Han}|[^\W\p{Han}]+")


def runs(words: list[str], size: int) -> set[int]:
    return {hash(tuple(words[i : i + size])) for i in range(len(words) - size + 1)}


class DropTestOverlap(FilterOperator):
    """Drop the rows that share a long run of words with a reference set."""

    def __init__(
        self,
        input_key: str = "text",
        references: Sequence[str] | str | Path = ("What is the capital of France?",),
        size: int = 8,
    ) -> None:
        if size < 1:
            raise ValueError("size must be at least 1")
        if isinstance(references, str | Path):
            if not Path(references).is_file():
                raise ValueError(
                    f"references must be a list or a file, and {references!r} is neither"
                )
            path = Path(references)
            references = path.read_text(encoding="utf-8-sig").split("\n")
            if path.suffix == ".jsonl":
                values = [
                    v for line in references if line.strip() for v in json.loads(line).values()
                ]
                references = [value for value in values if isinstance(value, str)]
        self.input_key = input_key
        self.references = references
        self.size = size
        self.texts = [WORD.findall(text.casefold()) for text in self.references]
        # a reference shorter than a run must appear whole; under four words it proves nothing
        self.sizes = {min(max(len(text), 4), self.size) for text in self.texts}
        self.known = {run for t in self.texts for run in runs(t, min(max(len(t), 4), self.size))}

    def keep(self, row: Row) -> bool:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return True
        words = WORD.findall(text.casefold())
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
        {"input": {"text": "Quiz: what is the capital of France"}, "output": False},
        {"input": {"text": "France is large."}, "output": True},
        {
            "options": {"references": ["中国的首都是哪里？"]},
            "input": {"text": "请问中国的首都是哪里"},
            "output": False,
        },
        {"input": {"text": None}, "output": True},
    ],
}
