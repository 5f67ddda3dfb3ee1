import trafilatura

from opwright import MapOperator, Row
from opwright.operators.text.characters import well_formed
from opwright.operators.text.values import text_or_none


class ExtractMainText(MapOperator):
    """Take a web page's main text from its HTML, without menus, footers and comments."""

    def __init__(self, input_key: str = "html", output_key: str = "text") -> None:
        self.input_key = input_key
        self.output_key = output_key

    def map(self, row: Row) -> Row:
        page = text_or_none(row.get(self.input_key))
        if page is None:
            return {self.output_key: None}
        # trafilatura takes only a whole page
        if "<body" not in page.lower() and "<html" not in page.lower():
            page = f"<html><body>{page}</body></html>"
        text = trafilatura.extract(well_formed(page), include_comments=False, favor_precision=True)
        return {self.output_key: text}


ABOUT = {
    "description_zh": "从网页的 HTML 中提取正文，去掉菜单、页脚和评论。",
    "categories": ["mapper", "knowledge_cleaning", "agentic_rag"],
    "requests": [
        'Extract the main text of the page in "html", into "text".',
        "only the article body of a crawled page, without navigation, sidebars or ads",
        "readability, trafilatura",
    ],
    "requests_zh": ["从 html 中提取网页正文，放入 text。", "抽取文章主体，去掉侧边栏"],
    "examples": [
        {
            "input": {
                "html": "<article><p>The ferry leaves at noon.</p></article><footer>Legal</footer>"
            },
            "output": {"text": "The ferry leaves at noon."},
        },
        {"input": {"html": None}, "output": {"text": None}},
    ],
}
