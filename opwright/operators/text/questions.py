"""A question labels its answer: finds where a reply gives what the turn before it asked for."""

import json
import re
from collections.abc import Iterator
from typing import Any

from opwright.operators.chats import is_message, role_of, texts_of
from opwright.operators.json_values import is_json

_NUMBER_WORD = r" ?(?:number|no\b\.?|#)"
# each name is also one of the ways to say it. What is in a group needs no "your" before it
_TOPICS = {
    "password": r"pass ?(?:word|phrase|code)|pwd|contraseña|passwort|mot de passe|senha|密[码碼]"
    r"|(?:api|access|secret) (?:key|token)",
    "pin": rf"(?:pin|cv[vc]2?)(?: code|{_NUMBER_WORD})?|security code",
    "account": rf"(?:account|acct?\.?|a/c|routing){_NUMBER_WORD}|account(?=[?:])|sort code"
    r"|kontonummer|[账帐]号",
    "card": rf"card{_NUMBER_WORD}|card(?=[?:])|卡号",
    "ssn": rf"ssn|social security(?:{_NUMBER_WORD})?|social(?=\?)|身份证",
    "phone": rf"(?:(?:tele|cell)?phone|mobile|cell|whatsapp|fax)(?:{_NUMBER_WORD})?|teléfono"
    rf"|téléphone|telefonnummer|电话|手机号?|(?:contact|callback){_NUMBER_WORD}|(your{_NUMBER_WORD})"
    r"|number(?= (?:to|(?:can|should|we|i)(?: \w+)?) (?:call|reach|text|contact))",
    "amount": r"(amount|how (?:many|much)|factorial|\d(?: ?[*×^] ?| (?:[+x]|times|plus) )\d)",
}
_MENTIONS = {
    topic: re.compile(
        rf"(?i)(?<![a-z_])(?:{names})(?![a-z_])"
        r"(?! (?:length|manager|policy|reset|hint|model|bill|plan|type|strength|field|hash)\b)"
    )
    for topic, names in _TOPICS.items()
}
# what stands before the name in "And your password?", "Phone?" and "What is the wifi password?"
_ASKS_FOR_IT = re.compile(
    r"(?i)(?:(?:^|[:,] |\band )\W*(?:(?:and|or|new|current|home|work|bank) )?"
    r"|\b(?:your|tu|su|sua|ihre?|deine?|votre|ton|which|what(?! is| are)|best"
    r"|(?:what(?:'s| is| was)|me|us|enter|provide|confirm|have|need|and) (?:the|my|an? good))"
    r" (?:[\w'-]+ ){0,3}|[您你]的.{0,4})\Z"
)
_ASKS_ABOUT_IT = re.compile(
    r"(?i)\b(?:(?:how|why|when|where)\b[^,]*"
    r"|(?:reset|chang|forg[eo]t|updat|los[et]|stor|hash)\w* (?:your|the|my) (?:\w+ )?)\Z"
)
_BIDS = re.compile(
    r"(?i)\b(?:please|provide|enter|tell|give|need|confirm|send|share|type|compute|calculate)\b|请"
)
# the rest of the sentence, with its last mark
_REST_OF_REQUEST = re.compile(r"[^\n.!?？。]{0,150}[?？]?")
_SPEAKER = re.compile(r"(?:\[[^\]\n]{1,25}\] ?)?[*> ]{0,4}(?P<name>\w[\w .]{0,20})\**[:：]\** *")
_USUAL_SPEAKER = re.compile(r"(?i)\b(?:customer|caller|client|user|human|me|a|answer)\**:")
_MOST_LINES = 4
_NEXT_LINE = re.compile(r"[^\n]{0,200}(?<![\"'][);])\n\s{0,20}")
# what a reply may say before the value, or in its place
_REPLY_OPENS = re.compile(
    r"(?i)(?:(?:it'?s|that's|here's|it|that|this|is|was|would|should|be|i|think|believe|my|mine|the"
    r"|number|here|you|go|are|sure|yes|yeah|yep|no|nope|ok|okay|of course|certainly|oh|u[mh]+|hmm+"
    r"|well|use|try|just|and|thanks|sorry|hi|hello|hey|forgot|dunno|idk|unsure|skip|cancel|wait"
    r"|es|ist|c'est)(?![\w@#$%^&*+=-]|[.!]\w)[\s,.:!-]{0,5}|是){0,10}"
)
_NEXT_CLAUSE = re.compile(r"[,.;!/] | and |，")


