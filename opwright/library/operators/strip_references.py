from opwright import MapOperator, Row
from opwright.operators.text.citations import without_citations


class StripReferences(MapOperator):
    """Cut the citation marks and the bibliography from a text."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        return {self.output_key: without_citations(text).rstrip()}


ABOUT = {
    "description_zh": "删除文本中的引用标记和参考文献。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the citation marks and the bibliography from "text".',
        "delete footnote numbers in square brackets",
        "the reference section of a paper or Wikipedia article",
    ],
    "requests_zh": ["删除 text 中的引用标记和参考文献。", "去掉论文、百科里的脚注、角标、引文编号"],
    "examples": [
        {
            "input": {"text": "Cats purr [4].\nReferences\n4. A book"},
            "output": {"text": "Cats purr."},
        },
        {"input": {"text": "猫会叫【2】，见[3-5]。[注]"}, "output": {"text": "猫会叫，见。[注]"}},
        {"input": {"text": None}, "output": {"text": None}},
        {
            "input": {"text": "Contents\nReferences\nCats purr.\nReferences\nA book"},
            "output": {"text": "Contents\nReferences\nCats purr."},
        },
    ],
}
