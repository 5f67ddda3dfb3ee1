from collections.abc import Iterator
from typing import Any

from opwright import ExpandOperator, Row
from opwright.operators.chats import prompt_text


class LlmMakeQuestions(ExpandOperator):
    """Have a model write question and answer pairs from a passage, one row each."""

    uses_llm = True

    def __init__(self, input_key: str = "text", count: int = 3, llm_serving: Any = None) -> None:
        self.input_key = input_key
        self.count = count
        self.llm_serving = llm_serving

    def expand(self, row: Row) -> Iterator[Row]:
        text = prompt_text(row.get(self.input_key))
        if not text:
            return
        fields = {"question": {"type": "string"}, "answer": {"type": "string"}}
        pair = {"type": "object", "properties": fields, "required": list(fields)}
        task = f"Write {self.count} questions that this text answers, and the answers."
        prompt = f"{task} Use the text's language.\n\nText: {text}"
        pairs = self.llm_serving.generate_json(prompt, {"type": "array", "items": pair})
        for item in pairs[: self.count]:
            yield {**row, "question": item["question"], "answer": item["answer"]}


ABOUT = {
    "description_zh": "让模型根据一段文本编写问答对，每对一行。",
    "categories": ["mapper", "agentic_rag", "reasoning"],
    "requests": [
        'Write 3 questions with answers about "text", one row each.',
        "generate synthetic QA pairs, a quiz, FAQ or flashcards from documents with an LLM",
    ],
    "requests_zh": ["根据 text 写 3 组问题和答案，每组一行。", "生成问答对、出题，合成 QA 数据"],
    "examples": [
        {
            "input": {"text": "Ann is 7."},
            "answers": ['[{"question": "Ann\'s age?", "answer": "7"}]'],
            "output": [{"text": "Ann is 7.", "question": "Ann's age?", "answer": "7"}],
        },
        {"input": {"text": None}, "output": []},
    ],
}
