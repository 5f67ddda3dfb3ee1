from typing import Any

from opwright import MapOperator, Row
from opwright.operators.chats import prompt_text


class LlmScore(MapOperator):
    """Have a model rate each text on a scale."""

    uses_llm = True

    def __init__(
        self,
        input_key: str = "text",
        output_key: str = "score",
        criterion: str = "how clear and informative this text is",
        lowest: int = 1,
        highest: int = 5,
        llm_serving: Any = None,
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.criterion = criterion
        self.lowest = lowest
        self.highest = highest
        self.llm_serving = llm_serving

    def map(self, row: Row) -> Row:
        text = prompt_text(row.get(self.input_key))
        if not text:
            return {self.output_key: None}
        scale = f"from {self.lowest} (least) to {self.highest} (most)"
        prompt = f"Rate {self.criterion}, {scale}.\n\nText: {text}"
        schema = {"type": "integer", "minimum": self.lowest, "maximum": self.highest}
        return {self.output_key: self.llm_serving.generate_json(prompt, schema)}


ABOUT = {
    "description_zh": "让模型按分值范围为每段文本打分。",
    "categories": ["mapper", "reasoning"],
    "requests": [
        'Rate how clear and informative "text" is from 1 to 5, in "score".',
        "grade, judge, assess or evaluate quality, difficulty, relevance or toxicity with an LLM",
        "give each answer a rating, marks or stars for helpfulness",
    ],
    "requests_zh": [
        "按 1 到 5 分评价 text 是否清晰、有信息量，放入 score。",
        "用大模型评分、打分，评估质量、难度",
    ],
    "examples": [
        {"input": {"text": "Water boils at 100 °C."}, "answers": ["4"], "output": {"score": 4}},
        {"input": {"text": "嗯"}, "answers": ["0", "1"], "output": {"score": 1}},
        {"input": {"text": None}, "output": {"score": None}},
    ],
}
