from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none
from opwright.operators.text.words import folded_words


class DropRepetitive(FilterOperator):
    """Drop the rows whose text keeps repeating its own phrases."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", size: int = 3, max_share: float = 0.3) -> None:
        if size < 1:
            raise ValueError("size must be at least 1")
        self.input_key = input_key
        self.size = size
        self.max_share = max_share

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key), passes_numbers=True)
        if text is None:
            return True
        words = folded_words(text)
        runs = [tuple(words[i : i + self.size]) for i in range(len(words) - self.size + 1)]
        return len(runs) - len(set(runs)) <= self.max_share * len(runs)


ABOUT = {
    "description_zh": "删除不断重复自身短语的行。",
    "categories": ["filter", "knowledge_cleaning", "reasoning"],
    "requests": [
        'Drop the rows where over 30% of the three-word runs in "text" are repeats.',
        "filter out degenerate, looping or spammy generations that goes over and over",
        "n-gram repetition ratio",
    ],
    "requests_zh": [
        "删除 text 中三词短语重复超过 30% 的行。",
        "过滤复读、循环、车轱辘话，重复率过高",
    ],
    "examples": [
        {"input": {"text": "buy now buy now buy now buy now"}, "output": False},
        {"input": {"text": "Each word here is new."}, "output": True},
        {"input": {"text": "好好好好好好"}, "output": False},
        {"input": {"text": None}, "output": True},
    ],
}
