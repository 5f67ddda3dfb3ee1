from opwright import MapOperator, Row


class TidyWhitespace(MapOperator):
    """Trim a text and turn each run of whitespace into one space."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: " ".join(text.split())}


ABOUT = {
    "description_zh": "去掉文本首尾的空白，并把连续的空白合并为一个空格。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Trim "text" and collapse its extra spaces.',
        "strip leading and trailing blanks, tabs and newlines",
        "normalize whitespace; clean up double spacing",
    ],
    "requests_zh": ["去掉 text 首尾的空格并合并多余空格。", "清理空白字符、制表符和换行"],
    "examples": [
        {"input": {"text": "  two   words\n"}, "output": {"text": "two words"}},
        {"input": {"text": "你好\u3000\u3000世界"}, "output": {"text": "你好 世界"}},
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
