"""What the tables of operators and their verdicts are made of."""

import json
from pathlib import Path

import pytest

import opwright
from tests.helpers import operator

ROWS = [
    {"id": 1, "text": "The cat sat", "tags": ["a", "b"], "team": "red", "n": 4},
    {"id": 2, "text": "Dogs bark", "tags": ["c"], "team": "blue", "n": 7},
    {"id": 3, "text": "  Fish swim in the sea ", "tags": [], "team": "red", "n": 1},
    {"id": 4, "text": "Owls", "tags": ["a"], "team": "blue", "n": 9},
    {"id": 5, "text": "你好 世界", "tags": ["d", "e"], "team": "red", "n": 3},
]
DIRTY = [*ROWS, {"id": 6, "text": None, "tags": None, "team": "red", "n": "NA"}, {"id": 7}]


def case(name, source, verdict, says="", warns=None, data=ROWS, **request):
    """`says` is in the error, and `warns` in a warning; an empty `warns` allows none."""
    return pytest.param(source, verdict, says, warns, data, request, id=name)


def cases(table):
    return pytest.mark.parametrize("source, verdict, says, warns, data, asked", table)


def checked(source, data=ROWS, target="", **request):
    Path("op.py").write_text(source, encoding="utf-8")
    Path("op.opwright.json").write_text(json.dumps({"target": target}))
    return opwright.check("op.py", data, **request)


def assert_verdict(source, verdict, says, warns, data, asked):
    result = checked(source, data, **asked)

    assert result.verdict == verdict, result.error
    assert result.success == (verdict in ("ran", "verified"))
    assert (result.error is None) == result.success
    assert says in (result.error or "")
    if warns == "":
        assert result.warnings == []
    elif warns:
        assert warns in "\n".join(result.warnings)


def ex(given, expected):
    return {"input": given, "output": expected}


def m(body, top=""):
    return operator("map", body, top)


def f(body, top=""):
    return operator("keep", body, top)


def x(body, top=""):
    return operator("expand", body, top)


def s(body, top=""):
    return operator("transform", body, top)
