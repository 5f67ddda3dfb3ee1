from collections.abc import Iterator

from opwright import ExpandOperator, Row
from opwright.operators.text.sentences import sentences
from opwright.operators.text.values import text_or_none


class SplitSentences(ExpandOperator):
    """Give each sentence of a text a row of its own."""

    reads = {"input_key": "text"}

    def __init__(
        self, input_key: str = "text", output_key: str = "sentence", language: str = "en"
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.language = language

    def expand(self, row: Row) -> Iterator[Row]:
        text = text_or_none(row.get(self.input_key))
        if text is None:
            return
        for sentence in sentences(text, self.language):
            yield {**row, self.output_key: sentence}


ABOUT = {
    "description_zh": "把文本中的每个句子拆为单独的一行。",
    "categories": ["mapper", "agentic_rag", "knowledge_cleaning"],
    "requests": [
        'Split "text" into sentences, one row each, in "sentence".',
        "sentence segmentation: break or tokenize a paragraph into separate sentences",
    ],
    "requests_zh": ["把 text 拆成句子，每句一行，放入 sentence。", "分句、断句，按句号切分段落"],
    "examples": [
        {
            "input": {"text": "Hi. Go on!"},
            "output": [
                {"text": "Hi. Go on!", "sentence": "Hi."},
                {"text": "Hi. Go on!", "sentence": "Go on!"},
            ],
        },
        {
            "options": {"output_key": "text"},
            "input": {"text": "他说：“好。”走吧！"},
            "output": [{"text": "他说：“好。”"}, {"text": "走吧！"}],
        },
        {
            "options": {"output_key": "text"},
            "input": {"text": "Dr. Li paid 3.50."},
            "output": [{"text": "Dr. Li paid 3.50."}],
        },
        {"input": {"text": None}, "output": []},
    ],
}
