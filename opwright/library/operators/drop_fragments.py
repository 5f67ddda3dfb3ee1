from opwright import FilterOperator, Row
from opwright.operators.text.values import text_or_none


class DropFragments(FilterOperator):
    """Drop the rows whose text is largely bullets or unfinished lines."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", max_share: float = 0.7) -> None:
        self.input_key = input_key
        self.max_share = max_share

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key), passes_numbers=True)
        if text is None:
            return True
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        bullets, cut_off = ("- ", "* ", "•", "·", "●"), ("...", "…", ",", "，")
        fragments = sum(line.startswith(bullets) or line.endswith(cut_off) for line in lines)
        return fragments <= self.max_share * len(lines)


ABOUT = {
    "description_zh": "删除大部分是列表项或未写完的句子的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows where over 70% of the lines in "text" are bullets or cut off.',
        "filter out bulleted lists, and truncated or incomplete snippets that end in an ellipsis",
    ],
    "requests_zh": [
        "删除 text 中超过 70% 的行是列表项或被截断的记录。",
        "过滤项目符号、省略号结尾、不完整的碎片",
    ],
    "examples": [
        {"input": {"text": "- one\n- two\nRead more..."}, "output": False},
        {"input": {"text": "A whole sentence."}, "output": True},
        {"input": {"text": "未完待续……"}, "output": False},
        {"input": {"text": None}, "output": True},
    ],
}
