import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal

from opwright import MapOperator, RejectRow, Row

BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def cast(value: object, kind: str) -> object:
    # only NaN differs from itself
    if value is None or value != value:
        return None
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if kind == "text" and isinstance(value, str):
        return value
    if kind == "text" or not text:
        return text or None
    if kind == "bool" and text.lower() in BOOLEANS:
        return BOOLEANS[text.lower()]
    if kind == "float" and isinstance(value, float):
        return value
    if kind == "int" and isinstance(value, float) and 2**53 <= abs(value) < math.inf:
        raise RejectRow(f"{text} is too large a float to have kept its last digits")
    if re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,9})?", text):
        number = Decimal(text)
        if kind == "bool" and number in (0, 1):
            return number == 1
        if kind == "int" and number.adjusted() < 4000 and number == number.to_integral_value():
            return int(number)
        if kind == "float" and (number == 0 or 0 < abs(float(number)) < math.inf):
            return float(number)
    raise RejectRow(f"{text[:60]!r} is no {kind}")


class CastFields(MapOperator):
    """Give fields the type int, float, bool or text, setting aside the rows that do not fit."""

    reads = {"types": "present"}

    def __init__(self, types: Mapping[str, str] = {"value": "int"}) -> None:
        if not isinstance(types, dict) or set(types.values()) - {"int", "float", "bool", "text"}:
            raise ValueError('types must be like {"qty": "int"}, with int, float, bool or text')
        self.types = types

    def map(self, row: Row) -> Row:
        types = self.types
        return {key: cast(row[key], kind) for key, kind in types.items() if key in row}


ABOUT = {
    "description_zh": "把字段转为 int、float、bool 或 text 类型，无法转换的行单独放置。",
    "categories": ["mapper"],
    "requests": ['Cast "value" to int.', "coerce a column's dtype to boolean, float or integer"],
    "requests_zh": ["把 value 转为 int 类型。", "强制类型转换"],
    "examples": [
        {"input": {"value": " 007"}, "output": {"value": 7}},
        {"input": {"value": ""}, "output": {"value": None}},
        {
            "options": {"types": {"a": "bool", "b": "float", "c": "text"}},
            "input": {"a": "Yes", "b": "1.5", "c": 7},
            "output": {"a": True, "b": 1.5, "c": "7"},
        },
    ],
}
