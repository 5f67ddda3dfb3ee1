import asyncio
import random
from functools import partial

import pytest

from opwright.checking.harness import Case
from opwright.checking.kinds import census
from opwright.checking.kinds.diff import diff
from opwright.checking.kinds.review import review
from opwright.checking.kinds.running import Runner
from opwright.checking.kinds.wording import describe_diff
from opwright.checking.report import with_harness
from opwright.data.examples import Example
from opwright.data.readers import read_rows
from opwright.errors import InputError
from opwright.library.builtin import built_in
from opwright.models.chat import Chat
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program, Worker
from tests.helpers import operator, workers

PRICES = [{"id": n, "price": f"{10 + n}.50"} for n in range(40)]
AMOUNT = operator("map", 'return {"amount": float(row["price"].replace(",", ""))}')
ORDINARY = ({"price": "12.50"}, {"amount": 12.5})
DEDUP = """
seen = set()
for row in rows:
    if KEY not in seen:
        seen.add(KEY)
        yield row
"""
EMAILS = [{"email": f"{name}@x.org"} for name in ("al", "bo", "al", "cy", "di", "BO", "cy", "ed")]


def m(body, top=""):
    return operator("map", body, top)


async def reviewed(source, rows, *examples, options=None, limits=None, chat=None, **more):
    examples = [Example(input=given, output=expected) for given, expected in examples]
    program = Program(source, options or {})
    return await review(
        program, limits or Limits(), read_rows(iter(rows)), examples, chat or Chat(None), **more
    )


async def compared(old, new, rows):
    return await diff(Program(old), Program(new), Limits(), read_rows(iter(rows)), Chat(None))


def free_text(rows):
    chance = random.Random(0)

    def word():
        return "".join(chance.choices("abcdefgh", k=chance.randint(2, 7))) + chance.choice(",. !7")

    return [" ".join(word() for _ in range(chance.randint(3, 25))) + "a" for _ in range(rows)]


async def test_an_odd_row_is_asked_about_and_its_answer_confirms_it():
    rows = [*PRICES, {"id": 40, "price": "1.299,00"}]
    found = await reviewed(AMOUNT, rows, ORDINARY)

    assert (found.rows, found.kinds, found.confirmed_kinds, found.confirmed_rows) == (41, 2, 1, 40)
    [question] = found.model_dump()["questions"]
    assert question.pop("why").startswith('"price" has the pattern "9.9,9"')
    assert question == {"input": rows[-1], "output": {"amount": 1.299}, "line": 41, "rows": 1}
    assert found == await reviewed(AMOUNT, rows, ORDINARY)

    right = await reviewed(AMOUNT, rows, ORDINARY, ({"price": "1.299,00"}, {"amount": 1.299}))
    assert (right.confirmed_rows, right.questions) == (41, [])
    missed = await reviewed(AMOUNT, rows, ORDINARY, ({"price": "1.299,00"}, {"amount": 1299}))
    assert missed.confirmed_kinds == 1


@pytest.mark.parametrize(
    "body",
    [
        'if n == 17:\n    pass\nreturn {"y": 1}',
        'return {"y": 1 if n % 17 else 2}',
        'return {"y": n % 17 or 5}',
        'found = re.search("7$", str(n))\nreturn {"y": 1}',
        'return {"y": {17: 2}.get(n, 1)}',
        'try:\n    1 / (n - 17)\nexcept ZeroDivisionError:\n    pass\nreturn {"y": 1}',
        'return {"y": 1 + len([k for k in [n] if k % 17])}',
        'return {"y": 1 + (n <= 17)}',
    ],
)
async def test_another_path_is_another_kind(body):
    source = m(f'n = row["n"]\n{body}', "import re")
    found = await reviewed(source, [{"n": n} for n in range(11, 18)])

    assert sorted((q.rows, q.line) for q in found.questions) == [(1, 7), (6, 1)]


