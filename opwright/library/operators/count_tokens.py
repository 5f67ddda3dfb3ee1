from pathlib import Path

from opwright import MapOperator, Row
from opwright.operators.text.characters import well_formed
from opwright.operators.text.model_tokens import token_counter
from opwright.operators.text.values import scalar_text


class CountTokens(MapOperator):
    """Add the number of tokens that a model's tokenizer makes of a text."""

    reads = {"input_key": "text"}

    def __init__(
        self,
        input_key: str = "text",
        output_key: str = "token_count",
        tokenizer: str | Path = "o200k_base",
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.tokenizer = tokenizer
        self.count = token_counter(self.tokenizer)

    def map(self, row: Row) -> Row:
        text = scalar_text(row.get(self.input_key))
        if text is None:
            return {self.output_key: None}
        return {self.output_key: self.count(well_formed(text))}


ABOUT = {
    "description_zh": "用模型的分词器统计文本的 token 数。",
    "categories": ["mapper", "agentic_rag"],
    "requests": [
        'Count the tokens in "text" with the o200k_base tokenizer, in "token_count".',
        "tiktoken, BPE or Hugging Face token length; will it fit the context window",
    ],
    "requests_zh": [
        "用 o200k_base 分词器统计 text 的 token 数，放入 token_count。",
        "词元数量，上下文长度",
    ],
    "examples": [
        {"input": {"text": "Hello, world!"}, "output": {"token_count": 4}},
        {
            "options": {"tokenizer": "cl100k_base"},
            "input": {"text": "tiktoken is great!"},
            "output": {"token_count": 6},
        },
        {"input": {"text": None}, "output": {"token_count": None}},
    ],
}
