from collections.abc import Iterator

from opwright import ExpandOperator, Row
from opwright.operators.text.chunks import chunks
from opwright.operators.text.values import text_or_none


class SplitChunks(ExpandOperator):
    """Cut a long text into pieces of bounded size, one row each, with optional overlap."""

    reads = {"input_key": "text"}

    def __init__(
        self, input_key: str = "text", output_key: str = "chunk", size: int = 500, overlap: int = 0
    ) -> None:
        if not 0 <= overlap < size:
            raise ValueError("overlap must be at least 0, and less than size")
        self.input_key = input_key
        self.output_key = output_key
        self.size = size
        self.overlap = overlap

    def expand(self, row: Row) -> Iterator[Row]:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return
        for index, chunk in enumerate(chunks(text, self.size, self.overlap)):
            yield {**row, self.output_key: chunk, "chunk_index": index}


ABOUT = {
    "description_zh": "把长文本切成大小受限的片段，每段一行，可设置重叠。",
    "categories": ["mapper", "agentic_rag", "knowledge_cleaning"],
    "requests": [
        'Split "text" into chunks of 500 characters, one row each, in "chunk".',
        "break documents into passages or windows for retrieval and embedding",
    ],
    "requests_zh": [
        "把 text 切成每段 500 个字符，每段一行，放入 chunk。",
        "文档分块、切片，用于检索",
    ],
    "examples": [
        {"input": {"text": "abc"}, "output": [{"text": "abc", "chunk": "abc", "chunk_index": 0}]},
        {"input": {"text": None}, "output": []},
        {
            "options": {"size": 3, "overlap": 1, "output_key": "text"},
            "input": {"text": "一二三四五"},
            "output": [{"text": "一二三", "chunk_index": 0}, {"text": "三四五", "chunk_index": 1}],
        },
    ],
}
