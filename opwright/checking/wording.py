"""What a request's words ask for, as far as ordinary code can tell, in English and Chinese."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opwright.checking.evidence import leaves
from opwright.code import syntax
from opwright.library.builtin import built_in
from opwright.sandbox.worker import Program

# Chinese and Japanese put no spaces between words, so each character stands for one
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+")
_FILLER = {"a", "an", "and", "at", "by", "for", "has", "in", "is", "of", "on", "or", "the", "to"}
_SHORTEST_STEM = 4

_FIELDS = r"(?:fields?|columns?|keys?|attributes?|propert(?:y|ies)|metadata)"
_OTHERS = (
    rf"(?:(?:other|remaining|original|existing|all|every)(?: \w+){{0,2}} {_FIELDS}"
    r"|the rest(?: of (?:the|each|its) (?:row|record|fields|columns))?(?! of)|everything else)"
)
_KEEP = r"(?:keep|retain|preserv|carry|carri|cop[yi]|repeat|includ|pass)\w*"
_KEEPS_OTHERS = re.compile(
    rf"\b(?:{_KEEP}|with|(?:not|\w+n't|never|without) (?:los|drop|remov)\w*)"
    rf"(?: (?:over|along|on|through|all|of|the|any|its|their|each|row's))* {_OTHERS}\b"
    rf"|\b{_OTHERS}(?: (?:should|must|are|is|be|get))* "
    r"(?:kept|stays?|remains?|preserved|retained|copied|carried|intact|unchanged|untouched|as they)"
    r"|(?:保留|保持|带上|复制)[^，。；]{0,4}(?:其他|其它|其余|所有|全部|原有|原来)的?(?:字段|列)"
    r"|(?:其他|其它|其余|原有)的?(?:字段|列)(?:保持|保留|不变|原样)"
)
_NEGATION = re.compile(r"(?:\bnot|n't|\bnever|\bwithout|\bno need to|不|不要|不用|无需|不必) ?$")
_LIMITS_FIELDS = re.compile(
    r"\b(?:only|just|nothing (?:else|but)|no other)\b|只|仅"
    rf"|\b(?:drop|remov|delet|discard|omit|select|pick|without)\w*(?: \w+){{0,4}} {_FIELDS}\b"
    r"|\b(?:drop|remov|delet|discard|omit)\w* (?:the rest|everything)\b"
    r"|(?:删除|去掉|移除|丢弃|不保留|不要)[^，。；]{0,8}(?:字段|列)"
)
_REMOVES = re.compile(
    r"\b(?:drop|remov|delet|discard|omit|without|except|exclud|ignor|but not|leav\w* out)"
    r"|删|除|去掉|不"
)
_EVERY_FIELD = re.compile(
    rf"\b(?:every|all|each|any)(?: \w+){{0,3}} (?:{_FIELDS}|values?|strings?|cells?)\b"
    r"|\b(?:text|string|numeric|number|date) (?:fields|columns)\b"
    r"|\b(?:everywhere|everything|(?:whole|entire) (?:row|record))\b"
    r"|(?:所有|全部|每个|每一|各)[^，。；]{0,6}(?:字段|列|值|单元格)"
)
_ADDS = re.compile(
    rf"^add\b|\b(?:new|another|separate) {_FIELDS}|\ba(?: \w+)? copy\b|新增|新字段|添加"
)
_REPLACES = re.compile(
    r"\b(?:replac|overwrit|convert|turn|recod|pars|map|chang|make)\w*|\bin place\b|替换|覆盖|转|改"
)
_CONDITION = re.compile(r"\b(?:if|when|where|whether|unless|otherwise|else)\b|如果|是否|否则")
_CHANCE = re.compile(
    r"\b(?:random|shuffl|sampl|uuid|guid|nois|jitter|salt|fake|synthetic|chance|probabilit)\w*"
    r"|\b(?:unique|new|fresh|(?:generate|assign|add) an?)(?: \w+)? (?:id|token|key)"
    r"|随机|打乱|抽样|采样|唯一|噪声|uuid"
)
_CLOCK = re.compile(
    r"\b(?:now|today|current|time ?stamp|ago|elapsed|since"
    r"|(?:process|load|import|ingest|creat|updat|run)\w*[ _](?:at|on|date|time))"
    r"|今天|当前|现在|时间戳|处理时间"
)
_EMPTY = re.compile(r"\b(?:empty|blank|null|none|placeholder)\b|空")


@dataclass(frozen=True)
class Wording:
    # empty for a hand-written operator that does not describe itself
    text: str
    # the values of the constructor's arguments that the user stands behind
    arguments: list[Any]

    def spells_out(self, name: str) -> bool:
        """Whether the whole name is there, as in "the ship zip" for `ship_zip`."""
        return self._is_argument(name) or self._has_phrase(name)

    def names(self, field: str) -> bool:
        """Whether the field may be meant, as `Email Address` is by "the e-mails"."""
        if self.spells_out(field):
            return True
        words = {*self._words, *_words(self.text.replace("-", ""))}
        pairs = re.findall(rf"(?=([{_CJK}]{{2}}))", field)
        parts = [p for p in _words(field) if len(p) > 1 and p not in _FILLER and not p.isdigit()]
        return any(pair in self.text for pair in pairs) or any(
            _alike(part, word) for part in parts for word in words
        )

    def gives(self, value: Any) -> bool:
        """Whether it states this value."""
        if value in (None, "", [], {}):
            return self._says(_EMPTY)
        return all(map(self._gives_plain, leaves(value)))

    @property
    def keeps_other_fields(self) -> bool:
        found = _KEEPS_OTHERS.finditer(self._plain)
        return any(not _NEGATION.search(self._plain[: match.start()]) for match in found)

    @property
    def limits_fields(self) -> bool:
        return self._says(_LIMITS_FIELDS)

    @property
    def removes_something(self) -> bool:
        return self._says(_REMOVES)

    @property
    def covers_every_field(self) -> bool:
        # "keeping all other fields" is no leave to change them
        return bool(_EVERY_FIELD.search(_KEEPS_OTHERS.sub("", self._plain)))

    @property
    def adds_a_field(self) -> bool:
        return self._says(_ADDS)

    @property
    def replaces(self) -> bool:
        return self._says(_REPLACES)

    @property
    def has_a_condition(self) -> bool:
        return self._says(_CONDITION)

    @property
    def wants_chance(self) -> bool:
        return self._says(_CHANCE)

    @property
    def wants_the_clock(self) -> bool:
        return self._says(_CLOCK)

    @cached_property
    def _plain(self) -> str:
        return " ".join(self.text.casefold().replace("’", "'").split())

    @cached_property
    def _words(self) -> list[str]:
        return _words(self.text)

    def _says(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self._plain))

    def _has_phrase(self, phrase: str) -> bool:
        wanted = " ".join(_words(phrase))
        if not wanted:
            return bool(phrase.strip()) and phrase in self.text
        return f" {wanted} " in f" {' '.join(self._words)} "

    def _is_argument(self, name: str) -> bool:
        # the path `messages[].content` names `messages`
        texts = [value for value in self.arguments if isinstance(value, str)]
        return any(text == name or text.startswith((f"{name}.", f"{name}[]")) for text in texts)

    def _gives_plain(self, value: Any) -> bool:
        if any(type(given) is type(value) and given == value for given in self.arguments):
            return True
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        spelled = {"0": "zero", "1": "one"}.get(str(value), str(value))
        return self._has_phrase(str(value)) or self._has_phrase(f"to {spelled}")


def wording_of(program: Program, target: str) -> Wording:
    """A model's docstring and defaults are its own claims, so they count only in other code."""
    tree = syntax.parse(program.source)
    cls = syntax.operator_class(tree)
    arguments = dict(program.options)
    if tree and cls and (not target or _is_built_in(cls.name, program.source)):
        arguments = syntax.defaults(cls) | arguments
        method = syntax.function(cls.body, *syntax.BASE_OF_METHOD)
        docstrings = [ast.get_docstring(node) for node in (cls, method, tree) if node]
        target = target or "\n".join(filter(None, docstrings))
    # a table of renames names fields in its keys too
    keys = [key for value in arguments.values() if isinstance(value, dict) for key in value]
    return Wording(target, leaves(arguments) + keys)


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
