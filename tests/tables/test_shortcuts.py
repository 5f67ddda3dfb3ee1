"""A query in the place of `sort_rows` or `dedup_exact` gives their rows, or fails."""

import json
import random
from pathlib import Path

import pytest

import opwright
from opwright.data import sql_files
from opwright.data.files import DataFile
from opwright.operators.contract import ContractError
from opwright.operators.streams import Engine
from opwright.runner.shortcut import Shortcut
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

    for name, more in [
        ("sort_rows", {"descending": len(values) % 3 == 1}),
        ("dedup_exact", {"other_keys": ["other"] * (len(values) % 2)}),
    ]:
        options = {"input_key": "key", **more}
        try:
            lines = b"".join(Shortcut(name, options).transform_lines(files)).splitlines()
        except ContractError:
            assert values in ODD
        else:
            assert repr(list(map(json.loads, lines))) == repr(
                list(opwright.load(name, **options)(rows))
            )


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
