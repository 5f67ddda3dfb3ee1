from typing import Any

from opwright import MapOperator, Row
from opwright.operators.chats import prompt_text


class LlmSummarise(MapOperator):
    """Have a model condense a text, or a list of texts."""

    uses_llm = True

    def __init__(
        self,
        input_key: str = "text",
        output_key: str = "summary",
        max_words: int = 30,
        llm_serving: Any = None,
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.max_words = max_words
        self.llm_serving = llm_serving

    def map(self, row: Row) -> Row:
        text = prompt_text(row.get(self.input_key))
        if not text:
            return {self.output_key: None}
        instruction = f"Summarise this in its own language, in {self.max_words} words at most."
        prompt = f"{instruction} Give only the summary.\n\nText: {text}"
        return {self.output_key: self.llm_serving.generate(prompt)}


ABOUT = {
    "description_zh": "让模型为一段或一组文本生成摘要。",
    "categories": ["mapper", "aggregator", "agentic_rag"],
    "requests": [
        'Summarise "text" into "summary", in 30 words at most.',
        "summarize or shorten an article with an LLM; generate a title, an abstract or the gist",
        "a brief summary, digest, recap or tl;dr",
    ],
    "requests_zh": ["把 text 概括为不超过 30 个词，放入 summary。", "生成摘要、标题，总结文章"],
    "examples": [
        {
            "input": {"text": "Rain fell all day, so the match was put off until Monday."},
            "answers": ["Rain delayed the match."],
            "output": {"summary": "Rain delayed the match."},
        },
        {"input": {"text": None}, "output": {"summary": None}},
    ],
}
