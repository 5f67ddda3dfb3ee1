"""Operators, wrong and right, and the verdict that each must get."""

from tests.checking.cases import DIRTY, ROWS, assert_verdict, case, cases, f, m, s, x
from tests.helpers import operator

WORDS = [
    {"input": {"text": "The cat sat"}, "output": {"words": 3}},
    {"input": {"text": "Dogs bark"}, "output": {"words": 2}},
]
KEPT = [{"input": {"n": 8}, "output": True}, {"input": {"n": 2}, "output": False}]
PIECES = [{"input": {"tags": ["x", "y"]}, "output": [{"tag": "x"}, {"tag": "y"}]}]
FIRSTS = [
    {
        "input": [{"team": "a"}, {"team": "a"}, {"team": "b"}],
        "output": [{"team": "a"}, {"team": "b"}],
    }
]
COUNT = 'return {"words": len(row["text"].split())}'
DEDUP = """
    seen = set()
    for row in rows:
        if row["{}"] not in seen:
            seen.add(row["{}"])
            yield row
""".replace("{}", "{0}").format
TWO_CLASSES = operator("map", COUNT) + "class Other(MapOperator):\n    map = Op.map\n"
WITH_HELPER_BASE = (
    operator("map", "return {self.key: 1 + row['n']}") + "class Leaf(Op):\n    key = 'm'\n"
)
NEEDS_ARGUMENT = operator("map", COUNT) + "    def __init__(self, key):\n        pass\n"


def expects(**fields):
    return [{"input": ROWS[0], "output": fields}]


