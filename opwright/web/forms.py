"""What the browser sends: a query, or a form as one JSON object of texts."""

from opwright.errors import InputError
from opwright.text import encodable, show


class Unconfirmed(Exception):
    """A question to put to the user. On a yes, the same form comes again with `confirmed`."""


class Form(dict[str, str]):
    """What is not given is empty."""

    def __missing__(self, name: str) -> str:
        return ""

    @classmethod
    def of(cls, sent: object) -> "Form":
        if not isinstance(sent, dict) or not all(isinstance(v, str) for v in sent.values()):
            raise InputError("A form must be a JSON object of texts.")
        return cls({name: encodable(value) for name, value in sent.items()})

    def number(self, name: str, default: int = 0) -> int:
        return whole_number(self[name], name) if self[name] else default

    def confirm(self, question: str) -> None:
        if not self["confirmed"]:
            raise Unconfirmed(question)


def whole_number(text: str, name: str) -> int:
    if not text.isdecimal() or len(text) > 15:
        raise InputError(f"{name} cannot be {show(text, 60)}. Give a whole number.")
    return int(text)
