from opwright import MapOperator, Row
from opwright.operators.text.accounts import find_cards
from opwright.operators.text.contacts import find_ip_addresses, find_phones
from opwright.operators.text.emails import find_emails
from opwright.operators.text.masking import added, mask
from opwright.operators.text.questions import Questions

FINDERS = {"EMAIL": find_emails, "IP": find_ip_addresses, "CARD": find_cards, "PHONE": find_phones}


class MaskContacts(MapOperator):
    """Hide the e-mail addresses, IP addresses, phone and card numbers in a text."""

    keeps_json = True
    reads = {"input_key": "value", "count_key": "optional"}

    def __init__(
        self, input_key: str = "text", output_key: str | None = None, count_key: str | None = None
    ) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key
        self.count_key = count_key
        self._questions = Questions()

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        # only NaN differs from itself
        if value is None or value != value:
            return {}
        asked = self._questions.of(row, self.input_key)
        value, counts = mask(value, FINDERS, self.input_key, asked)
        if self.count_key:
            # in the row itself, so that the counts of a chat's messages add up
            row[self.count_key] = added(row.get(self.count_key), counts)
        return {self.output_key: value}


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
