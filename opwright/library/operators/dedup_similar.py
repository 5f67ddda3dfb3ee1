from collections.abc import Iterable, Iterator

from opwright import Row, StreamOperator, note_duplicate
from opwright.operators.text.similar import Originals, links_of


class DedupSimilar(StreamOperator):
    """Drop near-duplicate rows, keeping the first of each set of similar texts."""

    reads = {"input_key": "text"}
    chat_view = "turns"

    def __init__(self, input_key: str = "text", threshold: float = 0.7) -> None:
        if not 0 < threshold <= 1:
            raise ValueError("threshold must be above 0, and at most 1")
        self.input_key = input_key
        self.threshold = threshold

    def linked_by(self, row: Row) -> list[int]:
        return links_of(row.get(self.input_key))

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        originals = Originals(self.threshold)
        for position, row in enumerate(rows):
            original = originals.find_or_add(row.get(self.input_key), position)
            if original is None:
                yield row
            else:
                note_duplicate(position, original)


ABOUT = {
    "description_zh": "删除与前面的文本几乎相同的行。",
    "categories": ["filter", "knowledge_cleaning", "agentic_rag"],
    "requests": [
        'Drop the rows whose "text" is nearly the same as another.',
        "fuzzy or near-duplicate removal with MinHash: almost identical, slightly changed copies",
        "reposted or plagiarized articles with minor edits",
    ],
    "requests_zh": [
        "删除 text 与前面几乎相同的行。",
        "模糊去重、近似去重，高度相似、雷同、改动很小的内容",
    ],
    "examples": [
        {
            "input": [
                {"text": "The quick brown fox jumps over the lazy dog"},
                {"text": "The quick brown fox jumps over the lazy dog!"},
            ],
            "output": [{"text": "The quick brown fox jumps over the lazy dog"}],
        },
        {
            "input": [
                {"text": "今天上午市政府召开会议讨论明年的城市交通建设计划"},
                {"text": "今天上午市政府召开会议讨论明年的城市交通建设计划。"},
                {"text": "明天下雨"},
                {"text": None},
                {"text": None},
            ],
            "output": [
                {"text": "今天上午市政府召开会议讨论明年的城市交通建设计划"},
                {"text": "明天下雨"},
                {"text": None},
                {"text": None},
            ],
        },
    ],
}
