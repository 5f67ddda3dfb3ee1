import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence

from opwright import Row, StreamOperator


def sketch(text: str) -> Sequence[int]:
    """MinHash: the least hash of the five-character runs, in each of 64 bins."""
    text = " ".join(text.casefold().split())
    runs = (text[i : i + 5].encode(errors="replace") for i in range(max(len(text) - 4, 1)))
    bins = array("I", [0] * 64)
    for value in sorted(set(map(zlib.crc32, runs)), reverse=True):
        bins[value % 64] = value
    return bins


def similarity(ours: Sequence[int], theirs: Sequence[int]) -> float:
    agree = [a == b for a, b in zip(ours, theirs, strict=True) if a or b]
    return sum(agree) / len(agree) if agree else 1


class DedupSimilar(StreamOperator):
    """Drop near-duplicate rows, keeping the first of each set of similar texts."""

    def __init__(self, input_key: str = "text", threshold: float = 0.7) -> None:
        if not 0 < threshold <= 1:
            raise ValueError("threshold must be above 0, and at most 1")
        self.input_key = input_key
        self.threshold = threshold

    def transform(self, rows: Iterable[Row]) -> Iterator[Row]:
        # each band of a sketch remembers one text, so a row meets at most nine earlier ones
        earlier: dict[int, Sequence[int]] = {}
        for row in rows:
            text = row.get(self.input_key)
            if isinstance(text, str) and text.strip():
                ours = sketch(text)
                bands = [hash((i, *ours[i : i + 4])) for i in range(0, 32, 4)] + [hash(tuple(ours))]
                candidates = (earlier[band] for band in bands if band in earlier)
                if any(similarity(ours, theirs) >= self.threshold for theirs in candidates):
                    continue
                earlier.update(dict.fromkeys(bands, ours))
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
