import inspect

import pytest

from opwright.code.injection import inject_serving
from tests.helpers import operator

HEAD = "from dataclasses import dataclass\nfrom opwright import MapOperator\n"
MAP = '    def map(self, row):\n        return {"v": self.llm_serving.generate("hi")}  # asks\n'
SOURCES = {
    "no constructor": f"class Op(MapOperator):\n{MAP}",
    "docstring and attribute": f'class Op(MapOperator):\n    """Doc."""\n    key = 1\n{MAP}',
    "constructor": f'class Op(MapOperator):\n    def __init__(self, key="é"):\n        self.key = key\n{MAP}',
    "long signature": (
        "class Op(MapOperator):\n    def __init__(\n        self,\n        key: str = 'a',\n"
        f'    ) -> None:\n        # why\n        """Doc."""\n{MAP}'
    ),
    "stars": f"class Op(MapOperator):\n    def __init__(self, *args, key=1, **more):\n        pass\n{MAP}",
    "no default": f"class Op(MapOperator):\n    def __init__(self, llm_serving, key=1):\n        self.llm_serving = llm_serving\n{MAP}",
    "set to None": f"class Op(MapOperator):\n    uses_llm = False\n    def __init__(self):\n        self.llm_serving = None\n{MAP}",
    "renamed": "class Op(MapOperator):\n    def __init__(self, llm_serving):\n        self.llm = llm_serving\n"
    + MAP.replace("llm_serving", "llm"),
    "one line": f"class Op(MapOperator):\n    def __init__(self): self.key = 1\n{MAP}",
    "tabs": f"class Op(MapOperator):\n{MAP}".replace("    ", "\t"),
    "dataclass": f"@dataclass\nclass Op(MapOperator):\n    key: str = 'a'\n{MAP}",
    "inherited": f"class Base(MapOperator):\n    def __init__(self, key=1):\n        self.key = key\nclass Op(Base):\n{MAP}",
}


class Echo:
    def generate(self, prompt):
        return prompt


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_serving_is_declared_once(source):
    injected = inject_serving(HEAD + source)
    names = {"__name__": "builtins"}
    exec(injected, names)
    cls = names["Op"]

    assert cls.uses_llm is True
    assert inspect.signature(cls).parameters["llm_serving"].default is None
    assert cls(llm_serving=Echo()).map({}) == {"v": "hi"}
    assert inject_serving(injected) == injected


def test_comments_survive():
    injected = inject_serving(HEAD + SOURCES["long signature"])

    assert "# asks" in injected
    assert "# why" in injected


@pytest.mark.parametrize(
    "source",
    [operator("map", '# no llm_serving here\nreturn {"v": "self.llm_serving.x"}'), "class (:"],
)
def test_other_code_is_left_alone(source):
    assert inject_serving(source) == source
