import hashlib
from collections.abc import Iterable, Iterator

from opwright import DiskDict, Row, StreamOperator
from opwright.operators.text.sentences import without_sentences


class DedupPassages(StreamOperator):
    """Remove from each text the sentences that earlier rows already hold."""

    def __init__(
        self, input_key: str = "text", output_key: str | None = None, min_length: int = 15
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.min_length = min_length

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        first_rows, position = DiskDict(), 0

        def is_known(sentence: str) -> bool:
            if len(sentence) < self.min_length:
                return False
            digest = hashlib.sha256(" ".join(sentence.split()).encode(errors="replace")).digest()[
                :12
            ]
            if first_rows.get(digest) is None:
                first_rows[digest] = position
            return bool(first_rows.get(digest) < position)

        for row in rows:
            text, position = row.get(self.input_key), position + 1
            if isinstance(text, str):
                row[self.output_key] = without_sentences(text, is_known)
            yield row


ABOUT = {
    "description_zh": "从每段文本中删除前面的行里已出现过的句子。",
    "categories": ["mapper", "knowledge_cleaning", "agentic_rag"],
    "requests": [
        'Remove from "text" the sentences already seen in earlier rows.',
        "corpus-wide passage or paragraph deduplication",
        "signatures and notices shared across documents",
        "a disclaimer that appears in many",
    ],
    "requests_zh": [
        "删除 text 中在前面的行里出现过的句子。",
        "跨文档的句子、段落去重，多篇共有的声明",
    ],
    "examples": [
        {
            "input": [{"text": "Hi. Sent from my phone."}, {"text": "Bye. Sent from my phone."}],
            "output": [{"text": "Hi. Sent from my phone."}, {"text": "Bye."}],
        },
        {
            "options": {"min_length": 4},
            "input": [{"text": "甲。禁止转载。"}, {"text": "乙。禁止转载。"}, {"text": None}],
            "output": [{"text": "甲。禁止转载。"}, {"text": "乙。"}, {"text": None}],
        },
    ],
}
