"""Failing rows become small cases with made-up values, which still show their fault."""

import json
import threading

import pytest

from opwright.runner import regressions
from opwright.runner.regressions import reduced_cases
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program
from tests.helpers import operator, workers

PERSON = {"name": "Grace Hopper", "ssn": "078-05-4320", "home": {"zip": 22207, "tags": ["navy"]}}
TOP = "import datetime, json, os, random, re"
LUHN = "sum(int(d) if i % 2 else sum(divmod(int(d) * 2, 10)) for i, d in enumerate(row['c'])) % 10"


def reduced(old, rows, new=None, method="map", timeout=10, cancel=None):
    new = new or ("return {}" if method == "map" else "return []")
    old, new = (Program(operator(method, body, TOP)) for body in (old, new))
    rows = [PERSON | row for row in rows]
    return reduced_cases(rows, old, new, Limits(timeout), cancel or threading.Event())


@pytest.mark.parametrize(
    "body, row, case",
    [
        ("return {'k': row['t'].lower()}", {"t": None}, {"t": None}),
        ("return {'k': row['t']}", {}, {}),
        ("return {'k': row.get('t').lower()}", {"t": 4807}, {"t": 1111}),
        ("return {'k': row['t'].lower()}", {"t": -2.75e-07}, {"t": -1.11e-07}),
        ("return {'k': float(row['t'])}", {"t": "Ab 4.299,50 €"}, {"t": "Xx 1.111,11 €"}),
        ("return {'k': row['t'].encode('ascii')}", {"t": "Zoë Иван"}, {"t": "Xxß Ѐааа"}),
        ("return {'k': int(row['t'])}", {"t": "word " * 5000}, {"t": "xxxx " * 8}),
        ("return {'k': 1 / (row['a'] - row['b'])}", {"a": 73, "b": 73}, {"a": 11, "b": 11}),
        (
            "return {'k': 1 / (row['a'].lower() != row['b'])}",
            {"a": "Ann", "b": "ann"},
            {"a": "Xxx", "b": "xxx"},
        ),
        ("return {'k': int(row['t'])}", {"t": float("inf")}, {"t": float("inf")}),
        ("raise ValueError(f'bad row {row}')", {}, {}),
        ("return {'k': {row['ssn']}}", {}, {"ssn": "111-11-1111"}),
        (
            "return {'k': [m['c'].strip() for m in row['m']]}",
            {"m": [{"r": "user", "c": "hello"}] * 300 + [{"r": "bot", "c": None}]},
            {"m": [{"c": None}]},
        ),
        (
            "return {'k': [v + 1 for v in row['by'].values()]}",
            {"by": {"ann@x.org": 3, "bo@navy.mil": None}},
            {"by": {"xx@xxxx.xxx": None}},
        ),
        (
            "return {'k': datetime.date.fromisoformat(row['born']) + 1}",
            {"born": "1906-12-09"},
            {"born": "1111-11-11"},
        ),
        (
            "return {'k': 1 / 0 if row['t'].startswith('ID ') else 0}",
            {"t": "ID 4807 Hopper"},
            {"t": "ID 1111 Xxxxxx"},
        ),
        (
            "return {'k': json.loads(row['t'])['age'] + 1}",
            {"t": '{"age": "old", "who": "Grace"}'},
            {"t": '{"age": "xxx", "xxx": "Xxxxx"}'},
        ),
        (f"return {{'k': 1 / ({LUHN})}}", {"c": "4539148803436467"}, {"c": "0" * 16}),
    ],
)
def test_a_case_holds_only_what_its_fault_needs(body, row, case):
    assert reduced(body, [row]) == [case]


def test_values_that_must_differ_are_made_up_too():
    body = "return {'k': 1 / 0 if len(set(row['t'])) > 5 and row['t'].isdigit() else 0}"
    first, second = (reduced(body, [{"t": text}]) for text in ("078054320917", "219099999345"))

    assert first == second and len(first) == 1


