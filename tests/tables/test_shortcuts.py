"""A query in the place of one of the library's operators gives its rows, or fails."""

import json
import random
from pathlib import Path

import duckdb
import pytest

import opwright
from opwright.data import sql_files
from opwright.data.files import DataFile
from opwright.operators.contract import ContractError, QueryMemoryError
from opwright.operators.side_tables import SideTables
from opwright.operators.streams import Engine
from opwright.runner.shortcuts.base import Shortcut
from opwright.runner.shortcuts.dedup_exact import DedupExact
from opwright.runner.shortcuts.join_tables import JoinByLookup
from opwright.runner.shortcuts.sort_rows import SortRows
from tests.tables.making import save

USUAL = [
    [3, -1, 10**18, 10**18 + 1, 0],
    [0.0, -0.0, 2.5, 1e-7, 1e22],
    [True, False],
    ["10", "9", "007", "7", "", "-0", "0"],
    ["1.50", "1.5", "-2", "b", "B", "É", "é", "猫", "😀", "", "2024-01-02", "NaN", "inf", "a b"],
]
ODD = [
    *(
        ["5", "a", "7", odd]
        for odd in ("+6", " 6", "6e0", "0_6", "٦", "6.", " ", "\u3000", "9" * 30)
    ),
    *(["st", "sr", "σ", "τ", "j", "i", odd] for odd in ("ß", "ς", "İ", "ﬆ")),
    [7, "7", True, "true"],
    [1, 1.0, 2.5],
    [[1], [2], []],
    [{"a": 1, "b": 2}, {"b": 2, "a": 1}],
]


@pytest.mark.parametrize("values", USUAL + ODD, ids=ascii)
def test_it_gives_the_operators_rows(monkeypatch, values):
    monkeypatch.setattr(sql_files, "LEAST_BYTES", 0)
    monkeypatch.setattr(Engine, "pack", lambda row: json.dumps(row).encode() + b"\n")
    monkeypatch.setattr(Engine, "unpack", json.loads)
    chance = random.Random(0)
    drawn = chance.sample([*values, None] * 3, 3 * len(values) + 3)
    rows = [{"key": value, "at": at, "other": at % 2} for at, value in enumerate(drawn)]
    rows += chance.choice([[], [{"at": -1}]]) if len(values) % 2 else []
    files = sql_files.for_duckdb([DataFile(save("in.jsonl", rows))])

    for name, shortcut, more in [
        ("sort_rows", SortRows, {"descending": len(values) % 3 == 1}),
        ("dedup_exact", DedupExact, {"other_keys": ["other"] * (len(values) % 2)}),
    ]:
        options = {"input_key": "key", **more}
        try:
            lines = b"".join(shortcut(**options).transform_lines(files)).splitlines()
        except ContractError:
            assert values in ODD
        else:
            assert repr(list(map(json.loads, lines))) == repr(
                list(opwright.load(name, **options)(rows))
            )


KEYS = [["a", "b", "", "c", "7"], [7, 8, 9, 0], [7.0, 0.5, 8.0], [7, "7", "a", 1.50]]


@pytest.mark.parametrize("keys", KEYS, ids=ascii)
@pytest.mark.parametrize("keep_unmatched", [True, False])
@pytest.mark.parametrize("added", [[], ["n", "place", "c0", "Name", "name", "rowid"]])
def test_a_join_by_lookup_gives_the_operators_rows(monkeypatch, keys, keep_unmatched, added):
    monkeypatch.setattr(sql_files, "LEAST_BYTES", 0)
    chance = random.Random(0)
    rows = [{"key": chance.choice([*keys, None]), "n": n, "place": [n]} for n in range(5000)]
    other = [{"wanted": key} | dict.fromkeys(added, n) for n, key in enumerate([*"7a7b80a", ""])]
    options = {"on": "key", "other_on": "wanted", "keep_unmatched": keep_unmatched}
    shortcut = JoinByLookup(**options)
    shortcut.tables = SideTables({"other": lambda: [Path(save("other.jsonl", other)).read_bytes()]})

    files = sql_files.for_duckdb([DataFile(save("in.jsonl", rows))])
    lines = b"".join(shortcut.transform_lines(files)).splitlines()
    whole = opwright.load("join_tables", other="other.jsonl", **options)(rows)
    assert repr(list(map(json.loads, lines))) == repr(list(whole))


def test_one_that_runs_out_of_memory_does_not_go_on_without_its_long_values(monkeypatch):
    def out_of_memory(*_):
        raise duckdb.OutOfMemoryException("at the first try")

    monkeypatch.setattr(sql_files, "LEAST_BYTES", 0)
    monkeypatch.setattr(Shortcut, "_result", out_of_memory)
    data = save("in.jsonl", [{"text": f"{n:100}", "other": "x" * 100} for n in (2, 1)])

    for shortcut in (DedupExact("text"), SortRows("text")):
        with pytest.raises(QueryMemoryError):
            list(shortcut.transform_lines(sql_files.for_duckdb([DataFile(data)])))


def test_a_job_on_large_files_gives_the_same_rows_and_exact_totals(monkeypatch):
    rows = [{"id": n % 7, "group": "a", "paid": [0.1, 0.2, 19.99][n % 3]} for n in range(30)]
    steps = [
        {"use": "dedup_exact", "set": {"input_key": "id"}},
        {"use": "aggregate_rows", "set": {"sum_of": "paid"}},
    ]
    Path("job.yaml").write_text(json.dumps({"version": 1, "steps": steps}))
    data = save("in.jsonl", rows)

    for least in (sql_files.LEAST_BYTES, 0):
        monkeypatch.setattr(sql_files, "LEAST_BYTES", least)
        made = opwright.apply("job.yaml", data, fresh=True)
        assert made == [{"group": "a", "count": 7, "paid_sum": 40.68}]
        assert [step.rows_in for step in made.summary.operators] == [30, 7]
    with pytest.raises(opwright.InputError, match="idd"):
        opwright.apply("job.yaml", data, options={"input_key": "idd"})