def _requests(topic: str, text: str) -> Iterator[int]:
    """The end of each sentence that asks for it."""
    done = 0
    while found := _MENTIONS[topic].search(text, done):
        done = found.end()
        before = re.split(r"[.!?] |[\n。]", text[max(found.start() - 80, 0) : found.start()])[-1]
        rest = _REST_OF_REQUEST.match(text, done)
        if rest and (rest[0].endswith(("?", "？")) or _BIDS.search(before + rest[0])):
            is_named = found.lastindex or _ASKS_FOR_IT.search(before)
            if is_named and not _ASKS_ABOUT_IT.search(before):
                done = rest.end()
                yield done


def answers_to(topic: str, text: str) -> dict[int, bool]:
    """Where an answer could start, and whether it is the first thing said after a question."""
    starts: dict[int, bool] = {}
    for end in _requests(topic, text):
        is_question = text[end - 1] in "?？"
        if is_question and text.startswith(" ", end):
            starts.setdefault(_past(_REPLY_OPENS, text, end + 1), False)
        if (reply := _reply_after(text, end)) is None:
            continue
        first = _past(_REPLY_OPENS, text, reply)
        starts[first] = is_question
        for clause in _NEXT_CLAUSE.finditer(text[first : first + 100].partition("\n")[0]):
            starts.setdefault(_past(_REPLY_OPENS, text, first + clause.end()), False)
    return starts


def _reply_after(text: str, end: int) -> int | None:
    """Where the other side's next line starts, after the speaker's name."""
    asker = _SPEAKER.search(text[max(end - 300, 0) : end].rpartition("\n")[2])
    for _ in range(_MOST_LINES):
        if not (line := _NEXT_LINE.match(text, end)):
            break
        end = line.end()
        speaker = _SPEAKER.match(text, end)
        # with no speaker before the question, "Order: " is a label
        if not speaker or not (asker or _USUAL_SPEAKER.search(speaker[0])):
            return end
        if not asker or speaker["name"] != asker["name"]:
            return speaker.end()
    return None


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


class Questions:
    """What each text of a row's chat was asked, since an operator gets those texts one by one."""

    def __init__(self) -> None:
        self._latest: tuple[Any, dict[str, str]] = (None, {})

    def of(self, row: dict[str, Any], path: str) -> dict[str, str]:
        """Each reply's text, with a short line that asks the same. A chat is read only once."""
        field = row.get(re.split(r"[.\[]", path)[0], row.get(path))
        latest = self._latest
        if latest[0] is not field or "[" not in path:
            latest = self._latest = field, _questions_in(field)
        return latest[1]


def _questions_in(field: Any) -> dict[str, str]:
    if isinstance(field, str):
        is_chat = ('"role"' in field or '"from"' in field) and is_json(field)
        field = json.loads(field, parse_int=str) if is_chat else None
    asked: dict[str, set[str]] = {}
    values = [field]
    while values:
        value = values.pop()
        if isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list | tuple):
            values += value
            for text, topics in _replies([item for item in value if is_message(item)]):
                asked.setdefault(text, set()).update(topics)
    return {text: ", ".join(sorted(topics)) + "?\n" for text, topics in asked.items()}


def _replies(messages: list[dict[str, Any]]) -> Iterator[tuple[str, set[str]]]:
    """Each text that follows a request by the other side, with what that asked for."""
    speaker = ""
    answering: set[str] = set()
    asking: set[str] = set()
    for message in messages:
        if role_of(message) in ("system", "tool"):
            continue
        if role_of(message) != speaker:
            speaker, answering, asking = role_of(message), asking, set()
        for text in texts_of(message):
            if answering:
                yield text, answering
            said = text[-1000:].replace("’", "'")
            asking.update(topic for topic in _TOPICS if any(_requests(topic, said)))
