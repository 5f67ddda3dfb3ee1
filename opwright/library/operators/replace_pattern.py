import re

from opwright import MapOperator, Row


class ReplacePattern(MapOperator):
    """Replace whatever a regular expression matches in a text."""

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
        pattern: str = "[0-9]+",
        replacement: str = "#",
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.pattern = pattern
        self.replacement = replacement

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: re.sub(self.pattern, self.replacement, text)}


ABOUT = {
    "description_zh": "替换文本中与正则表达式匹配的内容。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Replace each run of digits in "text" with #.',
        "find and substitute with a regex; delete a substring, prefix or suffix",
        "swap or change one word for another; search and replace",
    ],
    "requests_zh": ["把 text 中的每段数字替换为 #。", "用正则查找并替换或删除字符串"],
    "examples": [
        {"input": {"text": "room 12, floor 3"}, "output": {"text": "room #, floor #"}},
        {"input": {"text": None}, "output": {"text": None}},
        {
            "options": {"pattern": "猫", "replacement": "狗"},
            "input": {"text": "小猫"},
            "output": {"text": "小狗"},
        },
    ],
}