# fmt: off
RIGHT = [
    case("map", m(COUNT), "ran"),
    case("map with examples", m(COUNT), "verified", examples=WORDS),
    case("map safe on dirty rows", m('return {"k": len(row.get("text") or "")}'), "ran", warns="", data=DIRTY),
    case("constant", m('return {"source": "web"}'), "ran", warns="constant value"),
    case("in-place edit", m('row["text"] = row["text"].lower()\nreturn row'), "ran", warns="overwritten"),
    case("nested in-place edit", m('row["tags"].append("z")\nreturn {}'), "ran"),
    case("prints", m('print("{}")\nprint("oh", file=sys.stderr)\n' + COUNT, "import sys"), "ran"),
    case("random id", m('return {"uid": uuid.uuid4().hex}', "import uuid"), "ran", warns="differ between two runs"),
    case("coin toss", f("return random.random() < 0.5", "import random"), "ran", warns="differ", data=ROWS * 4),
    case("random label on one row", m('return {"split": random.choice("ab")}', "import random"), "ran", data=ROWS[:1]),
    case("time stamp", m('return {"at": time.time_ns()}', "import time"), "ran", warns="differ"),
    case("rename", m('return {"body": row.pop("text")}'), "ran", warns=""),
    case("delete a field", m('del row["tags"]\nreturn {}'), "ran"),
    case("default for a field that is absent", m('return {"state": row.get("state", "new")}'), "ran"),
    case("optional field", m('return {"name": row.get("nick") or row["team"]}'), "ran", warns='no field "nick"'),
    case("NA to null", m('return {"n": None if row.get("n") == "NA" else row.get("n")}'), "ran", data=DIRTY),
    case("harmless memo", m('return {"k": size(row["team"])}', "import functools\nsize = functools.cache(len)"), "ran"),
    case("tuple and numpy values", m('return {"v": (np.int64(row["id"]), np.float32(0.5))}', "import numpy as np"), "ran"),
    case("some rows set aside", m('if row["id"] == 2:\n    raise RejectRow("odd")\n' + COUNT), "ran", warns="1 row set aside, first row 2: odd"),
    case("crash only on a probe", m(COUNT), "ran", warns='"text" set to null (AttributeError'),
    case("hang only on a probe", m('while row["text"] == "":\n    pass\nreturn {"k": 1 + row["id"]}'), "ran", warns="Timed out", timeout=1),
    case("helper base class", WITH_HELPER_BASE, "ran"),
    case("real mapping table", m('return {"c": {"red": "R", "blue": "B"}.get(row["team"])}'), "verified",
         examples=[{"input": {"team": "red"}, "output": {"c": "R"}}, {"input": {"team": "blue"}, "output": {"c": "B"}}]),
    case("table with no other rows", m('return {"words": {"The cat sat": 3, "Dogs bark": 2}.get(row["text"])}'), "verified",
         warns="look up", data=None, examples=WORDS),
    case("float within 1e-9", m('return {"v": 0.1 + 0.2}'), "verified", examples=expects(v=0.3)),
    case("whole float for an integer", m('return {"v": row["n"] / 2}'), "verified", examples=expects(v=2)),
    case("one_of", m('return {"v": row["n"]}'), "verified", examples=expects(v={"one_of": [3, 4]})),
    case("fills nulls, shown by a probe", m('return {"team": row["team"] or "unknown"}'), "ran", warns="left every row"),
    case("table that most rows are in", m('return {"c": {"red": "R", "blue": "B"}.get(row.get("team"))}'), "verified", warns="", data=DIRTY,
         examples=[{"input": {"team": "red"}, "output": {"c": "R"}}, {"input": {"team": "blue"}, "output": {"c": "B"}}]),
    case("expand that keeps a long text", x('return [{**row, "w": w} for w in (row["text"] or "").split()]'), "ran", data=[{"text": f"w{n}xy " * 350} for n in range(20)]),
    case("stream that needs more than the sample", s("return random.Random(0).sample(list(rows), 100)", "import random"), "ran", data=[{"n": n} for n in range(1000)]),
    case("filter", f('return row["n"] > 3'), "ran"),
    case("filter with examples", f('return row["n"] > 3'), "verified", examples=KEPT),
    case("filter shown by an emptied field", f('return bool(row["text"])'), "ran", warns="left every row"),
    case("filter that gives '' for no", f('return (row["text"] or "") and len(row["text"]) > 5'), "ran"),
    case("strict filter", f('return row["id"] == 0'), "ran", warns="Nearly all rows", data=[{"id": i} for i in range(20)]),
    case("expand", x('for tag in row["tags"]:\n    yield {**row, "tag": tag}'), "ran"),
    case("expand reusing its row", x('for tag in row.pop("tags"):\n    row["tag"] = tag\n    yield row'), "verified", examples=PIECES),
    case("expand losing fields", x('return [{"tag": tag} for tag in row["tags"]]'), "ran", warns="extra field"),
    case("dedup", s(DEDUP("team")), "verified", examples=FIRSTS),
    case("dedup shown by a repeated row", s(DEDUP("id")), "ran", warns="left every row"),
    case("dedup with module state", s(DEDUP("team").replace("seen = set()", ""), "seen = set()"), "verified", examples=FIRSTS),
    case("group", s('c = Counter(r["team"] for r in rows)\nreturn [{"team": t, "rows": k} for t, k in c.items()]', "from collections import Counter"), "ran"),
    case("sort", s('return sorted(rows, key=lambda r: r["n"])'), "ran"),
    case("first two", s("return itertools.islice(rows, 2)", "import itertools"), "ran"),
    case("pandas", s('return pd.DataFrame(list(rows)).groupby("team")["n"].sum().reset_index().to_dict("records")', "import pandas as pd"), "ran"),
    case("threads and asyncio", m('return {"k": Pool().submit(asyncio.run, asyncio.sleep(0, row["id"])).result()}', "import asyncio\nfrom concurrent.futures import ThreadPoolExecutor as Pool"), "ran"),
]