def test_there_is_one_case_for_each_fault_and_shape_up_to_five():
    rows = [{"a": a, "b": "1"} for a in ("12 kg", "3456 lbs", None, "7", "1,5", "", "-", "?", "!")]
    rows += [{"a": "5", "b": "2 kg"}, {"a": "skip"}]
    body = (
        "if row['a'] == 'skip': raise RejectRow()\na = int(row['a'])\nreturn {'k': int(row['b'])}"
    )

    assert reduced(body, rows) == [
        {"a": "11 xx"},
        {"a": "1,1"},
        {"a": ""},
        {"a": "-"},
        {"a": "?"},
        {"a": None},
        {"a": "1", "b": "1 xx"},
    ]


@pytest.mark.parametrize(
    "new, cases",
    [
        ("return {'k': row['t'] or row['home']['zip']}", [{"home": {"zip": 11111}, "t": None}]),
        ("if 'ssn' not in row: raise RejectRow()\nreturn {}", [{"ssn": "111-11-1111", "t": None}]),
        ("raise RejectRow('no t')", [{"t": None}]),
        ("return {'k': row['t'].upper()}", []),
        ("return {'k': (", []),
    ],
)
def test_the_repaired_code_gets_through_a_case_as_through_its_row(new, cases):
    assert reduced("return {'k': row['t'].lower()}", [{"t": None}], new) == cases


def test_a_stream_gives_a_case_only_where_one_row_shows_the_fault():
    assert reduced("return [{'k': 1 / r['n']} for r in rows]", [{"n": 0}], None, "transform") == [
        {"n": 0}
    ]
    assert (
        reduced("return sorted(rows, key=lambda r: r['n'])", [{"n": None}], None, "transform") == []
    )


@pytest.mark.parametrize("stop", ["while True: pass", "os._exit(3)"])
def test_a_hang_or_a_crash_gives_one_case(stop):
    body = f"if row['t'].endswith('!'):\n    {stop}\nreturn {{}}"

    assert reduced(body, [{"t": "Go!"}, {"t": "7!"}], timeout=0.5) == [{"t": "Xx!"}]
    assert workers() == []


@pytest.mark.parametrize(
    "old, new, cases",
    [
        (
            "return {'k': ask(row['t'].strip())}",
            "return {'k': row['home']['zip'] if ask(str(row['t'])) == 'far' else 0}",
            [{"home": {"zip": 11111}, "t": None}],
        ),
        ("return {'k': ask(row['name']) + row['t']}", None, [{"name": "Xxxxx Xxxxxx", "t": None}]),
        ("return {'k': int(ask(row['name']))}", None, []),
        ("return {'k': row['t'].strip()}", "return {'k': json.loads(ask('a'))['k']}", []),
    ],
)
def test_a_canned_answer_stands_in_for_a_model(old, new, cases):
    old, new = (body and body.replace("ask(", "self.llm_serving.generate(") for body in (old, new))

    assert reduced(old, [{"t": None}], new) == cases


@pytest.mark.parametrize(
    "old, new",
    [
        ("self.n = getattr(self, 'n', -1) + 1\nreturn {'k': 1 / self.n}", None),
        ("return {'k': 1 / 0}", "if row['ssn'] in vars(self): raise RejectRow()\n"
         "vars(self)[row['ssn']] = 1\nreturn {}"),
    ],
)  # fmt: skip
def test_code_that_remembers_rows_does_not_make_real_values_seem_needed(old, new):
    assert reduced(old, [{}], new) == []


def test_past_the_time_limit_a_row_is_left_out_and_never_kept_half_reduced(monkeypatch):
    body = "return {'k': int(row['ssn'] + row['name'])}"
    assert "Grace" not in json.dumps(reduced(body, [{}])[0])
    monkeypatch.setattr(regressions, "MAX_SECONDS", -20)

    assert reduced(body, [{}]) == []


def test_cancelling_is_not_taken_for_a_crash():
    cancel = threading.Event()
    cancel.set()

    assert reduced("return {}", [{}], cancel=cancel) == []
    assert workers() == []
