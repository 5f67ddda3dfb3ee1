from opwright import MapOperator, Row


class ReshapeRecord(MapOperator):
    """Build chat messages for training from a prompt field and a reply field."""

    reads = {"reply_key": "value"}

    def __init__(
        self,
        input_key: str = "question",
        reply_key: str = "answer",
        output_key: str = "messages",
        system: str = "",
        as_text: bool = False,
    ) -> None:
        self.input_key = input_key
        self.reply_key = reply_key
        self.output_key = output_key
        self.system = system
        self.as_text = as_text

    def map(self, row: Row) -> Row:
        turns = {
            "system": self.system,
            "user": row.get(self.input_key),
            "assistant": row.get(self.reply_key),
        }
        messages = [
            {"role": role, "content": str(text)}
            for role, text in turns.items()
            # only NaN differs from itself
            if text not in (None, "") and text == text
        ]
        if self.as_text:
            return {self.output_key: "\n".join(f"{m['role']}: {m['content']}" for m in messages)}
        return {self.output_key: messages}


ABOUT = {
    "description_zh": "用提问和回答字段构造训练用的对话消息。",
    "categories": ["mapper", "reasoning"],
    "requests": [
        'Turn "question" and "answer" into chat "messages".',
        "convert instruction and response pairs to a conversation format",
        "user and assistant roles",
        "prepare SFT or fine-tuning records: Alpaca to OpenAI or ChatML, or one training text",
    ],
    "requests_zh": [
        "把 question 和 answer 转成对话消息 messages。",
        "构造微调、SFT 训练格式，指令数据转聊天格式",
    ],
    "examples": [
        {
            "input": {"question": "2+2?", "answer": 4},
            "output": {
                "messages": [
                    {"role": "user", "content": "2+2?"},
                    {"role": "assistant", "content": "4"},
                ]
            },
        },
        {
            "options": {"system": "简短", "as_text": True},
            "input": {"question": "你好"},
            "output": {"messages": "system: 简短\nuser: 你好"},
        },
        {"input": {"question": None}, "output": {"messages": []}},
    ],
}
