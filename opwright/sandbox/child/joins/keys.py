"""When two keys that are not equal look as if they were meant to be, in Python and in SQL."""

import re
from typing import Any

from opwright.sandbox.child.joins.findings import Fit

# without the zeros that do not change its value. As text, so that a long id stays exact
_NUMBER = r"^(?:\+|(-))?0*([0-9]+)(?:\.0*|(\.[0-9]*[1-9])0*)?$"
_PLAIN_NUMBER = r"\1\2\3"


def is_named(field: str, code: str) -> bool:
    return bool(field) and bool(re.search(rf"(?<!\w){re.escape(field)}(?!\w)", code, re.I))


def loosely(value: Any) -> str:
    """Empty for what cannot be a key."""
    if value is None or isinstance(value, dict | list):
        return ""
    return re.sub(_NUMBER, _PLAIN_NUMBER, _folded(value))


def difference(ours: list[Any], theirs: list[Any]) -> Fit:
    """Between keys that are loosely equal."""
    if list(map(str, ours)) == list(map(str, theirs)):
        return Fit.OTHER_TYPE
    if list(map(_folded, ours)) == list(map(_folded, theirs)):
        return Fit.NEAR
    return Fit.OTHER_NUMBER


def looser_forms(sql: str) -> dict[Fit, str]:
    """Of a key in SQL. The first form in which two keys are equal says how they differ."""
    text = f"({sql})::varchar"
    folded = rf"nullif(trim(regexp_replace(lower({text}), '[\s\pZ]+', ' ', 'g')), '')"
    return {
        Fit.OTHER_TYPE: f"nullif({text}, '')",
        Fit.NEAR: folded,
        Fit.OTHER_NUMBER: f"regexp_replace({folded}, '{_NUMBER}', '{_PLAIN_NUMBER}')",
    }


def _folded(value: Any) -> str:
    return " ".join(str(value).casefold().split())