SHOWS_NOTHING = [
    case("set order", m('return {"chars": list(set(row["text"]))}'), "inconclusive", "sorted()"),
    case("map with no effect", m("return {}"), "inconclusive", "no effect"),
    case("map returning its row", m("return dict(reversed(row.items()))"), "inconclusive", "no effect"),
    case("filter keeping all", f("return True"), "inconclusive", "no effect"),
    case("filter keeping none", f("return False"), "inconclusive", "No row came out"),
    case("profanity filter on clean rows", f('return "darn" not in (row["text"] or "")'), "inconclusive", "no effect"),
    case("expand giving nothing", x("return []"), "inconclusive", "No row came out"),
    case("stream passing through", s("yield from rows"), "inconclusive", "no effect"),
    case("only nulls", m('return {"mood": None}'), "inconclusive", "null"),
    case("only nulls, examples met", m('return {"mood": None}'), "inconclusive", "null", examples=expects(mood=None)),
    case("over-escaped pattern", m('return {"text": re.sub(r"\\\\w", "", row.get("text") or "")}', "import re"), "inconclusive", "no effect"),
    case("only a probe survives", f('return len(row["text"] or "") < 2'), "inconclusive", "No row came out"),
    case("field that may turn up later", m('return {"bad": row.get("error") is not None}'), "inconclusive", 'no field "error"'),
    case("answers in a dict, one text twice", m('return {"words": {"The cat sat": 3, "Dogs bark": 2}.get(row["text"], 0)}'), "inconclusive", "looks up",
         examples=WORDS, data=[*ROWS, {**ROWS[0], "id": 9}]),
    case("field wiped", m('return {"text": None}'), "inconclusive", "null"),
    case("answers in a dict", m('return {"words": {"The cat sat": 3, "Dogs bark": 2}.get(row["text"], 0)}'), "inconclusive", "looks up", examples=WORDS),
    case("answers in ifs", m('if row["text"].lower() == "the cat sat":\n    return {"words": 3}\nreturn {"words": 2 if row["text"] == "Dogs bark" else 1}'),
         "inconclusive", "looks up", examples=WORDS),
]

