from collections.abc import Sequence
from typing import Any

from opwright import MapOperator, Row
from opwright.operators.chats import prompt_text


class LlmExtract(MapOperator):
    """Have a model pull keywords, entities or attributes out of a text into fields."""

    uses_llm = True

    def __init__(
        self,
        input_key: str = "text",
        fields: Sequence[str] = ("people", "places"),
        llm_serving: Any = None,
    ) -> None:
        self.input_key = input_key
        self.fields = [fields] if isinstance(fields, str) else list(fields)
        self.llm_serving = llm_serving

    def map(self, row: Row) -> Row:
        fields = self.fields
        text = prompt_text(row.get(self.input_key))
        if not text:
            return {field: [] for field in fields}
        strings = {"type": "array", "items": {"type": "string"}}
        schema = {
            "type": "object",
            "properties": dict.fromkeys(fields, strings),
            "required": fields,
        }
        prompt = f"List the {', '.join(fields)} in this text, in its own words.\n\nText: {text}"
        found = self.llm_serving.generate_json(prompt, schema)
        return {field: found[field] for field in fields}


ABOUT = {
    "description_zh": "让模型从文本中抽取关键词、实体或属性，写入各字段。",
    "categories": ["mapper", "agentic_rag", "knowledge_cleaning"],
    "requests": [
        'Extract the "people" and "places" that "text" names.',
        "named entity recognition (NER) with an LLM",
        "find persons, organizations, locations or products",
        "identify keywords, key phrases or structured information",
        "ask the model for several fields at once",
        "which people, companies, brands or cities are mentioned",
    ],
    "requests_zh": [
        "抽取 text 中的人物 people 和地点 places。",
        "命名实体识别，提取关键词、人名、机构、结构化信息",
    ],
    "examples": [
        {
            "input": {"text": "Ann flew to Rome."},
            "answers": ['{"people": ["Ann"], "places": ["Rome"]}'],
            "output": {"people": ["Ann"], "places": ["Rome"]},
        },
        {
            "options": {"fields": ["关键词"]},
            "input": {"text": "猫爱吃鱼"},
            "answers": ['{"关键词": ["猫"]}'],
            "output": {"关键词": ["猫"]},
        },
        {"input": {"text": None}, "output": {"people": [], "places": []}},
    ],
}