async def test_unread_fields_and_free_text_make_no_kinds():
    junk = [None, -1, "x", [], {"a": 1}, float("nan"), "\ud800", 10**30]
    rows = [{"text": text, "junk": junk[n % 8]} for n, text in enumerate(free_text(1500))]
    rows[1400]["text"] = None
    found = await reviewed(m('return {"ok": isinstance(row["text"], str)}'), rows)

    assert sorted(q.rows for q in found.questions) == [1, 1499]


async def test_a_path_into_the_row_is_followed():
    rows = [{"m": [{"content": "a  b", "at": n or None}]} for n in range(9)]
    rows.append({"m": [{"content": 5}]})
    source = built_in()["tidy_whitespace"].source
    example = ({"m": [{"content": "a  b"}]}, {"m": [{"content": "a b"}]})
    found = await reviewed(source, rows, example, options={"input_key": "m[].content"})

    assert [(q.line, q.rows) for q in found.questions] == [(10, 1)]


async def test_an_example_counts_in_its_text_form():
    source = operator("keep", 'return float(row["n"]) > 5')
    found = await reviewed(source, [{"n": str(n)} for n in range(20, 30)], ({"n": 21}, True))

    assert (found.kinds, found.confirmed_kinds) == (1, 1)


async def test_the_requests_constant_is_a_boundary_even_if_the_code_has_another():
    source = operator("keep", 'return row["n"] > 50.5')
    rows = [{"n": n} for n in range(40, 60)]
    found = await reviewed(source, rows, ({"n": 41}, False), ({"n": 58}, True), target="From 50 up")

    assert [(q.input, q.output) for q in found.questions] == [({"n": 50}, False)]


async def test_a_row_that_a_small_change_would_flip_comes_first():
    rows = [{"a": a} for a in ["Yes", "No"] * 10 + [None, "Maybe", "YES"]]
    source = operator("keep", 'return row["a"] == "Yes"')
    found = await reviewed(source, rows, ({"a": "Yes"}, True), ({"a": "No"}, False))

    assert found.questions[0].input == {"a": "YES"}
    assert "usual case" in found.questions[0].why


async def test_a_row_where_a_rival_differs_comes_first():
    rival = Program(m('return {"amount": 0.0 if row["id"] == 7 else float(row["price"])}'))
    rows = [*PRICES, {"id": 40, "price": "-3.50"}]
    example = (PRICES[2], {"amount": 12.5})
    found = await reviewed(AMOUNT, rows, example, rivals=[Program("broken ("), rival])

    assert [q.line for q in found.questions] == [8, 41]
    assert "another draft" in found.questions[0].why


async def test_rows_that_raise_hang_or_kill_the_worker_are_questions():
    body = """
    while row["n"] == 12:
        pass
    if row["n"] == 14:
        os._exit(3)
    if row["n"] == 16:
        raise RejectRow("no good")
    return {"y": 1 + 0 / (row["n"] - 18)}
    """
    rows = [{"n": n} for n in range(10, 20)]
    arguments = (m(body, "import os"), rows, ({"n": 10}, {"y": 1}))
    found = await reviewed(*arguments, limits=Limits(timeout=0.5))
    settled = await reviewed(arguments[0], rows[5:], settled=[{"n": 16}, {"n": 18}])

    assert (found.rows, found.confirmed_rows) == (10, 6)
    assert {q.output for q in found.questions} == {None}
    assert sum(q.rows for q in found.questions) == 4
    why = " | ".join(q.why for q in found.questions)
    assert all(s in why for s in ("Timed out", "status 3", "ZeroDivisionError", "aside: no good"))
    assert (settled.kinds, settled.confirmed_kinds) == (3, 1)
    assert not workers()


async def test_cancelling_ends_the_workers():
    task = asyncio.ensure_future(reviewed(m("while True:\n    pass"), PRICES))
    while not workers():
        await asyncio.sleep(0.02)
    await asyncio.sleep(0.5)
    task.cancel()

    with pytest.raises(asyncio.CancelledError):
        await task
    assert not workers()


