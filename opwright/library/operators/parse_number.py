from opwright import MapOperator, RejectRow, Row
from opwright.operators.text.numbers import is_missing, number_in_text


class ParseNumber(MapOperator):
    """Read the one number in a text such as a price; set aside a text with none or several."""

    reads = {"input_key": "scalar"}

    def __init__(
        self,
        input_key: str = "price",
        output_key: str = "amount",
        decimal_mark: str | None = None,
        null_if_unreadable: bool = False,
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.decimal_mark = decimal_mark
        self.null_if_unreadable = null_if_unreadable

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        if is_missing(value):
            return {self.output_key: None}
        try:
            return {self.output_key: number_in_text(value, self.decimal_mark)}
        except RejectRow:
            if not self.null_if_unreadable:
                raise
            return {self.output_key: None}


ABOUT = {
    "description_zh": "从价格等文本中读出数字；没有或有多个的行单独放置。",
    "categories": ["mapper"],
    "requests": [
        'Read "price" as a number, in "amount".',
        "convert money, a cost or a percentage from a string to a numeric value",
        "cast to float or integer",
        "strip the currency sign (dollar, euro) and thousands separators",
    ],
    "requests_zh": [
        "把 price 读成数字，放入 amount。",
        "金额、价格字符串转数值，去掉货币符号和千分位",
    ],
    "examples": [
        {"input": {"price": "£2,450.75"}, "output": {"amount": 2450.75}},
        {
            "options": {"decimal_mark": ","},
            "input": {"price": "1.234,5 €"},
            "output": {"amount": 1234.5},
        },
        {"input": {"price": "¥1.5万"}, "output": {"amount": 15000}},
        {"input": {"price": "$5 million"}, "output": {"amount": 5000000.0}},
        {"input": {"price": "5 kg"}, "output": {"amount": 5}},
        {"input": {"price": "-$3"}, "output": {"amount": -3}},
        {"input": {"price": "(40)"}, "output": {"amount": -40}},
        {
            "options": {"null_if_unreadable": True},
            "input": {"price": "10 to 20"},
            "output": {"amount": None},
        },
        {"input": {"price": None}, "output": {"amount": None}},
        {"input": {"price": "Balance: -5"}, "output": {"amount": -5}},
        {"input": {"price": "-R$ 5"}, "output": {"amount": -5}},
        {"input": {"price": "F-16"}, "output": {"amount": 16}},
        {"input": {"price": "0,125"}, "output": {"amount": 0.125}},
        {"input": {"price": "2 Million"}, "output": {"amount": 2000000}},
        {"input": {"price": "$5m"}, "output": {"amount": 5000000}},
        {"input": {"price": "5 m"}, "output": {"amount": 5}},
    ],
}
