import json

from opwright import MapOperator, RejectRow, Row


class ParseJson(MapOperator):
    """Parse the JSON text in a cell, setting aside the rows where it is broken."""

    def __init__(self, input_key: str = "payload", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        try:
            value = json.loads(text.strip() or "null")
            # python reads NaN and Infinity, which are not JSON
            json.dumps(value, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise RejectRow(f"not JSON: {error}") from None
        return {self.output_key: value}


ABOUT = {
    "description_zh": "解析单元格中的 JSON 文本，无法解析的行会被搁置。",
    "categories": ["mapper"],
    "requests": [
        'Parse the JSON text in "payload".',
        "decode, deserialize or unpack a stringified object, dict or array into nested values",
    ],
    "requests_zh": ["解析 payload 中的 JSON 文本。", "把 JSON 字符串反序列化为对象、字典"],
    "examples": [
        {"input": {"payload": '{"a": 1}'}, "output": {"payload": {"a": 1}}},
        {"input": {"payload": '["猫"]'}, "output": {"payload": ["猫"]}},
        {"input": {"payload": None}, "output": {"payload": None}},
    ],
}
