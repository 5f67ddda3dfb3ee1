from opwright import FilterOperator, Row
from opwright.operators.text.same_answers import same_answer


class KeepCorrectAnswers(FilterOperator):
    """Keep the rows whose answer equals the reference, as text, a number or a formula."""

    reads = {"input_key": "value", "reference_key": "value"}

    def __init__(self, input_key: str = "answer", reference_key: str = "reference") -> None:
        self.input_key = input_key
        self.reference_key = reference_key

    def keep(self, row: Row) -> bool:
        return same_answer(row.get(self.input_key), row.get(self.reference_key))


ABOUT = {
    "description_zh": "保留答案与参考答案一致（文本或数值）的行。",
    "categories": ["filter", "reasoning"],
    "requests": [
        'Keep the rows whose "answer" equals "reference".',
        "filter out wrong or incorrect solutions",
        "only predictions that match the ground truth or gold",
        "rejection sampling: verify that math problems were solved right",
    ],
    "requests_zh": [
        "保留 answer 与 reference 一致的行。",
        "过滤答错的题目，筛选回答正确、答对的，与标准答案比对",
    ],
    "examples": [
        {"input": {"answer": "0.5", "reference": "1/2"}, "output": True},
        {"input": {"answer": "Paris.", "reference": "paris"}, "output": True},
        {"input": {"answer": "1,000", "reference": 1000}, "output": True},
        {"input": {"answer": "北京", "reference": "上海"}, "output": False},
        {"input": {"answer": None, "reference": None}, "output": False},
        {"input": {"answer": ".5", "reference": 0.5}, "output": True},
        {"input": {"answer": "7", "reference": "3 + 4 = 7\n#### 7"}, "output": True},
    ],
}
