from opwright import MapOperator, Row
from opwright.operators.text.final_answers import final_answer


class PullAnswer(MapOperator):
    """Extract the final answer from a worked solution, or null if it states none."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "solution", output_key: str = "answer") -> None:
        self.input_key = input_key
        self.output_key = output_key

    def map(self, row: Row) -> Row:
        return {self.output_key: final_answer(str(row.get(self.input_key) or ""))}


ABOUT = {
    "description_zh": "从解题过程中提取最终答案，没有则为 null。",
    "categories": ["mapper", "reasoning"],
    "requests": [
        'Extract the final answer in "solution" into "answer".',
        "get the boxed result of a math problem; parse a chain of thought",
    ],
    "requests_zh": ["把 solution 中的最终答案提取到 answer。", "抽取数学推理的结果"],
    "examples": [
        {"input": {"solution": "6 * 7 = 42, so the answer is 42."}, "output": {"answer": "42"}},
        {"input": {"solution": "So \\boxed{\\frac{1}{2}}."}, "output": {"answer": "\\frac{1}{2}"}},
        {"input": {"solution": "\\boxed{a^{b_{1}}}"}, "output": {"answer": "a^{b_{1}}"}},
        {"input": {"solution": "所以答案是 3.5。"}, "output": {"answer": "3.5"}},
        {"input": {"solution": None}, "output": {"answer": None}},
        {"input": {"solution": "**Answer:**\n**42**"}, "output": {"answer": "42"}},
        {"input": {"solution": "The answer is 7. Hope that helps!"}, "output": {"answer": "7"}},
        {
            "input": {"solution": "#### Step one\nThe answer isn't known"},
            "output": {"answer": None},
        },
        {"input": {"solution": "3 + 4\n#### 7\n"}, "output": {"answer": "7"}},
    ],
}
