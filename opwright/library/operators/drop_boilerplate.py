from collections.abc import Sequence
from pathlib import Path

from opwright import FilterOperator, Row


class DropBoilerplate(FilterOperator):
    """Drop the rows that hold placeholder text or stock site notices."""

    def __init__(
        self,
        input_key: str = "text",
        phrases: Sequence[str] | str | Path = (
            "lorem ipsum",
            "enable javascript",
            "uses cookies",
            "page not found",
            "页面不存在",
        ),
    ) -> None:
        if isinstance(phrases, str | Path):
            if not Path(phrases).is_file():
                raise ValueError(f"phrases must be a list or a file, and {phrases!r} is neither")
            phrases = Path(phrases).read_text(encoding="utf-8-sig").splitlines()
        self.input_key = input_key
        self.phrases = [phrase.strip().casefold() for phrase in phrases if phrase.strip()]

    def keep(self, row: Row) -> bool:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return True
        text = " ".join(text.casefold().split())
        return not any(phrase in text for phrase in self.phrases)


ABOUT = {
    "description_zh": "删除含占位文字或网站套话的行。",
    "categories": ["filter", "knowledge_cleaning"],
    "requests": [
        'Drop the rows whose "text" is a placeholder or a stock site notice.',
        "filter out dummy or template pages: lorem ipsum, cookie banners, 404 errors, terms of use",
    ],
    "requests_zh": ["删除 text 是占位文字或网站套话的行。", "过滤模板页面、错误页、cookie 提示"],
    "examples": [
        {"input": {"text": "Lorem  ipsum dolor"}, "output": False},
        {"input": {"text": "I bake cookies."}, "output": True},
        {"input": {"text": "抱歉，页面不存在"}, "output": False},
        {"input": {"text": None}, "output": True},
    ],
}