WRONG = [
    case("second method", m(COUNT) + "    def keep(self, row):\n        return False\n", "failed", "keep method is never called"),
    case("syntax error", "class Op(:\n", "failed", "SyntaxError"),
    case("no class", "def helper(row):\n    return row\n", "failed", "no operator class"),
    case("two classes", TWO_CLASSES, "failed", "several operator classes (Op, Other)"),
    case("wrong method", m(COUNT).replace("def map", "def run"), "failed", "must define map"),
    case("argument with no default", NEEDS_ARGUMENT, "failed", "needs a default"),
    case("missing package", m(COUNT, "import no_such_package"), "failed", '"no_such_package" is not installed'),
    case("raises", m('return {"k": 1 / (row["n"] - 7)}'), "failed", 'On row 2: ZeroDivisionError'),
    case("raises on a real null", m(COUNT), "failed", '"text": null', data=DIRTY),
    case("raises when a field is missing", m('return {"k": row["team"]}'), "failed", "row.get", data=DIRTY),
    case("unknown field", m('return {"k": row["txt"]}'), "failed", 'nearest is "text"'),
    case("unknown field behind get", m('return {"k": len(row.get("Text", ""))}'), "failed", 'nearest is "text"'),
    case("nulls from a misspelt field", m('return {"copy": row.get("txt")}'), "failed", 'nearest is "text"'),
    case("unknown field cleaned in place", m('return {"txt": row.get("txt", "").lower()}'), "failed", 'nearest is "text"'),
    case("unknown field in a constant", m('return {"k": len(row.get(KEY, ""))}', "KEY = 'txt'"), "failed", 'nearest is "text"'),
    case("unknown input_key", s("return {json.dumps([r.get(k) for k in [self.input_key]]): r for r in rows}.values()", "import json") + "    input_key = 'body'\n", "failed", 'no field "body"'),
    case("id off by one", m('return {"v": 1700000001.0}'), "failed", "expected 1700000000", examples=expects(v=1700000000)),
    case("state that shows late", f('seen[row["team"]] += 1\nreturn seen[row["team"]] <= 100 and row["n"] > 1', "import collections\nseen = collections.Counter()"), "failed", "Hidden state"),
    case("text taken for a dict", m('return {"k": row["team"]["name"]}'), "failed", "already a string"),
    case("map returns None", m('row["k"] = 1'), "failed", "map returned None"),
    case("map returns a value", m('return len(row["text"])'), "failed", "must return a dict"),
    case("keep returns None", f('if row["n"] > 3:\n    return True'), "failed", "keep returned None"),
    case("keep returns text", f('return "no"'), "failed", "must return True"),
    case("expand returns one row", x("return row"), "failed", "must yield rows"),
    case("expand yields text", x('yield from row["tags"]'), "failed", "must be a dict"),
    case("stream returns None", s("list(rows)"), "failed", "transform returned None"),
    case("stream raises", s('for row in rows:\n    yield {"k": 1 / (row["n"] - 7)}'), "failed", '"id": 2'),
    case("date", m('return {"day": datetime.date(2024, 1, 2)}', "import datetime"), "failed", "'day' holds a date"),
    case("set", m('return {"meta": {"kinds": {1}}}'), "failed", "'meta.kinds' holds a set"),
    case("Decimal", m('return {"price": decimal.Decimal(1)}', "import decimal"), "failed", "'price' holds a Decimal"),
    case("NaN", m('return {"score": float("nan")}'), "failed", "'score' holds nan"),
    case("infinity in a list", m('return {"v": [1e999]}'), "failed", "'v[]' holds inf"),
    case("bytes", m('return {"raw": b"x"}'), "failed", "'raw' holds a bytes"),
    case("number as a key", m("return {1: 2}"), "failed", "not text"),
    case("row inside itself", m('return {"me": row}'), "failed", "cannot be written as JSON"),
    case("sys.exit", m("sys.exit(0)", "import sys"), "failed", "Never exit"),
    case("hard exit", m("os._exit(0)", "import os"), "failed", "exited with status 0"),
    case("exit while loading", m(COUNT, "import os\nos._exit(0)"), "failed", "exited"),
    case("input()", m('return {"k": input()}'), "failed", "EOFError"),
    case("every row set aside", m('raise RejectRow("no")'), "failed", "every row aside"),
    case("example set aside", m('if "id" not in row:\n    raise RejectRow("no id")\n' + COUNT), "failed", "On example 1: RejectRow", examples=WORDS),
    case("wrong value", m('return {"words": len(row["text"])}'), "failed", "expected 3, got 11", examples=WORDS),
    case("text for a number", m('return {"v": "4"}'), "failed", '4 (a number), got "4" (text)', examples=expects(v=4)),
    case("1 for true", m('return {"v": 1}'), "failed", "a boolean", examples=expects(v=True)),
    case("float off by 1e-6", m('return {"v": 0.300001}'), "failed", "expected 0.3", examples=expects(v=0.3)),
    case("not one_of", m('return {"v": 5}'), "failed", "one of [3, 4]", examples=expects(v={"one_of": [3, 4]})),
    case("field absent where null is expected", m('return {"w": 1}'), "failed", "no such field", examples=expects(v=None)),
    case("filter inverted", f('return row["n"] < 3'), "failed", "to be kept", examples=KEPT),
    case("expand with a stray field", x('for tag in row["tags"]:\n    yield {**row, "tag": tag}'), "failed", '["tags"]', examples=PIECES),
    case("dedup that keeps all", s("yield from rows"), "failed", "expected 2 rows", examples=FIRSTS),
    case("dedup in a filter", f('new = row["id"] not in seen\nseen.add(row["id"])\nreturn new', "seen = set()"), "failed", "Hidden state"),
    case("counter", m('return {"k": next(counter)}', "import itertools\ncounter = itertools.count()"), "failed", "Hidden state"),
    case("counter behind a random id", m('return {"k": next(counter), "u": uuid.uuid4().hex}', "import itertools, uuid\ncounter = itertools.count()"), "failed", "Hidden state"),
    case("ids by first sight", m('return {"k": ids.setdefault(row["id"], len(ids))}', "ids = {}"), "failed", "Hidden state"),
    case("seeded random", f("return dice.random() < 0.5", "import random\ndice = random.Random(1)"), "failed", "Hidden state"),
    case("state in a file", m('new = not os.path.exists(str(row["id"]))\nopen(str(row["id"]), "w").close()\nreturn {"new": new}', "import os"), "failed", "Hidden state"),
    case("crash on a repeated row", m('assert row["id"] not in seen\nseen.add(row["id"])\n' + COUNT, "seen = set()"), "failed", "Hidden state"),
]
# fmt: on


@cases(RIGHT + SHOWS_NOTHING + WRONG)
def test_verdict(source, verdict, says, warns, data, asked):
    assert_verdict(source, verdict, says, warns, data, asked)
