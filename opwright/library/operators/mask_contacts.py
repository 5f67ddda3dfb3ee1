import regex

from opwright import MapOperator, Row

LETTERS = r"\p{Latin}\p{Cyrillic}\p{Greek}"
CONTACTS = {
    "[EMAIL]": rf"[{LETTERS}\d._%+-][{LETTERS}\d._%+'-]{{0,63}}+"
    rf"@[{LETTERS}\d.-]{{1,253}}\.[{LETTERS}]{{2,24}}",
    "[IP]": r"(?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\d)",
    "[PHONE]": r"(?<!\d)(?:\+\d(?:[ ().-]{0,2}\d){7,14}"
    r"|(?:\(\d{2,4}\)|\d{3,5})[ .-]?\d{3,4}[ .-]?\d{4})(?!\d)",
}


class MaskContacts(MapOperator):
    """Hide the e-mail addresses, IP addresses and phone numbers in a text."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        for placeholder, pattern in CONTACTS.items():
            text = regex.sub(pattern, placeholder, text)
        return {self.output_key: text}


ABOUT = {
    "description_zh": "隐藏文本中的邮箱、IP 地址和电话号码。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Mask the e-mail addresses, IP addresses and phone numbers in "text".',
        "redact, anonymize, censor or scrub PII",
        "personal, private, sensitive contact information, emails",
    ],
    "requests_zh": [
        "隐藏 text 中的邮箱、IP 地址和电话号码。",
        "隐私脱敏，匿名化个人信息，屏蔽手机号、联系方式",
    ],
    "examples": [
        {
            "input": {"text": "Mail ann@example.com or call 555-010-0199."},
            "output": {"text": "Mail [EMAIL] or call [PHONE]."},
        },
        {
            "input": {"text": "电话13800138000，来自10.0.0.1，邮箱li@example.cn谢谢"},
            "output": {"text": "电话[PHONE]，来自[IP]，邮箱[EMAIL]谢谢"},
        },
        {
            "input": {"text": "+44 20 7946 0958 on 2024-03-05"},
            "output": {"text": "[PHONE] on 2024-03-05"},
        },
        {"input": {"text": None}, "output": {"text": None}},
        {
            "input": {"text": "'o'neil@example.com', иван@пример.рф"},
            "output": {"text": "'[EMAIL]', [EMAIL]"},
        },
    ],
}
