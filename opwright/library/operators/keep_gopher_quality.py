from collections.abc import Sequence

from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none
from opwright.operators.text.web_quality import gopher_quality_fault


class KeepGopherQuality(FilterOperator):
    """Keep the English documents that pass Gopher's rules on words, symbols and bullets."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        min_words: int = 50,
        max_words: int = 100_000,
        min_alphabetic: float = 0.8,
        stop_words: Sequence[str] = ("the", "be", "to", "of", "and", "that", "have", "with"),
    ) -> None:
        self.input_key = input_key
        self.min_words = min_words
        self.max_words = max_words
        self.min_alphabetic = min_alphabetic
        self.stop_words = stop_words

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        return not gopher_quality_fault(
            text, self.min_words, self.max_words, self.min_alphabetic, self.stop_words
        )


ABOUT = {
    "categories": ["filter", "knowledge_cleaning"],
    "description_zh": "保留通过 Gopher 质量规则的英文文档。",
    "requests": [
        'Keep the rows whose "text" passes the Gopher quality rules.',
        "MassiveText heuristics for low-quality web documents in pretraining data",
    ],
    "requests_zh": ["保留 text 通过 Gopher 质量规则的行。", "预训练语料的启发式质量过滤"],
    "examples": [
        {"input": {"text": "Buy now"}, "output": False},
        {
            "options": {"min_words": 10},
            "input": {
                "text": "The ferry leaves the harbour at noon and returns with the evening tide."
            },
            "output": True,
        },
        {
            "options": {"min_words": 10},
            "input": {"text": "The 1 2 3 4 5 6 and 7000000 8000000 9000000"},
            "output": False,
        },
        {
            "input": {
                "text": "The ferry leaves the harbour at noon and returns with the evening tide. "
                "Most passengers have booked weeks ahead because summer is busy. Cyclists board "
                "first and lorries wait until last. On calm days you may see porpoises near the "
                "old lighthouse. A small cafe sells soup and rather strong coffee."
            },
            "output": True,
        },
        {"input": {"text": None}, "output": False},
    ],
}
