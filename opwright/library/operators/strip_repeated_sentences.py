from collections import Counter

from opwright import MapOperator, Row
from opwright.operators.text.sentences import without_sentences


class StripRepeatedSentences(MapOperator):
    """Keep one copy of each sentence within a text."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        seen = Counter[str]()

        def is_repeat(sentence: str) -> bool:
            key = " ".join(sentence.casefold().split())
            seen[key] += 1
            return seen[key] > 1

        return {self.output_key: without_sentences(text, is_repeat)}


ABOUT = {
    "description_zh": "一段文本中重复的句子只保留一次。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the sentences that "text" repeats.',
        "delete duplicated sentences or lines inside a single response or document, said twice",
    ],
    "requests_zh": ["删除 text 内部重复的句子。", "文本内句子去重，同一句话反复出现"],
    "examples": [
        {"input": {"text": "It works. It works. Try it."}, "output": {"text": "It works. Try it."}},
        {"input": {"text": "好的。好的。再见！"}, "output": {"text": "好的。再见！"}},
        {
            "input": {"text": "Ask Dr. Li. Ask Dr. Wu."},
            "output": {"text": "Ask Dr. Li. Ask Dr. Wu."},
        },
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
