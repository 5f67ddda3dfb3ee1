from opwright import MapOperator, Row

PLAIN = str.maketrans("‘’“”„«»「」–—，、。！？：；（）【】～％", "''" + '"' * 7 + "--,,.!?:;()[]~%")


class PlainPunctuation(MapOperator):
    """Replace curly, full-width and other typographic marks with ASCII ones."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: text.translate(PLAIN).replace("…", "...")}


ABOUT = {
    "description_zh": "把弯引号、全角标点等替换为 ASCII 标点。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Replace the curly quotes and full-width marks in "text" with ASCII ones.',
        "normalize punctuation; straighten smart quotes, apostrophes and fancy dashes",
    ],
    "requests_zh": [
        "把 text 中的弯引号和全角标点换成 ASCII 标点。",
        "中文标点转英文标点，全角转半角，统一标点符号",
    ],
    "examples": [
        {"input": {"text": "“It’s fine” – ok…"}, "output": {"text": '"It\'s fine" - ok...'}},
        {"input": {"text": "你好，世界！"}, "output": {"text": "你好,世界!"}},
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
