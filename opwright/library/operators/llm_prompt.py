import re
from typing import Any

from opwright import MapOperator, Row
from opwright.operators.chats import prompt_text

FIELD = re.compile(r"\{(\w[\w ()/-]*)\}")


class LlmPrompt(MapOperator):
    """Fill a prompt with the row's fields, and store a model's reply."""

    uses_llm = True
    reads = {"template": "template"}

    def __init__(
        self,
        output_key: str = "reply",
        template: str = "Answer this question. Reason step by step.\n\n{question}",
        llm_serving: Any = None,
    ) -> None:
        if not FIELD.search(template):
            raise ValueError("template must name a field in braces, such as {question}")
        self.output_key = output_key
        self.template = template
        self.llm_serving = llm_serving

    def map(self, row: Row) -> Row:
        template = self.template
        fields = {key: prompt_text(row.get(key)) for key in FIELD.findall(template)}
        if not any(text.strip() for text in fields.values()):
            return {self.output_key: None}
        prompt = FIELD.sub(lambda found: fields[found[1]], template)
        return {self.output_key: self.llm_serving.generate(prompt)}


ABOUT = {
    "description_zh": "用行中的字段填充提示词，并保存模型的回复。",
    "categories": ["mapper", "reasoning", "agentic_rag"],
    "requests": [
        'Have a model answer "question" step by step, in "reply".',
        "ask an LLM, AI or GPT with a custom prompt template",
        "generate a response or chain of thought",
    ],
    "requests_zh": [
        "让模型逐步回答 question，放入 reply。",
        "用自定义提示词模板调用大模型，生成回复、推理过程",
    ],
    "examples": [
        {
            "input": {"question": "What is 2 + 2?"},
            "answers": ["2 + 2 = 4."],
            "output": {"reply": "2 + 2 = 4."},
        },
        {
            "options": {"template": "翻译成英文：{词}"},
            "input": {"词": "猫"},
            "answers": ["cat"],
            "output": {"reply": "cat"},
        },
        {"input": {"question": None}, "output": {"reply": None}},
    ],
}
