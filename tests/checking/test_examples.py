"""What meeting an example shows: its shape must fit the base, and its types the data."""

from pathlib import Path

import pytest

from opwright.checking.budget import PROBE_CALLS
from opwright.checking.text_fields import inputs_as_text
from opwright.data.examples import Example
from tests.checking.cases import ROWS, assert_verdict, case, cases, checked, ex, f, m, s, x

CSV = [
    {"id": "1", "price": "2.5", "qty": "2", "paid": "TRUE", "note": "gift wrap"},
    {"id": "2", "price": "4", "qty": "0", "paid": "FALSE", "note": ""},
    {"id": "3", "price": "1.25", "qty": "10", "paid": "TRUE", "note": "fast"},
]
IN_STOCK = [ex({"qty": 0}, False), ex({"qty": 3}, True)]
TOTAL = [ex({"price": 2.5, "qty": 2}, {"total": 4.5})]
NOTED = [ex({"note": None}, False), ex({"note": "hi"}, True)]
SORTED = [ex([{"qty": 10}, {"qty": 9}], [{"qty": 9}, {"qty": 10}])]
KEPT, DROPPED = ex({"n": 8}, True), ex({"n": 2}, False)
DOUBLE, BIG = m('return {"d": row["n"] * 2}'), f('return row["n"] > 3')
BIG_DOUBLED = x('if row["n"] > 3:\n    yield {**row, "d": row["n"] * 2}')

# fmt: off
AS_TEXT = [
    case("compares text with a number", f('return row["qty"] != 0'), "failed", 'with ["qty"] as text, as in the data, expected the row to be dropped', data=CSV, examples=IN_STOCK),
    case("adds texts", m('return {"total": row["price"] + row["qty"]}'), "failed", 'got "2.52"', data=CSV, examples=TOTAL),
    case("says why", f('return row["qty"] != 0'), "failed", 'holds ["qty"] only as text', data=CSV, examples=IN_STOCK),
    case("text for a boolean", f('return bool(row["paid"])'), "failed", '{"paid": "FALSE"}', data=CSV, examples=[ex({"paid": False}, False)]),
    case("empty cell for null", f('return row["note"] is not None'), "failed", '{"note": ""}', data=CSV, examples=NOTED),
    case("sorts as text", s('return sorted(rows, key=lambda r: r["qty"])'), "failed", "as text", data=CSV, examples=SORTED),
    case("raises on text", f('return row["qty"] in ("0", "2", "10") or row["qty"] > 0'), "failed", "TypeError", data=CSV, examples=IN_STOCK),
    case("nested", f('return row["a"]["n"] != 0'), "failed", "as text", data=[{"a": {"n": "0"}}, {"a": {"n": "5"}}], examples=[ex({"a": {"n": 0}}, False)]),
    case("hidden state is named first", f('new = str(row["id"]) not in seen\nseen.add(str(row["id"]))\nreturn new', "seen = set()"), "failed", "Hidden state", data=CSV, examples=[ex({"id": 9}, True)]),
    case("converts", f('return float(row["qty"] or 0) != 0'), "verified", warns="", data=CSV, examples=IN_STOCK),
    case("drops empty cells", f('return bool(row["note"])'), "verified", data=CSV, examples=NOTED),
    case("the data has numbers too", f('return row["qty"] != 0'), "verified", data=[{"qty": 0}, {"qty": "7"}], examples=IN_STOCK),
    case("map repeats its input", m('return {"twice": 2 * int(row["qty"])}'), "verified", data=CSV, examples=[ex({"id": 7, "qty": 3}, {"id": 7, "qty": 3, "twice": 6})]),
    case("rename", m('return {"count": row.pop("qty")}'), "verified", data=CSV, examples=[ex({"qty": 3}, {"count": 3})]),
    case("expand passes fields on", x('return [{**row, "unit": n} for n in range(int(row["qty"]))]'), "verified", data=CSV,
         examples=[ex({"id": 7, "qty": 2}, [{"id": 7, "qty": 2, "unit": 0}, {"id": 7, "qty": 2, "unit": 1}])]),
    case("stream passes rows on", s('return sorted(rows, key=lambda r: int(r["qty"]))'), "verified", data=CSV, examples=SORTED),
    case("stream gathers values", s('yield {"ids": [r["id"] for r in rows]}'), "verified", data=CSV, examples=[ex([{"id": 1}, {"id": 2}], [{"ids": [1, 2]}])]),
    case("no probe is null where no cell is", f('return row["note"] is not None'), "inconclusive", "no effect", data=CSV),
]

