import unicodedata

from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none


class DropSymbolHeavy(FilterOperator):
    """Drop the rows whose text is crowded with special characters."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", max_share: float = 0.3) -> None:
        self.input_key = input_key
        self.max_share = max_share

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key), passes_numbers=True)
        if text is None:
            return True
        # P is punctuation, S a symbol
        symbols = sum(unicodedata.category(c)[0] in "PS" for c in text)
        return symbols <= self.max_share * len(text)


ABOUT = {
    "description_zh": "删除特殊字符过多的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows whose "text" is over 30% symbols.',
        "filter out noisy garbage by its ratio of special characters",
        "too many hashes or punctuation marks",
    ],
    "requests_zh": ["删除 text 中符号超过 30% 的行。", "过滤符号、标点占比过高的噪声文本"],
    "examples": [
        {"input": {"text": "$$$ ### win!!!"}, "output": False},
        {"input": {"text": "สวัสดี नमस्ते"}, "output": True},
        {"input": {"text": "★★★好★★★"}, "output": False},
        {"input": {"text": None}, "output": True},
    ],
}
