"""Operators as models and people write them, each with the rows that it must give."""

import json
from dataclasses import dataclass, field

from opwright.export.rendering import export
from opwright.library.builtin import built_in
from tests.helpers import jsonl, operator

ROWS = [{"id": 1, "text": "One two"}, {"id": 2, "text": "Three"}]
COUNTED = [{**ROWS[0], "n": 2}, {**ROWS[1], "n": 1}]
COUNT = 'return {"n": len(row["text"].split())}'


@dataclass
class Case:
    # a library name, or source
    operator: str
    rows: list
    # None for a library operator, where Opwright's own run decides
    expected: list | None = None
    options: dict = field(default_factory=dict)
    answers: list = field(default_factory=list)
    tables: dict = field(default_factory=dict)

    def files_in(self, folder):
        return {name: jsonl(folder / f"{name}.jsonl", rows) for name, rows in self.tables.items()}

    # in place of `operator`, the steps of a job: each a library name or source, its options, and
    # perhaps its other keys
    steps: list = field(default_factory=list)

    def source_in(self, folder):
        if self.steps:
            return self._job_in(folder)
        if self.operator in built_in():
            return self.operator
        path = folder / "original.py"
        path.write_text(self.operator, encoding="utf-8")
        return path

    def _job_in(self, folder):
        entries = []
        for number, (use, options, *wiring) in enumerate(self.steps):
            if use not in built_in():
                (folder / f"step{number}.py").write_text(use, encoding="utf-8")
                use = f"step{number}.py"
            entries.append({"use": use, "set": options, **dict(*wiring)})
        (folder / "job.yaml").write_text(json.dumps({"version": 1, "steps": entries}))
        return folder / "job.yaml"

    def export(self, target, folder, name=None):
        out = folder / f"to_{target}.py"
        files = self.files_in(folder)
        return out, export(self.source_in(folder), target, out, self.options, files, name).name


def library_cases():
    cases = {}
    for name, reference in built_in().items():
        together = []
        for number, example in enumerate(reference.examples):
            rows = example["input"] if isinstance(example["input"], list) else [example["input"]]
            options, answers = example.get("options", {}), example.get("answers", [])
            tables = example.get("tables", {})
            cases[f"{name}-{number}"] = Case(name, rows, None, options, answers, tables)
            together += rows * (not options)
        if together and not any("answers" in example for example in reference.examples):
            cases[f"{name}-together"] = Case(name, [*together, {"unrelated": "x"}], tables=tables)
    return cases


