from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none
from opwright.operators.text.web_quality import gopher_repetition_fault


class KeepGopherRepetition(FilterOperator):
    """Keep the documents within Gopher's limits on repeated lines, paragraphs and phrases."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", leniency: float = 1) -> None:
        self.input_key = input_key
        self.leniency = leniency

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        return not gopher_repetition_fault(text, self.leniency)


ABOUT = {
    "categories": ["filter", "knowledge_cleaning"],
    "description_zh": "保留未超过 Gopher 重复度上限的文档。",
    "requests": [
        'Keep the rows whose "text" passes the Gopher repetition rules.',
        "MassiveText duplicate line, paragraph and n-gram fractions for pretraining data",
    ],
    "requests_zh": ["保留 text 通过 Gopher 重复度规则的行。", "预训练语料的重复行、重复段落占比"],
    "examples": [
        {"input": {"text": "Buy now\nBuy now\nBuy now"}, "output": False},
        {
            "input": {
                "text": "All of us who row to the far isle by night come home cold and wet, "
                "so we ask for tea and sit by the fire until it is day."
            },
            "output": True,
        },
        {"input": {"text": None}, "output": False},
    ],
}
