from opwright import FilterOperator, Row
from opwright.operators.text.limits import limits
from opwright.operators.text.sentences import count_sentences
from opwright.operators.text.values import text_or_none


class KeepBySentenceCount(FilterOperator):
    """Keep the rows whose text has a number of sentences within a range."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        min_sentences: int | None = None,
        max_sentences: int | None = None,
    ) -> None:
        self.input_key = input_key
        self.min_sentences, self.max_sentences = limits(
            min_sentences, max_sentences, usual=(2, 1000)
        )

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return False
        return self.min_sentences <= count_sentences(text) <= self.max_sentences


ABOUT = {
    "description_zh": "保留文本句子数在指定范围内的行。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose "text" has 2 to 1000 sentences.',
        "filter out paragraphs with fewer than, more than or at least so many sentences",
    ],
    "requests_zh": [
        "保留 text 的句子数在 2 到 1000 之间的行。",
        "过滤句子太少或太多的段落，不足几句话",
    ],
    "examples": [
        {
            "options": {"min_sentences": 2, "max_sentences": 1000},
            "input": {"text": "It rained. We left."},
            "output": True,
        },
        {"input": {"text": "Dr. Li paid 3.50."}, "output": False},
        {"input": {"text": "下雨了。走吧！"}, "output": True},
        {"input": {"text": None}, "output": False},
    ],
}
