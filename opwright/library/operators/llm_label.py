from collections.abc import Sequence
from typing import Any

from opwright import MapOperator, Row
from opwright.operators.chats import prompt_text


class LlmLabel(MapOperator):
    """Have a model give each text one label from a list."""

    uses_llm = True

    def __init__(
        self,
        input_key: str = "text",
        output_key: str = "topic",
        question: str = "What is the topic of this text?",
        labels: Sequence[str] = ("science", "business", "sport", "other"),
        llm_serving: Any = None,
    ) -> None:
        if isinstance(labels, str):
            raise ValueError('labels must be a list, such as ["yes", "no"]')
        self.input_key = input_key
        self.output_key = output_key
        self.question = question
        self.labels = list(labels)
        self.llm_serving = llm_serving

    def map(self, row: Row) -> Row:
        text = prompt_text(row.get(self.input_key))
        if not text:
            return {self.output_key: None}
        prompt = f"{self.question}\n\nText: {text}"
        answer = self.llm_serving.generate_json(prompt, {"enum": self.labels})
        return {self.output_key: answer}


ABOUT = {
    "description_zh": "让模型从给定的标签中为每段文本选择一个。",
    "categories": ["mapper", "reasoning"],
    "requests": [
        'Label the "topic" of "text" as science, business, sport or other.',
        "sentiment analysis: classify reviews as positive, negative or neutral",
        "detect the emotion, tone or intent; categorize or tag with an LLM",
    ],
    "requests_zh": [
        "把 text 的主题 topic 标为 science、business、sport 或 other。",
        "情感分析，判断评论是正面、负面还是中性",
        "文本分类，识别情绪或意图，打标签",
    ],
    "examples": [
        {"input": {"text": "They won 2-0."}, "answers": ['"sport"'], "output": {"topic": "sport"}},
        {"input": {"text": "股价上涨"}, "answers": ["Business."], "output": {"topic": "business"}},
        {"input": {"text": None}, "output": {"topic": None}},
    ],
}
