from collections.abc import Iterator

from opwright import ExpandOperator, Row
from opwright.operators.text.values import text_or_none
from opwright.operators.text.web_quality import c4_cleaned


class CleanC4(ExpandOperator):
    """Remove a page's short and stock lines by C4's rules, and drop it if little is left."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
        needs_end_mark: bool = True,
        min_sentences: int = 5,
        min_line_words: int = 3,
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.needs_end_mark = needs_end_mark
        self.min_sentences = min_sentences
        self.min_line_words = min_line_words

    def expand(self, row: Row) -> Iterator[Row]:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return
        cleaned = c4_cleaned(text, self.needs_end_mark, self.min_sentences, self.min_line_words)
        if cleaned is not None:
            yield {**row, self.output_key: cleaned}


ABOUT = {
    "description_zh": "按 C4 规则删除过短的行和套话，剩余太少则丢弃整篇。",
    "categories": ["filter", "mapper", "knowledge_cleaning"],
    "requests": [
        'Clean "text" by the C4 rules.',
        "Colossal Clean Crawled Corpus heuristics for pretraining data",
        "terminal punctuation, curly brackets",
    ],
    "requests_zh": ["按 C4 规则清洗 text。", "C4 预训练语料规则"],
    "examples": [
        {
            "input": {"text": "Menu\nWe met. We ate. We sang. We left. We slept."},
            "output": [{"text": "We met. We ate. We sang. We left. We slept."}],
        },
        {"input": {"text": "We met at noon."}, "output": []},
        {"input": {"text": None}, "output": []},
    ],
}
