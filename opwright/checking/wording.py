"""The fields and values that a request names, and the few phrases that are looked for in it."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from opwright.checking.evidence import leaves
from opwright.code import syntax
from opwright.code.needs import texts_in
from opwright.library.builtin import built_in
from opwright.operators.contract import Row
from opwright.sandbox.worker import Program
from opwright.text import keys_in

# Chinese and Japanese put no spaces between words, so each character stands for one
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+")
_FILLER = {"an", "and", "at", "by", "for", "has", "in", "is", "of", "on", "or", "the", "to"}
_BETWEEN_ITEMS = {"a", "an", "and", "its", "plus", "the", "their", "和", "与"}
_SHORTEST_STEM = 4


@dataclass(frozen=True)
class Wording:
    # empty for a hand-written operator that does not describe itself
    text: str
    # the values of the constructor's arguments that the user stands behind
    arguments: list[Any]

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    def spells_out(self, name: str) -> bool:
        """Whether all its words are there, as in "the ship zip" for `ship_zip`, or in an option."""
        texts = [self.text, *map(str, self.arguments)]
        if phrase := " ".join(_words(name)):
            return any(f" {phrase} " in f" {' '.join(_words(text))} " for text in texts)
        return bool(name) and any(name in text for text in texts)

    def lists(self, one: str, other: str) -> bool:
        """Whether the two stand side by side, as in "id, sku" and "the sku and its id"."""
        words = " ".join(word for word in _words(self.text) if word not in _BETWEEN_ITEMS)
        first, second = " ".join(_words(one)), " ".join(_words(other))
        return f" {first} {second} " in f" {words} " or f" {second} {first} " in f" {words} "

    def names(self, field: str) -> bool:
        """Whether the field may be meant, as `Email Address` is by "the e-mails"."""
        words = {*_words(self.text), *_words(self.text.replace("-", ""))}
        parts = [part for part in _words(field) if len(part) > 1 and part not in _FILLER]
        pairs = re.findall(rf"(?=([{_CJK}]{{2}}))", field)
        return (
            self.spells_out(field)
            or any(_alike(part, word) for part in parts for word in words)
            or any(pair in self.text for pair in pairs)
        )

    def gives(self, value: Any) -> bool:
        """Whether it states this value."""
        if value in (None, "", [], {}):
            return self.says(r"\b(empty|blank|null|none)\b|空")
        if value == 0 and self.says(r"\b(zero|0)\b"):
            return True
        return all(self.spells_out(str(leaf).removesuffix(".0")) for leaf in leaves(value))


def wording_of(program: Program, target: str) -> Wording:
    """A model's docstring and defaults are its own claims, so they count only in other code."""
    tree = syntax.parse(program.source)
    cls = syntax.operator_class(tree)
    arguments = dict(program.options)
    if tree and cls and (not target or _is_built_in(cls.name, program.source)):
        arguments = syntax.defaults(cls) | arguments
        method = syntax.main_method(cls.body)
        docstrings = [ast.get_docstring(node) for node in (cls, method, tree) if node]
        target = target or "\n".join(filter(None, docstrings))
    return Wording(target, list(arguments.values()))


def leading_fields(program: Program, target: str, rows: list[Row]) -> list[str]:
    """The fields to show of a wide row: those that the code or the request names, surest first."""
    asked = Wording(target, list(texts_in([syntax.literals(program.source), program.options])))

    def doubt(key: str) -> tuple[bool, int]:
        return not asked.spells_out(key), sum(not asked.names(word) for word in _words(key))

    return sorted(filter(asked.names, dict.fromkeys(keys_in(rows))), key=doubt)


def _is_built_in(class_name: str, source: str) -> bool:
    names = (name for name in built_in() if name.replace("_", "") == class_name.lower())
    return any(built_in()[name].source == source for name in names)


def _words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())


def _alike(one: str, other: str) -> bool:
    """Plurals and clipped words count: city and cities, desc and description."""
    short, long = sorted((one, other), key=len)
    if long in (short, f"{short}s", f"{short[:-1]}ies"):
        return True
    return len(short) >= _SHORTEST_STEM and long.startswith(short)
