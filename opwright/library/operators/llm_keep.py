from typing import Any

from opwright import FilterOperator, Row
from opwright.operators.chats import prompt_text


class LlmKeep(FilterOperator):
    """Keep the rows that a model says meet a condition."""

    uses_llm = True

    def __init__(
        self,
        input_key: str = "text",
        question: str = "Is this text about science?",
        llm_serving: Any = None,
    ) -> None:
        self.input_key = input_key
        self.question = question
        self.llm_serving = llm_serving

    def keep(self, row: Row) -> bool:
        text = prompt_text(row.get(self.input_key))
        if not text:
            return False
        prompt = f"{self.question}\n\nText: {text}"
        return bool(self.llm_serving.generate_json(prompt, {"enum": ["yes", "no"]}) == "yes")


ABOUT = {
    "description_zh": "保留模型判断为符合条件的行。",
    "categories": ["filter", "reasoning", "agentic_rag"],
    "requests": [
        'Keep the rows whose "text" is about science.',
        "semantic filter",
        "an LLM or AI judges whether a row is relevant; drop off-topic or toxic ones",
    ],
    "requests_zh": ["保留 text 与科学有关的行。", "让大模型判断是否相关，按语义筛选，过滤无关内容"],
    "examples": [
        {"input": {"text": "Atoms bond."}, "answers": ['"yes"'], "output": True},
        {"input": {"text": "今晚吃面"}, "answers": ["No."], "output": False},
        {"input": {"text": None}, "output": False},
    ],
}
