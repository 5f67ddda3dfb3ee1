from opwright import MapOperator, Row


class LowerText(MapOperator):
    """Put a text in lower case."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: text.lower()}


ABOUT = {
    "description_zh": "把文本转换为小写。",
    "categories": ["mapper"],
    "requests": [
        'Lowercase "text".',
        "convert to lower case; normalize capitalization, upper case",
        "turn capital letters into small letters",
    ],
    "requests_zh": ["把 text 转成小写。", "统一字母大小写"],
    "examples": [
        {"input": {"text": "Hello World"}, "output": {"text": "hello world"}},
        {"input": {"text": "ŁÓDŹ Привет"}, "output": {"text": "łódź привет"}},
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