async def test_an_operator_that_does_not_load_is_an_error():
    with pytest.raises(InputError, match="does not load"):
        await reviewed("import nowhere", PRICES)


async def test_no_rows_have_no_kinds():
    assert (await reviewed(AMOUNT, [], ORDINARY)).kinds == 0


async def test_kinds_are_bounded_and_a_new_trait_still_gets_one():
    tests = "\n".join(f'if row["n"] >> {bit} & 1:\n    pass' for bit in range(12))
    source = m(f'{tests}\nreturn {{"y": 1 / (row["n"] - 4000)}}')
    found = await reviewed(source, [{"n": n} for n in range(4096)], most=2)

    assert found.rows == 4096
    assert 1000 < found.kinds <= census.MAX_KINDS
    assert found.questions[0].input == {"n": 4000}


async def test_a_streams_question_has_the_rows_that_bear_on_it():
    source = operator("transform", DEDUP.replace("KEY", 'row["email"]'))
    example = (EMAILS[:3], EMAILS[:2])
    [question] = (await reviewed(source, EMAILS, example)).questions

    assert question.input == question.output == [EMAILS[1], EMAILS[5]]
    assert question.line == 6
    assert not (
        await reviewed(source, EMAILS, example, (question.input, question.output))
    ).questions


async def test_a_stream_that_sorts_or_raises_is_counted_to_the_end():
    source = operator("transform", 'return sorted((r for r in rows if r["n"] + 1), key=str)')
    rows = [{"n": 50} for _ in range(1200)]
    rows[700] = {"n": None}
    found = await reviewed(source, rows)

    assert found.rows == 1200
    assert (found.questions[0].line, found.questions[0].output) == (701, None)


async def test_a_model_is_asked_about_a_sample_and_each_label_is_a_kind():
    class Labeller:
        calls = 0

        async def answer_once(self, prompt, *_):
            self.calls += 1
            return "empty" if not prompt else ("good", "bad")[len(prompt) % 2]

    chat, rows = Labeller(), [{"text": text} for text in [*free_text(500), ""]]
    source = m('return {"label": self.llm_serving.generate(row["text"])}')
    found = await reviewed(source, rows, chat=chat)

    assert found.rows == chat.calls == 50
    assert sorted(q.output["label"] for q in found.questions) == ["bad", "empty", "good"]
    assert sum(q.rows for q in found.questions) == 50
    assert "sample of 50 rows" in found.questions[0].why


async def test_the_kinds_are_listed_with_labels_and_lines_outside_the_json():
    rows = [*PRICES * 10, {"price": "1.299,00"}, {"price": None}, {"price": "2.499,00"}]
    found = await reviewed(AMOUNT, rows, ORDINARY)

    assert [(k.label, k.rows, k.confirmed) for k in found.all_kinds] == [
        ("the commonest kind", 400, True),
        ('"price" has the pattern "9.9,9"', 2, False),
        ("it raises AttributeError", 1, False),
    ]
    assert [k.lines for k in found.all_kinds] == [list(range(1, 301)), [401, 403], [402]]
    assert {q.kind for q in found.questions} == {k.kind for k in found.all_kinds[1:]}
    assert "all_kinds" not in found.model_dump()


async def test_each_answer_confirms_its_kind_and_a_corrected_row_is_not_asked_again():
    source = operator("expand", 'return [{"tag": t.strip()} for t in row["tags"].split(";") if t]')
    texts = ["a; b", "c; d", "e; f", "", "g, h", " i", "7"]
    rows = [{"tags": text, "id": n} for n, text in enumerate(texts)]
    answers = []
    while questions := (found := await reviewed(source, rows, *answers, most=1)).questions:
        assert found.confirmed_kinds == len(answers)
        answers.append(({"tags": questions[0].input["tags"]}, questions[0].output))
    assert found.confirmed_rows == 7
    assert len(answers) > 3

    corrected = await reviewed(
        source, rows, ({"tags": "g, h"}, [{"tag": "g"}, {"tag": "h"}]), most=9
    )
    assert corrected.confirmed_kinds == 0
    assert [q.line for q in corrected.questions if q.line == 5] == []
    assert "no example that it meets" in corrected.questions[0].why


