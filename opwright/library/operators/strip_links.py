from opwright import MapOperator, Row
from opwright.operators.text.characters import trimmed_like
from opwright.operators.text.links import without_links


class StripLinks(MapOperator):
    """Take the web addresses out of a text."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: trimmed_like(text, without_links(text))}


ABOUT = {
    "description_zh": "删除文本中的网址。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the URLs from "text".',
        "delete links, hyperlinks and http or www addresses inside a message",
        "get rid of web links that people pasted",
    ],
    "requests_zh": ["删除 text 中的链接。", "去除网址、超链接、URL"],
    "examples": [
        {
            "input": {"text": "See https://example.com/a?b=1, then reply."},
            "output": {"text": "See, then reply."},
        },
        {"input": {"text": "详见www.example.com。谢谢"}, "output": {"text": "详见。谢谢"}},
        {"input": {"text": "awww.nice"}, "output": {"text": "awww.nice"}},
        {"input": {"text": None}, "output": {"text": None}},
        {
            "input": {"text": "См. https://example.org/wiki/Москва, там"},
            "output": {"text": "См., там"},
        },
    ],
}
