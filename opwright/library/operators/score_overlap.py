from collections import Counter

from opwright import MapOperator, Row
from opwright.operators.text.words import folded_words


class ScoreOverlap(MapOperator):
    """Score an answer against a reference by the words they share (F1)."""

    reads = {"reference_key": "value"}

    def __init__(
        self, input_key: str = "answer", reference_key: str = "reference", output_key: str = "f1"
    ) -> None:
        self.input_key = input_key
        self.reference_key = reference_key
        self.output_key = output_key

    def map(self, row: Row) -> Row:
        answer, reference = row.get(self.input_key), row.get(self.reference_key)
        # only NaN differs from itself
        if any(value is None or value != value for value in (answer, reference)):
            return {self.output_key: None}
        ours = Counter(folded_words(str(answer)))
        theirs = Counter(folded_words(str(reference)))
        total = ours.total() + theirs.total()
        return {self.output_key: 2 * (ours & theirs).total() / total if total else 0.0}


ABOUT = {
    "description_zh": "按共有的词计算答案与参考答案的 F1 分数。",
    "categories": ["mapper", "reasoning", "agentic_rag"],
    "requests": [
        'Put the word overlap of "answer" and "reference" in "f1".',
        "compute the similarity between two texts; compare a prediction with the ground truth",
        "token precision and recall, like ROUGE or Jaccard",
    ],
    "requests_zh": [
        "计算 answer 与 reference 的词重合度，放入 f1。",
        "比较两段文本的相似度，评估预测与标准答案",
    ],
    "examples": [
        {"input": {"answer": "red car", "reference": "Red bus"}, "output": {"f1": 0.5}},
        {"input": {"answer": "北京", "reference": "北京大学城市"}, "output": {"f1": 0.5}},
        {"input": {"answer": 0, "reference": "0"}, "output": {"f1": 1.0}},
        {"input": {"answer": None, "reference": "a"}, "output": {"f1": None}},
    ],
}