async def test_a_chat_is_known_by_its_turns_and_not_by_their_words():
    texts = iter(free_text(1000))

    def chat(*roles):
        return {"chat": [{"role": role, "content": next(texts)} for role in roles]}

    rows = [chat("user", "assistant") for _ in range(300)]
    rows += [chat("assistant", "user"), chat("tool", "assistant")]
    source = m('return {"n": len([(t["role"], t["content"]) for t in row["chat"]])}')
    found = await reviewed(source, rows, (rows[0], {"n": 2}))

    assert {q.line: q.why.partition(";")[0] for q in found.questions} == {
        301: '"chat" ends with a turn of "user"',
        302: '"chat[].role" says "tool"',
    }


async def test_a_unit_that_the_code_ignores_comes_before_one_that_it_knows():
    body = 'return {"kg": float(row["w"].split()[0]) / (1000 if row["w"].endswith(" g") else 1)}'
    rows = [{"w": w} for w in [*(f"{n} kg" for n in range(10, 40)), "20 g", "25 g", "30 lb"]]
    found = await reviewed(m(body), rows, ({"w": "10 kg"}, {"kg": 10}))

    assert [q.input["w"] for q in found.questions] == ["30 lb", "20 g"]
    assert found.questions[0].why.startswith('the result is the same without the "lb" in "w"')


async def test_a_stream_that_lags_makes_no_kinds_of_unread_fields():
    body = "last = None\nfor row in rows:\n    if last and row['n']:\n        yield last\n    last = row"
    rows = [{"n": 5, "junk": [None, -1, "x", []][n % 4]} for n in range(40)]
    found = await reviewed(operator("transform", body), rows)

    assert [kind.rows for kind in found.all_kinds] == [39, 1]


async def test_a_plain_review_starts_one_worker(monkeypatch):
    started, start = [], Worker.__init__
    monkeypatch.setattr(Worker, "__init__", lambda *given: started.append(start(*given)))
    found = await reviewed(AMOUNT, [*PRICES, {"price": " 1,5"}], ORDINARY)

    assert (len(found.questions), len(started)) == (1, 1)


@pytest.mark.parametrize(
    "top",
    [
        "X = " + " + ".join(["1"] * 900),
        "assert not [name for name in globals() if 'probes' in name]",
    ],
)
async def test_code_that_takes_no_probes_has_kinds_by_its_values(top):
    found = await reviewed(m('return {"y": row["n"] or 9}', top), [{"n": n} for n in (1, 2, -3)])

    assert [(q.output, q.rows) for q in found.questions] == [({"y": 1}, 2), ({"y": -3}, 1)]


async def test_a_row_that_is_slow_only_with_probes_keeps_its_result():
    source = m(
        'while "_opwright_probes" in globals() and row["n"] == 2:\n    pass\nreturn {"y": 1}'
    )
    found = await reviewed(source, [{"n": n} for n in (1, 2, 3)], limits=Limits(timeout=0.5))

    assert (found.rows, [q.output for q in found.questions]) == (3, [{"y": 1}, {"y": 1}])


TRICKY = '''"""A docstring."""
from __future__ import annotations
import re
from opwright import ExpandOperator

class Op(ExpandOperator):
    def expand(self, row):
        seen = []
        def see(value):
            seen.append(value)
            return value
        row["chain"] = see(3) < see(2) < see(9), 1 <= see(1) <= see(2), see("a") in see("cab")
        row["short"] = see(0) and see(5), see("") or see([]) or see(None)
        row["walrus"] = [y for x in (0, 1, 2) if (y := x * 2)], f"{1 if seen else 2:>3}"
        row["calls"] = re.sub("a", "b", string="aa", count=1), {}.get((1,), 4), "ab".endswith(("b",))
        match seen:
            case [3, *_] if len(seen) > 2:
                yield row
        row["seen"] = seen
        yield row
'''


