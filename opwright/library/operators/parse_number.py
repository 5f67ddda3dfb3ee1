from opwright import MapOperator, RejectRow, Row
from opwright.operators.text.numbers import find_number, is_missing


class ParseNumber(MapOperator):
    """Read the one number in a text such as a price; null if it has none or several."""

    reads = {"input_key": "scalar"}

    def __init__(
        self, input_key: str = "price", output_key: str = "amount", decimal_mark: str = "."
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.decimal_mark = decimal_mark

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        number = find_number(value, self.decimal_mark)
        if number is not None:
            # a float would lose the last digits of a long whole number
            is_whole = isinstance(value, int) or (2**53 < abs(number) < 2**64 and number % 1 == 0)
            return {self.output_key: int(number) if is_whole else float(number)}
        if self.output_key == self.input_key and not is_missing(value):
            raise RejectRow(f"{value!r:.60} is not one number")
        return {self.output_key: None}


ABOUT = {
    "description_zh": "从价格等文本中读出数字；没有或有多个则为 null。",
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
        {"input": {"price": "10 to 20"}, "output": {"amount": None}},
        {"input": {"price": None}, "output": {"amount": None}},
        {"input": {"price": "Balance: -5"}, "output": {"amount": -5}},
        {"input": {"price": "-R$ 5"}, "output": {"amount": -5}},
        {"input": {"price": "F-16"}, "output": {"amount": 16}},
        {"input": {"price": "0,125"}, "output": {"amount": 0.125}},
        {"input": {"price": "2 Million"}, "output": {"amount": 2000000}},
        {"input": {"price": "$5m"}, "output": {"amount": 5000000}},
        {"input": {"price": "5m"}, "output": {"amount": 5}},
    ],
}
