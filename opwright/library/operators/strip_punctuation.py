import regex

from opwright import MapOperator, Row


class StripPunctuation(MapOperator):
    """Delete the punctuation from a text, or the characters of another class."""

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
        pattern: str = r"\p{Punctuation}",
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.pattern = pattern

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: regex.sub(self.pattern, "", text)}


ABOUT = {
    "description_zh": "删除文本中的标点符号或其他指定的字符。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the punctuation from "text".',
        "delete marks such as periods, commas, brackets, quotes and exclamation points",
        "strip chosen special characters",
    ],
    "requests_zh": ["去掉 text 中的标点符号。", "删除逗号、句号或指定的特殊字符"],
    "examples": [
        {"input": {"text": "Hello, world!"}, "output": {"text": "Hello world"}},
        {"input": {"text": "你好，नमस्ते। مَرْحَبًا؟"}, "output": {"text": "你好नमस्ते مَرْحَبًا"}},
        {"options": {"pattern": "[#*]"}, "input": {"text": "#a*b!"}, "output": {"text": "ab!"}},
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