async def test_probes_change_no_result():
    cases = [(Program(TRICKY), [{}])]
    names = ("parse_number", "standardise_dates", "dedup_similar", "split_chunks", "keep_by_value")
    for name in names:
        reference = built_in()[name].ready_to_run()
        examples = [e["input"] for e in reference.examples if not e.get("options")]
        rows = [row for e in examples for row in (e if isinstance(e, list) else [e])]
        cases.append((Program(reference.source), rows))

    def both(harness, rows):
        with Runner(harness, harness.program) as runner, harness.loaded() as plain:
            outcomes, output, _ = runner.whole(rows)
            assert any(marks for marks, *_ in outcomes)
            if runner.is_stream:
                return output, harness.run_stream(plain, "", rows).after
            runs = harness.run_each(plain, [Case("", row, 0) for row in rows])
            return output, [row for run in runs for row in run.after]

    for program, rows in cases:
        probed, plain = await with_harness(partial(both, rows=rows), program, Limits(), 9, None)
        assert probed == plain != []


@pytest.mark.parametrize(
    "body",
    [
        'return {"a": row["x"], "new": (1, None)}',
        'row["chat"][0]["role"] = "bot"\nreturn {}',
        'del row["a"]\nreturn {"b": 2}',
        'row["a"] = float(row["a"])\nreturn {}',
        'row["a"] = {1}\nreturn {"a": 2}',
        'row["x"] = float("nan") if row["x"] is None else row["x"]\nreturn {}',
        'return {"y": {1} if row["x"] == 1.5 else 1}',
        'row["a"] += 1\nreturn row',
    ],
)
async def test_a_map_gives_the_same_rows_though_only_its_changes_come_back(body):
    values = [None, 1.5, 1e16, float("nan"), 10**30, "é", "\ud800"]
    rows = [{"a": 1, "chat": [{"role": "user"}], "x": value} for value in values]

    def both(harness):
        with Runner(harness, harness.program) as runner, harness.loaded() as plain:
            # alone, as one row with a NaN changes how its whole batch is written
            outcomes = [runner.each([row])[0] for row in rows] + runner.each(rows)
            runs = harness.run_each(plain, [Case("", row, 0) for row in rows])
        ours = [(after, fault and fault.message) for _, after, fault in outcomes]
        return ours, [(run.after, run.fault and run.fault.message) for run in runs]

    ours, plain = await with_harness(both, Program(m(body)), Limits(), 99, None)
    assert repr(ours) == repr(plain * 2)


@pytest.mark.parametrize("odd", [" {}", "{}\nmore", "{} é"])
async def test_one_odd_text_among_long_ones_is_found(odd):
    rows = [{"text": f"{'word ' * 20}{n}"} for n in range(1000)]
    rows[800]["text"] = odd.format(rows[800]["text"])
    found = await reviewed(operator("keep", 'return bool(row["text"])'), rows)

    assert sorted((q.rows, q.line) for q in found.questions) == [(1, 801), (999, 1)]


async def test_rows_keep_their_results_when_a_later_batch_kills_the_worker():
    source = m('if row["n"] == 1300:\n    os._exit(3)\nreturn {"y": row["n"]}', "import os")
    rows = [{"n": n} for n in range(1000, 2500)]
    rows[1400]["n"] = -1
    found = await reviewed(source, rows)

    outputs = {q.line: (q.rows, q.output) for q in found.questions}
    assert outputs == {1: (1498, {"y": 1000}), 301: (1, None), 1401: (1, {"y": -1})}


