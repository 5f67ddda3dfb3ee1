"""Ranks the references for a request, with SQLite's BM25 and its English stemmer."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

from opwright.library.builtin import Reference

_WORDS = re.compile(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+")
_STOP_WORDS = frozenset(
    "a an the of on in to for and or from with that this each by as is are be it its into at "  # noqa: SIM905
    "create write make operator please perform performing field data input output "
    "i me my we our you your they them their these those there what which who whose where when "
    "has have had was were been do does did don t s can could should would will must want need "
    "give get so but if then just also still some any every all like up".split()
)
# how a request opens says whether it changes rows or selects them, which its nouns do not
_CHANGES = re.compile(
    r"\W*(?:please )?(?:(?:add|append|compute|calculate|count|measure|extract|convert|replace|turn"
    r"|set|put|flag|mark|label|tag|mask|strip|normali[sz]e|parse|split)\b"
    r"|(?:the )?(?:number|length|count) of\b"
    r"|请?(?:添加|增加|新增|计算|统计|提取|转换|替换|标记|标注))"
)
_SELECTS = re.compile(r"\W*(?:please )?(?:(?:keep|drop|filter|discard|exclude)\b|请?(?:过滤|筛选))")
_OF_FIELDS = re.compile(r"\b(?:columns?|fields|keys)\b|列")
_DISCOUNT = 0.25
# a word that few references have scores about 4
_CLOSE_SCORE, _CLOSE_SCORE_A_WORD = 14, 2.5
_CLEAR_LEAD = 1.1
# many chinese words are one character, but a character says less than a pair
_CHARACTER_WEIGHT = 0.3
_STOP_CHARACTERS = frozenset("的了把是在和与或有我你这那些都就也个一不要给帮请里中")


@dataclass(frozen=True)
class Match:
    name: str
    score: float


def rank(
    request: str, references: Mapping[str, Reference], category: str = "Default", base: str = ""
) -> list[Match]:
    """Every reference in the category, best first. Those of `base` go before the others."""
    pool = [r for r in references.values() if category == "Default" or category in r.categories]
    terms = dict.fromkeys(_terms(request) + _characters(request))
    query = " OR ".join(f'"{term}"' for term in terms)
    with closing(sqlite3.connect(":memory:")) as index:
        columns = "name unindexed, text, characters"
        index.execute(f"create virtual table ops using fts5({columns}, tokenize=porter)")
        for r in references.values():
            text = " ".join([r.name, r.description, r.description_zh, *r.requests, *r.requests_zh])
            index.execute("insert into ops values (?, ?, ?)", (r.name, *_indexed(text)))
        found = f"select name, -bm25(ops, 0, 1, {_CHARACTER_WEIGHT}) from ops where ops match ?"
        scores = dict(index.execute(found, (query,))) if query else {}
    unlikely = _unlikely_base(request.casefold())
    for r in pool:
        if r.base == unlikely:
            scores[r.name] = scores.get(r.name, 0) * _DISCOUNT
    # where no word matches, a plain map is the likeliest thing to be wanted
    pool.sort(
        key=lambda r: (
            bool(base) and r.base != base,
            -scores.get(r.name, 0),
            r.base != "MapOperator" or "llm_serving" in r.source,
        )
    )
    return [Match(r.name, round(scores.get(r.name, 0.0), 3)) for r in pool]


def close_matches(request: str, references: Mapping[str, Reference]) -> set[str]:
    """The references that share several telling words with the request, or all that it has."""
    enough = min(_CLOSE_SCORE, _CLOSE_SCORE_A_WORD * len(set(_terms(request))))
    ranking = rank(request, references)
    return {found.name for found in ranking if found.score and found.score >= enough}


def needs_a_model(request: str, references: Mapping[str, Reference]) -> bool:
    """Whether a reference that calls a model fits clearly better than any plain one."""
    with_model = plain = 0.0
    for found in rank(request, references):
        if "llm_serving" in references[found.name].source:
            with_model = max(with_model, found.score)
        else:
            plain = max(plain, found.score)
    return with_model > _CLEAR_LEAD * plain


def _unlikely_base(request: str) -> str:
    if _CHANGES.match(request):
        return "FilterOperator"
    selects = _SELECTS.match(request) and not _OF_FIELDS.search(request)
    return "MapOperator" if selects else ""


@lru_cache(maxsize=1024)
def _indexed(text: str) -> tuple[str, str]:
    return " ".join(_terms(text)), " ".join(_characters(text))


def _terms(text: str) -> list[str]:
    """Words; Chinese has no spaces between them, so it gives its overlapping pairs."""
    terms = []
    for word in _WORDS.findall(text.casefold()):
        if "\u3400" <= word[0] <= "\u9fff":
            terms += [word[i : i + 2] for i in range(max(len(word) - 1, 1))]
        elif word not in _STOP_WORDS and not word.isdigit():
            terms.append(word)
    return terms


def _characters(text: str) -> list[str]:
    return [c for c in text if "\u3400" <= c <= "\u9fff" and c not in _STOP_CHARACTERS]
