from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none
from opwright.operators.text.web_quality import fineweb_fault


class KeepFinewebQuality(FilterOperator):
    """Keep the documents that pass FineWeb's rules on short, unfinished and repeated lines."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        min_ended: float = 0.12,
        max_short: float = 0.67,
        max_repeated: float = 0.01,
    ) -> None:
        self.input_key = input_key
        self.min_ended = min_ended
        self.max_short = max_short
        self.max_repeated = max_repeated

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        return not fineweb_fault(text, self.min_ended, self.max_short, self.max_repeated)


ABOUT = {
    "categories": ["filter", "knowledge_cleaning"],
    "description_zh": "保留通过 FineWeb 质量规则的文档。",
    "requests": [
        'Keep the rows whose "text" passes the FineWeb quality rules.',
        "Common Crawl heuristics against list-like pages in pretraining data",
    ],
    "requests_zh": ["保留 text 通过 FineWeb 质量规则的行。", "网页预训练语料过滤"],
    "examples": [
        {
            "input": {
                "text": "The ferry leaves the harbour at noon and returns with the evening tide."
            },
            "output": True,
        },
        {"input": {"text": "Home\nShop\nContact"}, "output": False},
        {"input": {"text": None}, "output": False},
    ],
}