async def test_a_diff_groups_the_changed_rows_largest_first():
    rows = [*PRICES, *[{"price": "1,50"}] * 3, {"price": "n/a"}]
    new = """
    if row["price"] == "n/a":
        return {"amount": None}
    return {"amount": float(row["price"].replace(",", "."))}
    """
    found = await compared(AMOUNT, m(new), rows)

    assert (found.rows, found.changed) == (44, 4)
    assert [(k.old, k.new, k.line, k.rows) for k in found.kinds] == [
        ({"amount": 150.0}, {"amount": 1.5}, 41, 3),
        (None, {"amount": None}, 44, 1),
    ]


async def test_a_diff_of_streams_compares_their_whole_output():
    old = DEDUP.replace("KEY", 'row["email"]')
    folded = operator("transform", DEDUP.replace("KEY", 'row["email"].lower()'))
    buffered = operator("transform", old.replace("in rows", "in list(rows)"))
    found = await compared(operator("transform", old), folded, EMAILS)

    assert (found.rows, found.changed) == (8, 1)
    assert (found.kinds[0].old, found.kinds[0].new) == ([EMAILS[1], EMAILS[5]], [EMAILS[1]])
    same = await compared(operator("transform", old), buffered, EMAILS)
    assert (same.changed, same.kinds) == (0, [])


TOTALS = """
totals = {}
for row in rows:
    try:
        value = float(TEXT)
    except ValueError:
        value = 0
    totals[row["shop"]] = totals.get(row["shop"], 0) + value
yield from ({"shop": shop, "total": total} for shop, total in totals.items())
"""


async def test_a_diff_of_streams_shows_a_changed_total_and_the_row_behind_it():
    rows = [{"shop": "abc"[n % 3], "price": "2.50"} for n in range(60)]
    rows[40]["price"] = "1,200.00"
    texts = 'row["price"]', 'row["price"].replace(",", "")'
    found = await compared(*(operator("transform", TOTALS.replace("TEXT", t)) for t in texts), rows)

    [kind] = found.kinds
    assert (found.changed, kind.rows, kind.line, kind.input) == (1, 1, 41, [rows[40]])
    assert (kind.old, kind.new) == (
        [{"shop": "b", "total": 47.5}],
        [{"shop": "b", "total": 1247.5}],
    )


async def test_a_diff_of_streams_shows_what_no_few_rows_do_beside_what_they_do():
    rows = [{"v": v} for v in (*range(1, 3000), -1)]
    count = 'n = 0\nfor n, row in enumerate(rows, 1):\n    yield {"v": V}\nyield {"rows": N}'
    old = operator("transform", count.replace("V", 'row["v"]').replace("N", "n"))
    new = operator("transform", count.replace("V", 'abs(row["v"])').replace("N", "min(n, 999)"))
    found = await compared(old, new, rows)

    assert [(kind.rows, kind.line) for kind in found.kinds] == [(1, 3000), (1, 0)]
    assert (found.kinds[1].old, found.kinds[1].new) == ([{"rows": 3000}], [{"rows": 999}])


@pytest.mark.parametrize(
    ("method", "old", "new"),
    [
        (
            "map",
            'if not row["v"]:\n    raise RejectRow("zero")\nreturn {}',
            '1 / row["v"]\nreturn {}',
        ),
        (
            "transform",
            'return (r for r in rows if r["v"])',
            'return (r for r in rows if 1 / r["v"])',
        ),
        ("transform", "yield from rows", "yield from rows\n1 / 0"),
    ],
    ids=["set aside before", "dropped before", "at the end"],
)
async def test_a_diff_tells_a_crash_from_a_row_that_is_left_out(method, old, new):
    rows = [{"v": v} for v in range(9)]
    found = await compared(operator(method, old), operator(method, new), rows)

    [kind] = found.kinds
    assert (found.changed, kind.old_error) == (1, None)
    assert describe_diff(found, [])[-1].endswith("fails with ZeroDivisionError: division by zero")
