import itertools
import json
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from opwright import InputError
from opwright.data.readers import read_rows


def as_json(data):
    return json.dumps([row for _, row in read_rows(data)])


def test_a_dataframe_gives_plain_rows():
    frame = pd.DataFrame(
        {
            "id": [2**53 + 1, 2],
            "x": [1.5, float("nan")],
            "at": pd.to_datetime(["2024-01-02", None]),
            "text": ["a", None],
            "n": pd.array([1, None], "Int64"),
            "f": pd.array([1.5, None], "Float64"),
            7: [np.array([1, 2]), np.array([])],
        }
    )
    first = {"id": 2**53 + 1, "x": 1.5, "at": "2024-01-02T00:00:00", "text": "a", "n": 1, "f": 1.5}
    second = {"id": 2, "x": float("nan"), "at": None, "text": None, "n": None, "f": None}

    assert as_json(frame) == json.dumps([first | {"7": [1, 2]}, second | {"7": []}])


def test_a_named_index_is_data():
    frame = pd.DataFrame({"k": range(5000), "v": 1})

    assert as_json(frame.set_index("k")) == as_json(frame) == json.dumps(frame.to_dict("records"))


@pytest.mark.parametrize(
    "value, plain",
    [
        (np.int64(3), 3),
        (np.bool_(True), True),
        (np.float64(0.5), 0.5),
        (np.str_("a"), "a"),
        (
            np.array([np.datetime64("2024-01-02T03:04:05", "ns"), "NaT"], "M8[ns]"),
            ["2024-01-02T03:04:05", None],
        ),
        (np.timedelta64(1_500_000_000, "ns"), 1.5),
        (timedelta(minutes=1), 60.0),
        (Decimal("0.12345678901234567890"), "0.12345678901234567890"),
        (b"\xff\0", "/wA="),
        ({date(2024, 1, 2): (pd.NA, pd.NaT)}, {"2024-01-02": [None, None]}),
    ],
)
def test_values_become_json(value, plain):
    assert as_json([{"a": value}]) == json.dumps([{"a": plain}])


def test_an_endless_iterable_is_read_lazily():
    assert next(read_rows({"n": n} for n in itertools.count())) == (1, {"n": 0})


LOOP = {}
LOOP["a"] = LOOP


@pytest.mark.parametrize(
    "data, message",
    [
        ([{}, {"tags": {1}}], 'row 2, is not JSON: "tags" holds a set'),
        ([{1: "a", "1": "b"}], 'both named "1"'),
        ([LOOP], "nested over 100"),
        (["text"], "must be an object"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns named 'a'"),
        ({"a": 1}, "must be a path, a list of dicts or a DataFrame"),
    ],
    ids=range(6),
)
def test_what_is_not_rows_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        as_json(data)
