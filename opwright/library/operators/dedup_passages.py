import hashlib
from collections.abc import Iterable, Iterator

import regex

from opwright import Row, StreamOperator

SENTENCE_END = regex.compile(
    r"(?<=[.!?।؟][\"”)]?\s|[。！？][”」]?|\n)(?![。！？”」])"
    r"(?<!\b(?:Mrs?|Ms|Dr|Prof|vs|e\.g|i\.e|[A-Z])\. )"
)


class DedupPassages(StreamOperator):
    """Remove from each text the sentences that earlier rows already hold."""

    def __init__(
        self, input_key: str = "text", output_key: str | None = None, min_length: int = 15
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.min_length = min_length

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        seen: set[bytes] = set()
        for row in rows:
            text = row.get(self.input_key)
            if isinstance(text, str):
                kept, own = [], set()
                for sentence in SENTENCE_END.split(text):
                    digest = hashlib.sha256(sentence.strip().encode(errors="replace")).digest()[:12]
                    if len(sentence.strip()) < self.min_length or digest not in seen:
                        kept.append(sentence)
                        own.add(digest)
                seen |= own
                row[self.output_key] = "".join(kept).strip()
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
