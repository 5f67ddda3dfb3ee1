import hashlib
import json
from collections.abc import Mapping

from opwright import MapOperator, Row


class AssignSplit(MapOperator):
    """Assign each row to train or validation by a hash, so that equal rows stay together."""

    reads = {"by": "value"}

    def __init__(
        self,
        shares: Mapping[str, float] = {"train": 0.9, "validation": 0.1},
        by: str | None = None,
        output_key: str = "split",
        seed: int = 0,
    ) -> None:
        if not isinstance(shares, dict) or abs(sum(shares.values()) - 1) > 1e-6:
            raise ValueError('shares must add up to 1, like {"train": 0.9, "test": 0.1}')
        self.shares = shares
        self.by = by
        self.output_key = output_key
        self.seed = seed

    def map(self, row: Row) -> Row:
        key = json.dumps([self.seed, row.get(self.by) if self.by else row], sort_keys=True)
        left = int(hashlib.sha256(key.encode()).hexdigest()[:12], 16) / 16**12
        shares = self.shares
        for name, share in shares.items():
            if left < share:
                return {self.output_key: name}
            left -= share
        return {self.output_key: list(shares)[-1]}


ABOUT = {
    "description_zh": "按哈希把每行分到训练集或验证集，相同的行或键分在一起。",
    "categories": ["mapper"],
    "requests": [
        'Add "split": train for 90% of the rows, and validation for the rest.',
        "holdout; partition into training and dev sets",
    ],
    "requests_zh": ["添加 split：90% 为 train，其余为 validation。", "划分训练集和验证集"],
    "examples": [
        {"input": {"text": "a"}, "output": {"split": "train"}},
        {
            "options": {"shares": {"train": 0, "test": 1}, "by": "user"},
            "input": {"user": "你"},
            "output": {"split": "test"},
        },
    ],
}
