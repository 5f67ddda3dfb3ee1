from opwright import FilterOperator, Row
from opwright.operators.text.limits import limits
from opwright.operators.text.values import text_or_none


class KeepByLength(FilterOperator):
    """Keep the rows whose text has a number of characters within a range."""

    reads = {"input_key": "text"}

    def __init__(
        self, input_key: str = "text", min_length: int | None = None, max_length: int | None = None
    ) -> None:
        self.input_key = input_key
        self.min_length, self.max_length = limits(min_length, max_length, usual=(20, 100_000))

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key))
        return text is not None and self.min_length <= len(text) <= self.max_length


ABOUT = {
    "description_zh": "保留文本字符数在指定范围内的行。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose "text" has 20 to 100000 characters.',
        "filter out texts that are too short or too long; drop rows shorter or longer than a size",
        "discard very brief or tiny texts, and huge ones: under a minimum or over a maximum length",
    ],
    "requests_zh": [
        "保留 text 长度在 20 到 100000 个字符之间的行。",
        "过滤太短或太长的文本",
        "字数太少、篇幅过长的不要，不足多少个字",
    ],
    "examples": [
        {
            "options": {"min_length": 20, "max_length": 100_000},
            "input": {"text": "Too short."},
            "output": False,
        },
        {"input": {"text": "This one is long enough to keep."}, "output": True},
        {"input": {"text": None}, "output": False},
        {"options": {"min_length": 2}, "input": {"text": "你好"}, "output": True},
    ],
}
