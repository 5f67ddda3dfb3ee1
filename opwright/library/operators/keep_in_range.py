from decimal import Decimal

from opwright import FilterOperator, Row
from opwright.operators.text.limits import limits
from opwright.operators.text.numbers import read_number


class KeepInRange(FilterOperator):
    """Keep the rows whose number lies between two limits; set aside those that cannot be read."""

    reads = {"input_key": "scalar"}

    def __init__(
        self,
        input_key: str = "value",
        minimum: float | None = None,
        maximum: float | None = None,
        decimal_mark: str | None = None,
    ) -> None:
        self.input_key = input_key
        self.minimum, self.maximum = limits(minimum, maximum, usual=(0, 100))
        self.decimal_mark = decimal_mark

    def keep(self, row: Row) -> bool:
        value = row.get(self.input_key)
        # only NaN differs from itself
        if value is None or value != value or not str(value).strip():
            return False
        number = read_number(value, self.decimal_mark)
        return Decimal(str(self.minimum)) <= number <= Decimal(str(self.maximum))


ABOUT = {
    "description_zh": "保留数值在上下限之间的行，无法读成数字的行单独放置。",
    "categories": ["filter"],
    "requests": [
        'Keep the rows whose "value" is a number between 0 and 100.',
        "filter by a numeric threshold: score, price or age over, above, below, under, at least",
        "keep rows greater than or less than a limit",
        "only amounts, ratings or years from one bound up to another; no more than, no less than",
    ],
    "requests_zh": [
        "保留 value 在 0 到 100 之间的行。",
        "按数值阈值筛选，分数大于、小于、超过",
        "价格、年龄、金额在某个区间、范围内，以上、以下",
    ],
    "examples": [
        {"options": {"minimum": 0, "maximum": 100}, "input": {"value": "42.5"}, "output": True},
        {"input": {"value": 101}, "output": False},
        {"options": {"maximum": 5000}, "input": {"value": "$1,200"}, "output": True},
        {"input": {"value": None}, "output": False},
    ],
}
