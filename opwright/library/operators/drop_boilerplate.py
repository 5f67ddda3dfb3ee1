from collections.abc import Sequence
from pathlib import Path

from opwright import FilterOperator, Row
from opwright.operators.text.lists import read_entries
from opwright.operators.text.values import text_or_none


class DropBoilerplate(FilterOperator):
    """Drop the rows that hold a phrase of yours: placeholder text or stock site notices."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", phrases: Sequence[str] | str | Path = ()) -> None:
        self.input_key = input_key
        self.phrases = read_entries("phrases", phrases)

    def keep(self, row: Row) -> bool:
        text = text_or_none(row.get(self.input_key), passes_numbers=True)
        if text is None:
            return True
        text = " ".join(text.casefold().split())
        return not any(phrase.casefold() in text for phrase in self.phrases)


ABOUT = {
    "description_zh": "删除含占位文字或网站套话的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows whose "text" has the placeholder or stock notice lorem ipsum or 页面不存在.',
        "filter out dummy or template pages: lorem ipsum, cookie banners, 404 errors, terms of use",
    ],
    "requests_zh": [
        "删除 text 含有占位文字或网站套话 lorem ipsum、页面不存在 的行。",
        "过滤模板页面、错误页、cookie 提示",
    ],
    "examples": [
        {
            "options": {"phrases": ["lorem ipsum", "页面不存在"]},
            "input": {"text": "Lorem  ipsum dolor"},
            "output": False,
        },
        {
            "options": {"phrases": ["lorem ipsum", "页面不存在"]},
            "input": {"text": "I bake cookies."},
            "output": True,
        },
        {
            "options": {"phrases": ["lorem ipsum", "页面不存在"]},
            "input": {"text": "抱歉，页面不存在"},
            "output": False,
        },
        {
            "options": {"phrases": ["lorem ipsum", "页面不存在"]},
            "input": {"text": None},
            "output": True,
        },
    ],
}