SHAPES = [
    case("map, true", DOUBLE, "failed", "This example is a filter's", examples=[KEPT]),
    case("map, false", DOUBLE, "failed", "This example is a filter's", examples=[DROPPED]),
    case("map, no rows", DOUBLE, "failed", "This example is an expand's", examples=[ex({"n": 1}, [])]),
    case("map, fewer rows", DOUBLE, "failed", "This example is a stream's", examples=[ex([{"n": 1}, {"n": 1}], [{"n": 1, "d": 2}])]),
    case("map, a list of one", DOUBLE, "verified", examples=[ex({"n": 1}, [{"n": 1, "d": 2}])]),
    case("map, a table", DOUBLE, "verified", examples=[ex([{"n": 1}, {"n": 2}], [{"n": 1, "d": 2}, {"n": 2, "d": 4}])]),
    case("filter, an unchanged object", BIG, "failed", "This example is a map's", examples=[ex({"n": 8}, {"n": 8})]),
    case("filter, a new field", BIG, "failed", "Write an ExpandOperator", examples=[ex({"n": 8}, {"d": 16}), DROPPED]),
    case("filter, more rows", BIG, "failed", "This example is an expand's", examples=[ex({"n": 8}, [{"n": 8}, {"n": 8}])]),
    case("filter, the row itself for kept", BIG, "verified", examples=[ex({"n": 8}, {"n": 8}), DROPPED]),
    case("filter, a table", BIG, "verified", examples=[ex([{"n": 8}, {"n": 2}], [{"n": 8}])]),
    case("expand, booleans", BIG_DOUBLED, "failed", "This example is a filter's", examples=[KEPT, DROPPED]),
    case("expand, a mix", BIG_DOUBLED, "verified", examples=[ex({"n": 4}, {"d": 8}), ex({"n": 1}, []), DROPPED]),
    case("stream, booleans", s("return list(rows)[:2]"), "failed", "must be a list of rows", examples=[KEPT]),
    case("stream, an object", s('return [{**r, "k": k} for k, r in enumerate(rows)]'), "verified", examples=[ex({"n": 8}, {"k": 0})]),
]

SHOWS_NOTHING = [
    case("keeps all", f("return True"), "inconclusive", "no effect", examples=[KEPT]),
    case("drops all", f("return False"), "inconclusive", "No row came out", examples=[DROPPED]),
    case("drops rows of the sample", BIG, "verified", examples=[KEPT]),
    case("keeps rows of the sample", BIG, "verified", examples=[DROPPED]),
    case("drops only a probe", f('return bool(row["text"])'), "verified", examples=[ex({"text": "a"}, True)]),
    case("keeps only its example", f('return (row["n"] or 0) > 50'), "verified", warns="No row of the sample", examples=[ex({"n": 80}, True)]),
    case("drops only its example", f('return (row["n"] or 0) < 50'), "verified", warns="left every row", examples=[ex({"n": 80}, False)]),
    case("identity map", m("return {}"), "inconclusive", "no effect", examples=[ex({"n": 1}, {"n": 1})]),
    case("identity expand", x("yield row"), "inconclusive", "no effect", examples=[ex({"n": 1}, [{"n": 1}])]),
    case("identity stream", s("yield from rows"), "inconclusive", "no effect", examples=[ex(ROWS[:2], ROWS[:2])]),
    case("empty expand", x("return []"), "inconclusive", "No row came out", examples=[ex({"n": 1}, [])]),
    case("validator", m('if row["n"] == 7:\n    raise RejectRow("odd")\nreturn {}'), "verified", examples=[ex({"n": 1}, {"n": 1})]),
    case("null on all of the data", m('return {"big": row["n"] if row["n"] > 50 else None}'), "inconclusive", "null", examples=[ex({"n": 80}, {"big": 80})]),
    case("null on all of the data, confirmed", m('return {"big": row["n"] if row["n"] > 50 else None}'), "verified", examples=[ex({"n": 80}, {"big": 80}), ex({"n": 4}, {"big": None})]),
]
# fmt: on


@cases(AS_TEXT + SHAPES + SHOWS_NOTHING)
def test_verdict(source, verdict, says, warns, data, asked):
    assert_verdict(source, verdict, says, warns, data, asked)


@pytest.mark.parametrize(
    "cells, value, text",
    [
        (["3", "10"], 7.0, "7"),
        (["3.50", "1,200.00"], 7.0, "7.0"),
        (["3,50", "1.200,00"], 2.5, "2,5"),
        (["Yes"], False, "No"),
        (["1", "0"], True, "1"),
        (['["a"]'], ["b", 1], '["b", 1]'),
        (["a", ""], None, ""),
        (["a", "b"], None, None),
        (["a", "", None], None, None),
        (["some prose"], 5, None),
        (["a, b"], ["a"], None),
    ],
)
def test_a_value_is_spelled_as_the_data_would_or_left_alone(cells, value, text):
    [rows] = inputs_as_text([Example(input={"v": value}, output=True)], [{"v": c} for c in cells])

    assert rows == ([] if text is None else [{"v": text}])


def test_examples_may_tell_null_from_an_empty_text():
    examples = [Example(input={"v": None}, output=False), Example(input={"v": ""}, output=True)]

    assert inputs_as_text(examples, [{"v": ""}, {"v": "a"}]) == [[], []]


def test_a_real_csv_file_and_the_count_of_examples_met():
    Path("stock.csv").write_text("sku,qty\na,0\nb,4\n")
    result = checked(f('return row["qty"] != 0'), "stock.csv", examples=IN_STOCK)

    assert result.verdict == "failed"
    assert "matched 1 of 2" in result.proof


def test_examples_as_text_cost_no_call_or_those_of_the_probes(model):
    model.fallback = lambda prompt: "ok"
    examples = [ex({"qty": n}, {"v": "ok"}) for n in range(20, 25)]
    alike = checked(
        m('return {"v": self.llm_serving.generate(str(row["qty"] or 2))}'), CSV, examples=examples
    )
    other = checked(m('return {"v": self.llm_serving.generate(repr(row))}'), CSV, examples=examples)

    assert (alike.verdict, other.verdict) == ("verified", "verified")
    assert alike.usage.calls == len(CSV) + len(examples)
    assert other.usage.calls == len(CSV) + len(examples) + PROBE_CALLS