WRITTEN = {
    "no constructor": Case(operator("map", COUNT), ROWS, COUNTED),
    "import opwright": Case(
        "import re, opwright\n"
        "class Op(opwright.MapOperator):\n"
        "    def map(self, row: opwright.Row):\n"
        "        if row['id'] == 2:\n"
        "            raise opwright.RejectRow('no')\n"
        "        return {'n': len(re.findall(r'\\w+', row['text']))}\n",
        ROWS,
        COUNTED[:1],
    ),
    "aliases": Case(
        "import opwright as ow\nimport json as deepcopy\n"
        "from opwright import (  # both\n    FilterOperator as Base,\n    Row as R,\n)\n"
        "class Op(Base):\n"
        "    def keep(self, row: R):\n"
        "        from opwright import RejectRow as Skip\n"
        "        assert Skip is ow.RejectRow\n"
        "        if row['id'] == 1: raise Skip(deepcopy.dumps(row))\n"
        "        return True\n",
        ROWS,
        ROWS[1:],
    ),
    "future, docstring and helper": Case(
        '"""A module."""\nfrom __future__ import annotations\nimport os; from opwright import *\n'
        "Words = list[str]\n"
        "def words(text: Undefined) -> Words:\n    return text.split()\n"
        "class Op(ExpandOperator):\n"
        "    def expand(self, row):\n"
        "        return [{'word': word} for word in words(row['text'])]\n",
        ROWS,
        [{"word": "One"}, {"word": "two"}, {"word": "Three"}],
    ),
    "our names": Case(
        "import opwright\nimport datetime\nfrom datetime import datetime\nfrom time import time\n"
        "Row = mapped = slots = Runner = logger = json = pd = awel = setting = as_json = 1\n"
        "isinstance = map = next = dict = RejectRow = Serving = _describe = THE_OPERATOR = 1\n"
        "class MapOperator:\n    pass\n"
        "class Operator(opwright.MapOperator):\n"
        "    def __init__(self, input_key='meta.text', model=0, runner=0, concurrency=0):\n"
        "        self.input_key, self.more = input_key, model + runner + concurrency\n"
        "    def map(self, row):\n"
        "        assert datetime(2020, 1, 1) and time() and not hasattr(MapOperator, 'map')\n"
        "        ones = Row * mapped * slots * Runner * json * isinstance * map * dict * pd\n"
        "        return {'n': ones * len(row[self.input_key]) + self.more}\n",
        [{"meta": {"text": "abc"}}],
        [{"meta": {"text": "abc"}, "n": 114}],
        {"model": 1, "runner": 10, "concurrency": 100},
    ),
    "star import": Case(
        operator("map", 'return {"n": time(row["id"]).hour}', "from datetime import *"),
        ROWS,
        [{**row, "n": row["id"]} for row in ROWS],
    ),
    "dataclass": Case(
        "from dataclasses import dataclass, field\nfrom opwright import FilterOperator\n"
        "@dataclass(frozen=True)\n"
        "class Op(FilterOperator):\n"
        "    least: int\n"
        "    banned: list = field(default_factory=lambda: ['x'])\n"
        "    def keep(self, row):\n"
        "        return row['id'] >= self.least and self.banned == ['x']\n",
        ROWS,
        ROWS[1:],
        {"least": 2},
    ),
    "inherited constructor": Case(
        "import re\nfrom opwright import MapOperator\n"
        "class Parent(MapOperator):\n"
        "    FLAGS = re.I\n"
        "    def __init__(self, flags=FLAGS, *, skip={'x'}, top=1e999, **more):\n"
        "        self.find = re.compile(more['pattern'], flags).findall\n"
        "class Op(Parent):\n"
        "    def map(self, row):\n"
        "        return {'found': tuple(self.find(row['text']))}\n",
        ROWS,
        [{**ROWS[0], "found": ["t"]}, {**ROWS[1], "found": ["T"]}],
        {"pattern": "t"},
    ),
    "deletes a field": Case(
        operator("map", 'return {"body": row.pop("text")}'),
        ROWS,
        [{"id": 1, "body": "One two"}, {"id": 2, "body": "Three"}],
    ),
    "keeps nothing": Case(operator("keep", "return False"), ROWS, []),
    "no rows": Case(operator("map", COUNT), [], []),
    "edits a path": Case(
        "lower_text",
        [{"messages": [{"content": "A"}, {"content": "B"}]}],
        [{"messages": [{"content": "a"}, {"content": "b"}]}],
        {"input_key": "messages[].content"},
    ),
    "streams on a path": Case(
        "dedup_exact",
        [{"meta": {"src": "a"}}, {"meta": {"src": "a"}}, {"meta": {"src": "b"}}],
        [{"meta": {"src": "a"}}, {"meta": {"src": "b"}}],
        {"input_key": "meta.src"},
    ),
    "a stream edits a path": Case(
        "dedup_passages",
        [{"meta": {"text": "Same. One."}}, {"meta": {"text": "Same. Two."}}],
        [{"meta": {"text": "Same. One."}}, {"meta": {"text": "Two."}}],
        {"input_key": "meta.text", "min_length": 3},
    ),
    "model, not declared": Case(
        operator("map", 'return {"mood": self.llm_serving.generate(row["text"], "Be brief.")}'),
        ROWS[:1],
        [{**ROWS[0], "mood": "calm"}],
        answers=["<think>hm</think>\n<answer>calm</answer>"],
    ),
    "model in a stream": Case(
        operator(
            "transform",
            """
            texts = self.llm_serving.generate_from_input([row["text"] for row in rows])
            yield {"all": "+".join(texts)}
            """,
        ),
        ROWS,
        [{"all": "ok+ok"}],
        answers=["ok", "ok"],
    ),
}

# both have a class and a constant of the same name
FIRST = operator("map", 'return {"a": X, "gone": row.pop("id")}', 'X = """one\ntwo"""')
SECOND = operator("map", 'return {"b": X + len(row["a"])}', "X = 2")
LONG = operator("keep", 'return " " in row["text"]')
ASKS = operator("map", 'return {"mood": self.llm_serving.generate(row["text"])}')
MOODS = operator("map", 'return {"moods": [r["mood"] for r in self.tables["asked"]]}')
MOODS += "    def __init__(self, asked=''):\n        pass\n"
WRITTEN |= {
    "a job of maps": Case(
        "",
        ROWS[:1],
        [{"text": "One two", "a": "one\ntwo", "gone": 1, "b": 9}],
        steps=[(FIRST, {}), (SECOND, {})],
    ),
    "a job with a filter and a model": Case(
        "",
        ROWS,
        [{"id": 1, "text": "one two", "mood": "calm"}],
        answers=["calm"],
        steps=[(LONG, {}), ("lower_text", {}), (ASKS, {})],
    ),
    "a job with streams": Case(
        "",
        [*ROWS, {"id": 3, "text": "THREE"}],
        [{"id": 2, "text": "three"}, {"id": 1, "text": "one two"}],
        steps=[
            ("lower_text", {}),
            ("dedup_exact", {}),
            ("sort_rows", {"input_key": "id", "descending": True}),
        ],
    ),
    "a job that branches": Case(
        "",
        ROWS,
        [row | {"text": row["text"].lower(), "moods": ["calm"]} for row in ROWS],
        answers=["calm"],
        steps=[
            (LONG, {}),
            (ASKS, {}),
            ("lower_text", {}, {"from": "data"}),
            (MOODS, {}, {"tables": {"asked": "step1"}}),
        ],
    ),
}

# each tries to make a value of a failed call
SWALLOWS = [
    operator(
        "map",
        f"""
        try:
            return {{"mood": self.llm_serving.generate(row["text"])}}
        {catch}:
            return {{"mood": "unknown"}}
        """,
    )
    for catch in ("except Exception", "except")
]
