"""Every value on its way into a prompt passes a screen, and so does the finished prompt."""

import json
import re
from collections.abc import Container
from dataclasses import replace
from typing import Any

from opwright.authoring.private.stand_ins import StandIns
from opwright.data.records import Record
from opwright.data.sampling import Field, Sample
from opwright.models.activity import Message
from opwright.models.chat import Chat
from opwright.models.privacy import Cleared

WITHHELD = "[withheld]"
_ITEMS, _WHOLE_ROWS = 50, 300
_LIKE_A_NAME = re.compile(r"(?!.*\d{3})[^\W\d][\w -]{0,60}")
# an address or a long number, as where rows are keyed by customer
LIKE_A_VALUE = re.compile(r"\w@[\w-]+\.\w|\d{9}")
# a small number beside a word only numbers a field, as in part_2
_WORD = re.compile(r"[^\W\d_]+|\d{3,}|^[\d\W]+$")
# these are a message's form, without which no code can be written for it
_SPEAKERS = ("system", "developer", "user", "assistant", "tool", "human", "gpt", "model")
# a shorter value, or one plain word, may just as well be a word of our own
_TELLING = re.compile(r"(?=.*[\d@ ]).{8,}", re.S)


class Screen:
    """For data that is not private: it lets everything through."""

    def sample(self, sample: Sample) -> Sample:
        return sample

    def value(self, value: Any) -> Any:
        return value

    def allow(self, text: str) -> None:
        """For what is sent as it stands: the user's own words, and code."""

    def clear(self, messages: list[Message]) -> list[Message]:
        return messages


class PrivateScreen(Screen):
    """Gives made-up values of the same shapes. Show it a sample first: that names the fields."""

    def __init__(self, own_words: set[str] | None = None, hidden: Container[str] = ()) -> None:
        """Field names count as values if they are `hidden`, or hold a word beside `own_words`."""
        self._stand_ins, self._own_words, self._hidden = StandIns(), own_words, hidden
        self._names, self._allowed = set[str](), ""
        self._real, self._made_up = set[str](), set[str]()

    def sample(self, sample: Sample) -> Sample:
        fields = self._named_fields(sample)
        self._names.update(key_of(field) for field in fields if field.parent)
        # a row is in these lists several times, and must look the same in each
        rows = {
            id(row): row for row in (*sample.telling, *sample.rows, *sample.whole[:_WHOLE_ROWS])
        }
        made_up = {place: self.value(row) for place, row in rows.items()}
        return Sample(
            [Record(number, made_up[id(row)]) for number, row in sample.records],
            [made_up[id(row)] for row in sample.telling],
            [self._field(field) for field in fields],
            sample.total,
            whole=[made_up[id(row)] for row in sample.whole[:_WHOLE_ROWS]],
            stands_in=sample.stands_in,
        )

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            fields = {self._key(key): self.value(item) for key, item in value.items()}
            return fields | _speaker_of(value, fields)
        if isinstance(value, list):
            return [self.value(item) for item in value[:_ITEMS]]
        if isinstance(value, bool):
            return self._stand_ins.truth()
        if value is None:
            return None
        is_number = isinstance(value, int | float)
        made_up = self._stand_ins.number(value) if is_number else self._stand_ins.text(str(value))
        self._real.add(str(value))
        self._made_up.add(str(made_up))
        return made_up

    def allow(self, text: str) -> None:
        self._allowed += f"\n{text}"

    def clear(self, messages: list[Message]) -> Cleared:
        """A last look, for a value that came into the task some other way than through `value`."""
        *fixed, task = messages
        text, harmless = task["content"], "\n".join([self._allowed, *self._made_up, *self._names])
        for real in sorted(filter(_TELLING.fullmatch, self._real), key=len, reverse=True):
            for written in (real, json.dumps(real, ensure_ascii=False)[1:-1]):
                if written in text and written not in harmless and real not in harmless:
                    text = text.replace(written, WITHHELD)
        return Cleared(messages if text == task["content"] else [*fixed, task | {"content": text}])

    def _key(self, key: str) -> str:
        return key if key in self._names or self._is_spoken_of(key) else str(self.value(key))

    def _field(self, field: Field) -> Field:
        first = {kind: self.value(value) for kind, value in field.first_values.items()}
        return replace(field, first_values=first)

    def _named_fields(self, sample: Sample) -> list[Field]:
        """An object may have ids or people's names for keys, and then those are values too."""
        paths, fields = {""}, []
        # each comes after the object or the list that holds it
        for field in sample.fields:
            holder = field.parent.path if field.parent else field.path.removesuffix("[]")
            if holder in paths and self._is_named(field):
                paths.add(field.path)
                fields.append(field)
        return fields

    def _is_named(self, field: Field) -> bool:
        if not field.parent or self._is_spoken_of(key := key_of(field)):
            return True
        if key in self._hidden:
            return False
        if self._own_words is not None and not words_in(key) <= self._own_words:
            return False
        return not LIKE_A_VALUE.search(key) if field.depth == 1 else is_usual(field)

    def _is_spoken_of(self, key: str) -> bool:
        return bool(key and re.search(rf"(?<!\w){re.escape(key)}(?!\w)", self._allowed))


def screen_for(
    chat: Chat, *allowed: str, own_words: set[str] | None = None, hidden: Container[str] = ()
) -> Screen:
    screen = PrivateScreen(own_words, hidden) if chat.private else Screen()
    for text in allowed:
        screen.allow(text)
    return screen


def _speaker_of(value: dict[str, Any], made_up: dict[str, Any]) -> dict[str, Any]:
    """Empty unless it is a chat's message: a table may well have a column called role."""
    is_message = len(value) <= 4 and value.keys() & {"content", "value", "parts"}
    keys = [key for key in ("role", "from") if is_message and key in made_up]
    return {key: value[key] for key in keys if value[key] in _SPEAKERS}


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def is_usual(field: Field) -> bool:
    """Whether a key within an object recurs, and looks like a field's name."""
    assert field.parent
    times = field.kinds.total()
    recurs = times > 1 and 2 * times >= field.parent.objects
    return recurs and bool(_LIKE_A_NAME.fullmatch(key_of(field)))


def key_of(field: Field) -> str:
    assert field.parent
    return field.path.removeprefix(f"{field.parent.path}." if field.parent.depth else "")
