from opwright import MapOperator, Row
from opwright.operators.text.chat_formats import as_alpaca, as_openai, as_sharegpt, take_messages

FORMATS = {"openai": as_openai, "sharegpt": as_sharegpt, "alpaca": as_alpaca}


class ConvertChat(MapOperator):
    """Convert a chat to OpenAI's, ShareGPT's or Alpaca's format, and remove the old fields."""

    def __init__(self, to: str = "openai") -> None:
        if to not in FORMATS:
            raise ValueError(f"to must be one of: {', '.join(FORMATS)}")
        self.to = to

    def map(self, row: Row) -> Row:
        return FORMATS[self.to](take_messages(row))


ABOUT = {
    "description_zh": "在 OpenAI、ShareGPT 和 Alpaca 对话格式之间转换。",
    "categories": ["mapper"],
    "requests": [
        'Convert each ShareGPT or Alpaca chat to OpenAI "messages".',
        "change a dialogue dataset from one format to another",
        "from and value to role and content, human and gpt",
    ],
    "requests_zh": ["把 ShareGPT 或 Alpaca 对话转为 OpenAI 的 messages。", "多轮对话数据格式互转"],
    "examples": [
        {
            "input": {"conversations": [{"from": "human", "value": "Hi"}]},
            "output": {"messages": [{"role": "user", "content": "Hi"}]},
        },
        {
            "options": {"to": "sharegpt"},
            "input": {"instruction": "翻译", "input": "cat", "output": "猫"},
            "output": {
                "conversations": [
                    {"from": "human", "value": "翻译\n\ncat"},
                    {"from": "gpt", "value": "猫"},
                ]
            },
        },
    ],
}
