import ftfy

from opwright import MapOperator, Row


class RepairUnicode(MapOperator):
    """Mend garbled encodings in a text, and normalise its Unicode."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        fixed = ftfy.fix_text(text, uncurl_quotes=False, fix_character_width=False)
        return {self.output_key: fixed}


ABOUT = {
    "description_zh": "修复文本中的乱码，并规范化 Unicode。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Fix the garbled characters in "text".',
        "repair mojibake, broken accents, weird or corrupted letters from a wrong encoding",
        "UTF-8 read as Latin-1 (Ã, â€); normalize to NFC; remove control characters",
    ],
    "requests_zh": ["修复 text 中的乱码。", "编码错误，字符显示异常，Unicode 规范化"],
    "examples": [
        {"input": {"text": "cafÃ© au lait"}, "output": {"text": "café au lait"}},
        {"input": {"text": "ä½\xa0å¥½"}, "output": {"text": "你好"}},
        {"input": {"text": "你好，“世界”"}, "output": {"text": "你好，“世界”"}},
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
