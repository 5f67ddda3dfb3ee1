from opwright import MapOperator, Row
from opwright.operators.text.html import visible_text


class StripHtml(MapOperator):
    """Turn HTML markup and entities into plain text."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: visible_text(text)}


ABOUT = {
    "description_zh": "把 HTML 标记和实体转换为纯文本。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the HTML from "text".',
        "strip tags, XML markup, scripts and styles from a scraped web page",
        "get the visible content",
        "decode or unescape entities such as &amp; in p, div, span and br elements",
    ],
    "requests_zh": ["去掉 text 中的 HTML。", "清除网页标签、脚本和样式，转为纯文本"],
    "examples": [
        {"input": {"text": "<p>Fish &amp; <b>chips</b></p>"}, "output": {"text": "Fish & chips"}},
        {
            "input": {"text": "<h1>标题</h1><script>x<1</script><p>1 < 2 > 0</p>"},
            "output": {"text": "标题\n1 < 2 > 0"},
        },
        {"input": {"text": None}, "output": {"text": None}},
        {
            "input": {"text": '<a title="a>b" href="x=">hi "you"</a>'},
            "output": {"text": 'hi "you"'},
        },
    ],
}
