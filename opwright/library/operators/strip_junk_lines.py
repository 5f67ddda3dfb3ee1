from collections.abc import Sequence
from pathlib import Path

from opwright import MapOperator, Row
from opwright.operators.text.lists import read_entries
from opwright.operators.text.markdown import marked_lines


class StripJunkLines(MapOperator):
    """Remove the symbol-only lines from a text, and the boilerplate lines with your phrases."""

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
        phrases: Sequence[str] | str | Path = (),
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.phrases = read_entries("phrases", phrases) if phrases else []

    def map(self, row: Row) -> Row:
        text, phrases = row.get(self.input_key), self.phrases
        if not isinstance(text, str):
            return {}
        lines = []
        for line, kind in marked_lines(text):
            only_symbols = kind == "prose" and line.strip() and not any(map(str.isalnum, line))
            is_listed = kind != "code" and any(p.casefold() in line.casefold() for p in phrases)
            if not (only_symbols or is_listed):
                lines.append(line)
        kept = "".join(lines)
        return {self.output_key: kept if text.endswith("\n") else kept.removesuffix("\n")}


ABOUT = {
    "description_zh": "删除文本中的套话行和只有符号的行。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the lines of "text" that hold only symbols.',
        "clean a page of its divider and separator lines",
        "navigation menus, headers and footers",
        "rules of dashes, copyright notices and ads inside a document",
    ],
    "requests_zh": ["删除 text 中只有符号的行。", "清理页眉、页脚、导航、分隔线、套话、广告行"],
    "examples": [
        {"input": {"text": "News\n-----\nIt rained."}, "output": {"text": "News\nIt rained."}},
        {
            "options": {"phrases": ["版权所有"]},
            "input": {"text": "正文\n\n★★★\n版权所有\nनमस्ते"},
            "output": {"text": "正文\n\nनमस्ते"},
        },
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
