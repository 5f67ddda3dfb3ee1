import math
import re
import unicodedata
from decimal import Decimal

from opwright import MapOperator, Row

ZEROS = {"k": 3, "thousand": 3, "M": 6, "million": 6, "B": 9, "bn": 9, "billion": 9, "trillion": 12}
ZEROS |= {"百": 2, "千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8, "万亿": 12}


class ParseNumber(MapOperator):
    """Read the one number in a text such as a price; null if it has none or several."""

    def __init__(
        self, input_key: str = "price", output_key: str = "amount", decimal_mark: str = "."
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key
        self.decimal_mark = decimal_mark

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return {self.output_key: value if abs(value) < math.inf else None}
        text = unicodedata.normalize("NFKC", value).strip() if isinstance(value, str) else ""
        # a mark before three digits groups thousands, unless it is the decimal mark
        grouping = r"(?<=\d)(?<!\b0)[,.' ](?=\d{3}(?!\d)|\d\d,\d{3})"
        text = re.sub(grouping, lambda m: m[0] if m[0] == self.decimal_mark else "", text)
        found = re.findall(r"(\d+(?:[.,]\d+)?|(?<!\w)\.\d+) ?([a-zA-Z]+|[千百万亿]*)", text)
        if len(found) != 1 or len(found[0][0]) > 30:
            return {self.output_key: None}
        digits, scale = found[0]
        # a small m means millions only in money
        scale = "M" if scale == "m" and re.search("[$£€¥]", text) else scale
        zeros = ZEROS.get(scale) or ZEROS.get(scale.lower(), 0)
        number = Decimal(digits.replace(",", ".")).scaleb(zeros)
        negative = re.search(r"^[-−]\D{0,4}\d|(?<![a-zA-Z])[-−][^\w\s]?\d|^\(.*\)$", text)
        return {self.output_key: float(-number if negative else number)}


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
