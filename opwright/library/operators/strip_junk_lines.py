from collections.abc import Sequence
from pathlib import Path

from opwright import MapOperator, Row


class StripJunkLines(MapOperator):
    """Remove the boilerplate and symbol-only lines from a text."""

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
        phrases: Sequence[str] | str | Path = ("all rights reserved", "click here", "版权所有"),
    ) -> None:
        if isinstance(phrases, str | Path):
            if not Path(phrases).is_file():
                raise ValueError(f"phrases must be a list or a file, and {phrases!r} is neither")
            phrases = Path(phrases).read_text(encoding="utf-8-sig").splitlines()
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.phrases = [phrase.strip().casefold() for phrase in phrases if phrase.strip()]

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        lines = []
        for line in text.split("\n"):
            only_symbols = line.strip() and not any(c.isalnum() for c in line)
            if not only_symbols and not any(p in line.casefold() for p in self.phrases):
                lines.append(line)
        return {self.output_key: "\n".join(lines)}


ABOUT = {
    "description_zh": "删除文本中的套话行和只有符号的行。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the lines of "text" that hold only symbols or boilerplate.',
        "clean a page of its divider and separator lines",
        "navigation menus, headers and footers",
        "rules of dashes, copyright notices and ads inside a document",
    ],
    "requests_zh": ["删除 text 中只有符号或套话的行。", "清理页眉、页脚、导航、分隔线、广告行"],
    "examples": [
        {
            "input": {"text": "News\n-----\nClick here\nIt rained."},
            "output": {"text": "News\nIt rained."},
        },
        {"input": {"text": "正文\n\n★★★\n版权所有\nनमस्ते"}, "output": {"text": "正文\n\nनमस्ते"}},
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
