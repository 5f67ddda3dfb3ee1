"""Ranks the references for a request, with SQLite's BM25 and its English stemmer."""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass

from opwright.library.catalog import references

_WORDS = re.compile(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+")
_STOP_WORDS = frozenset(
    "a an the of on in to for and or from with that this each by as is are be it its into at "  # noqa: SIM905
    "create write make operator please perform performing field column data input output".split()
)


@dataclass(frozen=True)
class Match:
    name: str
    score: float


def rank(request: str, category: str = "Default", base: str = "") -> list[Match]:
    """Every reference in the category, best first. Those of `base` go before the others."""
    pool = [r for r in references().values() if category == "Default" or category in r.categories]
    query = " OR ".join(f'"{term}"' for term in dict.fromkeys(_terms(request)))
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("create virtual table ops using fts5(name unindexed, text, tokenize=porter)")
        for r in references().values():
            text = " ".join([r.name, r.description, r.description_zh, *r.requests, *r.requests_zh])
            index.execute("insert into ops values (?, ?)", (r.name, " ".join(_terms(text))))
        found = "select name, -bm25(ops) from ops where ops match ?"
        scores = dict(index.execute(found, (query,))) if query else {}
    # where no word matches, a plain map is the likeliest thing to be wanted
    pool.sort(
        key=lambda r: (
            bool(base) and r.base != base,
            -scores.get(r.name, 0),
            r.base != "MapOperator" or "llm_serving" in r.source,
        )
    )
    return [Match(r.name, round(scores.get(r.name, 0.0), 3)) for r in pool]


def _terms(text: str) -> list[str]:
    """Words; Chinese has no spaces between them, so it gives its overlapping pairs."""
    terms = []
    for word in _WORDS.findall(text.casefold()):
        if "\u3400" <= word[0] <= "\u9fff":
            terms += [word[i : i + 2] for i in range(max(len(word) - 1, 1))]
        elif word not in _STOP_WORDS:
            terms.append(word)
    return terms
