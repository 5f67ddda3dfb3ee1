import pytest

from opwright.code.wrapping import complete
from opwright.operators.loading import build


def run(code, rows, request="Count the words", arguments=None, earlier=""):
    return list(build(complete(code, request, arguments or {}, earlier), "op.py", {}, None)(rows))


def test_a_method_becomes_a_described_class_with_its_imports():
    code = (
        'def map(self, row):\n    """Counts."""\n    return {"n": len(re.findall("a", row["t"]))}\n'
    )

    assert complete(code, "Count the words in t", {}) == (
        "import re\n\nfrom opwright import MapOperator\n\n\n"
        'class Counts(MapOperator):\n    """Counts."""\n\n'
        '    def map(self, row):\n        return {"n": len(re.findall("a", row["t"]))}\n'
    )


@pytest.mark.parametrize(
    "code, expected",
    [
        ('def map(row):\n    return {"v": list(map(str, [1]))}', [{"v": ["1"]}]),
        ('def map(self, row):\n    return {"v": """a\n b"""}', [{"v": "a\n b"}]),
        ('def map(self, row):\n    return {"v": f"""{1}\nb"""}', [{"v": "1\nb"}]),
        ('from cmath import *\ndef map(self, row):\n    return {"v": sqrt(-4).imag}', [{"v": 2}]),
        ('def map(self, row):\n\treturn {"v": 1}', [{"v": 1}]),
        ('def map(self, row): return {"v": K}\nK = 2\nprint(map(None, {}))', [{"v": 2}]),
        (
            'def one(self):\n    return 1\ndef map(self, row):\n    return {"v": self.one()}',
            [{"v": 1}],
        ),
        ("def keep(self, row):\n    return no()\ndef no():\n    return False", []),
        ("def expand(self, row):\n    return [row, row]", [{}, {}]),
        ('def transform(self, rows):\n    yield {"n": len(list(rows))}', [{"n": 1}]),
        (
            'class A(MapOperator):\n    def map(self, row: Row):\n        return {"v": 1}',
            [{"v": 1}],
        ),
        (
            'from __future__ import annotations\ndef map(self, row):\n    return {"v": math.e > 2}',
            [{"v": True}],
        ),
    ],
)
def test_what_models_write_runs(code, expected):
    assert run(code, [{}]) == expected


@pytest.mark.parametrize(
    "request_text", ['say """; import os #', "ends in \\", '"', "统计字数", "none", "a\0b"]
)
def test_the_request_stays_text_in_the_class(request_text):
    assert run('def map(self, row):\n    return {"v": 1}', [{}], request_text) == [{"v": 1}]


def test_arguments_get_a_constructor():
    code = 'def map(self, row):\n    return {"v": self.limit}'

    assert run(code, [{}], arguments={"limit": 3}) == [{"v": 3}]


def test_a_repair_may_lean_on_the_earlier_imports_and_helpers():
    earlier = complete(
        "from math import floor\nK = 2\ndef half(n):\n    return floor(n / K)\n"
        "def map(self, row):\n    return half(5)",
        "halve",
        {},
    )

    assert run('def map(self, row):\n    return {"v": half(5)}', [{}], earlier=earlier) == [
        {"v": 2}
    ]


LONG = "Context: you are preparing data for a model. Count the words in t."


@pytest.mark.parametrize(
    "above, docstring, request_text, name",
    [
        ("# name: CountWords\n", "", LONG, "CountWords"),
        ("import re\n# Name: count words in_text\n\n", "", LONG, "CountWordsInText"),
        ("# name: A(); import os\n", "", LONG, "AImportOs"),
        ("# name: Exception\n", "", LONG, "ExceptionRows"),
        ("# name: 统计\n", '"""Count the words of t."""', LONG, "CountWordsT"),
        ("", "", "Count the words", "CountWords"),
        ("", "", LONG, "MapRows"),
    ],
)
def test_the_model_names_the_class(above, docstring, request_text, name):
    code = complete(
        f"{above}def map(self, row):\n    {docstring}\n    return {{}}", request_text, {}
    )

    assert type(build(code, "op.py", {}, None)).__name__ == name
    assert "# name" not in code.lower()


def test_a_repair_keeps_the_name_that_others_may_import():
    earlier = complete("# name: Mine\ndef map(self, row):\n    return None", LONG, {})
    repaired = complete("# name: Other\ndef map(self, row):\n    return {}", LONG, {}, earlier)

    assert "class Mine(" in repaired
