import operator
from array import array
from collections.abc import Iterable, Iterator

from rensa import RMinHash

from opwright import DiskDict, Row, StreamOperator, note_duplicate


def sketch(text: str) -> list[int]:
    """A MinHash of the five-character runs."""
    text = " ".join(text.casefold().split()).encode(errors="replace").decode()
    minhash = RMinHash(num_perm=64, seed=0)
    minhash.update([text[i : i + 5] for i in range(max(len(text) - 4, 1))])
    return list(minhash.digest())


def bands_of(sketch: list[int]) -> list[int]:
    return [hash((i, *sketch[i : i + 4])) for i in range(0, 32, 4)] + [hash(tuple(sketch))]


class DedupSimilar(StreamOperator):
    """Drop near-duplicate rows, keeping the first of each set of similar texts."""

    def __init__(self, input_key: str = "text", threshold: float = 0.7) -> None:
        if not 0 < threshold <= 1:
            raise ValueError("threshold must be above 0, and at most 1")
        self.input_key = input_key
        self.threshold = threshold

    def linked_by(self, row: Row) -> list[int]:
        text = row.get(self.input_key)
        return bands_of(sketch(text)) if isinstance(text, str) and text.strip() else []

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        # each band of a sketch remembers one text, so a row meets at most nine earlier ones
        positions, sketches = DiskDict(), DiskDict()
        for position, row in enumerate(rows):
            text = row.get(self.input_key)
            if not isinstance(text, str) or not text.strip():
                yield row
                continue
            ours = sketch(text)
            bands = bands_of(ours)
            for other in sorted(set(map(positions.get, bands)) - {None}):
                agreeing = sum(map(operator.eq, ours, array("I", sketches.get(other))))
                if agreeing >= 64 * self.threshold:
                    note_duplicate(position, other)
                    break
            else:
                sketches[position] = array("I", ours).tobytes()
                for band in bands:
                    positions[band] = position
                yield row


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
