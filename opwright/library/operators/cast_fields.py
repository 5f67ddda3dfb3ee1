import json
import re
from collections.abc import Mapping

from opwright import MapOperator, RejectRow, Row

BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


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
    if kind == "int" and re.fullmatch(r"[-+]?\d{1,4000}(\.0*)?", text):
        return int(text.partition(".")[0])
    if kind == "float" and re.fullmatch(r"[-+]?(\d{1,200}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text):
        return float(text)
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
