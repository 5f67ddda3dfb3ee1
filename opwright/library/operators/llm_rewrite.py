from typing import Any

from opwright import MapOperator, Row
from opwright.operators.chats import prompt_text


class LlmRewrite(MapOperator):
    """Have a model rewrite or translate a text as instructed."""

    uses_llm = True

    def __init__(
        self,
        input_key: str = "text",
        output_key: str = "rewritten",
        instruction: str = "Translate this text into English.",
        llm_serving: Any = None,
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.instruction = instruction
        self.llm_serving = llm_serving

    def map(self, row: Row) -> Row:
        text = prompt_text(row.get(self.input_key))
        if not text:
            return {self.output_key: None}
        prompt = f"{self.instruction} Give only the result.\n\nText: {text}"
        return {self.output_key: self.llm_serving.generate(prompt).strip()}


ABOUT = {
    "description_zh": "让模型按要求改写或翻译文本。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Translate "text" into English, in "rewritten".',
        "paraphrase, rephrase, simplify or polish with an LLM; fix grammar and spelling",
        "make it formal or polite; translation to French, Spanish, German or Chinese",
        "reword in a friendlier, plainer or more professional tone or style",
    ],
    "requests_zh": [
        "把 text 翻译成英文，放入 rewritten。",
        "改写、润色、纠正语法和错别字，换一种语气",
    ],
    "examples": [
        {"input": {"text": "Bonjour"}, "answers": ["Hello"], "output": {"rewritten": "Hello"}},
        {"input": {"text": "你好"}, "answers": ["Hello\n"], "output": {"rewritten": "Hello"}},
        {"input": {"text": " "}, "output": {"rewritten": None}},
    ],
}
