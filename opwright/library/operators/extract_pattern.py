import re

from opwright import MapOperator, Row
from opwright.operators.text.values import scalar_text


class ExtractPattern(MapOperator):
    """List everything in a text that a regular expression matches."""

    reads = {"input_key": "scalar"}

    def __init__(
        self, input_key: str = "text", output_key: str = "numbers", pattern: str = "[0-9]+"
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.pattern = pattern

    def map(self, row: Row) -> Row:
        text = scalar_text(row.get(self.input_key)) or ""
        return {self.output_key: [found[0] for found in re.finditer(self.pattern, text)]}


ABOUT = {
    "description_zh": "列出文本中与正则表达式匹配的全部内容。",
    "categories": ["mapper"],
    "requests": [
        'List the runs of digits in "text", in "numbers".',
        "extract, find or pull out all regex matches",
        "ids, codes, @mentions, hashtags, emails or URLs",
        "collect or grab every order number, hashtag or reference that occurs",
    ],
    "requests_zh": [
        "把 text 中的每段数字列入 numbers。",
        "用正则提取编号、话题、邮箱，找出所有匹配",
    ],
    "examples": [
        {"input": {"text": "room 12, floor 3"}, "output": {"numbers": ["12", "3"]}},
        {"input": {"text": "第5章"}, "output": {"numbers": ["5"]}},
        {"input": {"text": None}, "output": {"numbers": []}},
    ],
}
