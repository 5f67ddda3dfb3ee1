from opwright import MapOperator, Row
from opwright.operators.text.accounts import find_accounts, find_cards, find_ibans, find_identities
from opwright.operators.text.masking import added, mask
from opwright.operators.text.questions import Questions
from opwright.operators.text.secrets import find_secrets

FINDERS = {
    "SECRET": find_secrets,
    "IBAN": find_ibans,
    "ID": find_identities,
    "CARD": find_cards,
    "ACCOUNT": find_accounts,
}


class MaskSecrets(MapOperator):
    """Hide the keys, passwords, card, account and identity numbers in a text, and count them."""

    keeps_json = True
    reads = {"input_key": "value", "count_key": "optional"}

    def __init__(
        self,
        input_key: str = "text",
        output_key: str | None = None,
        count_key: str | None = "masked",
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
    "description_zh": "隐藏文本中的密钥、密码、银行卡号、账号和证件号，并统计数量。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Mask the secrets, card and account numbers in "text", and count them in "masked".',
        "redact or scrub API keys, access tokens, passwords and credentials that leaked",
        "hide credit card, IBAN, bank account and social security numbers",
    ],
    "requests_zh": [
        "隐藏 text 中的密钥、银行卡号和账号，数量放入 masked。",
        "密码、令牌、信用卡、身份证号脱敏",
    ],
    "examples": [
        {
            "input": {"text": "Card 4111 1111 1111 1111, password=tulip42"},
            "output": {
                "text": "Card [CARD], password=[SECRET]",
                "masked": {"secret": 1, "iban": 0, "id": 0, "card": 1, "account": 0},
            },
        },
        {
            "input": {"text": "账号：12345678，订单 12345678"},
            "output": {"text": "账号：[ACCOUNT]，订单 12345678"},
        },
        {"input": {"text": None}, "output": {"text": None}},
    ],
}
