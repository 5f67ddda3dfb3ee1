import json
import time
from datetime import date, datetime, timezone
from datetime import time as time_of_day
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from opwright import InputError
from opwright.data import xlsx_writer
from opwright.data.readers import read_rows
from opwright.data.writers import convert


def written(rows):
    Path("spool").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with Path("o.xlsx").open("wb") as target:
        convert(Path("spool"), target, Path("o.xlsx"), [])
    return Path("o.xlsx").read_bytes()


def cells(row=2):
    return openpyxl.load_workbook("o.xlsx").active[row]


def test_text_stays_text():
    texts = ["=1+1", "00420", "#N/A", "2024-01-02", " a\r\n\tb ", "\0\x1b\ud800", "_x000D_", "<&é"]
    row = {f"={number}": text for number, text in enumerate([*texts, "_x0041\r", "a" * 32_767])}
    written([row])

    assert {cell.data_type for cell in (*cells(1), *cells(2))} == {"s"}
    assert list(read_rows("o.xlsx")) == [(2, row)]


def test_numbers_keep_every_digit():
    kept = {"a": 0.1 + 0.2, "b": 2.0, "c": 10**15 - 1, "d": False, "e": None, "f": 1e-300}
    written([kept | {"id": 10**15 + 1, "nan": float("nan"), "list": ["é"]}])
    as_text = {"id": "1000000000000001", "nan": "NaN", "list": '["é"]'}

    assert json.dumps(next(read_rows("o.xlsx")).row) == json.dumps(kept | as_text)


def test_the_same_rows_give_the_same_bytes():
    first = written([{"a": "x"}])
    # a zip file's clock ticks every two seconds
    time.sleep(2.1)

    assert written([{"a": "x"}]) == first


def test_no_rows_make_an_empty_sheet():
    written([])

    assert list(read_rows("o.xlsx")) == []


def test_dates_stay_dates_between_sheets_and_parquet():
    moments = [date(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5, 6000), time_of_day(3, 4)]
    columns = dict(zip(["day", "at", "time"], ([moment] for moment in moments), strict=True))
    columns |= {"text": ["2024-01-02"], "old": [date(1899, 1, 1)]}
    columns |= {"zoned": [datetime(2024, 1, 2, tzinfo=timezone.utc)]}
    pq.write_table(pa.table(columns), "in.parquet")
    for data, out in (("in.parquet", "a.xlsx"), ("a.xlsx", "o.xlsx"), ("o.xlsx", "o.parquet")):
        opwright.apply("lower_text", data, out)

    assert [cell.data_type for cell in cells()] == [*"dddsss"]
    assert [*pq.read_table("o.parquet").to_pylist()[0].values()][:3] == moments
    assert list(read_rows("o.parquet")) == list(read_rows("in.parquet"))


@pytest.mark.parametrize(
    "rows, message",
    [
        ([{"a": "x"}, {"a": "😀" * 16_384}], '32,767 characters, and "a" has more in row 2'),
        ([dict.fromkeys(map(str, range(16_385)))], "16,384 columns"),
        ([{"a": 1}] * 3, "holds 2 rows"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(monkeypatch, rows, message):
    monkeypatch.setattr(xlsx_writer, "MAX_ROWS", 2)

    with pytest.raises(InputError, match=f"{message}.* Write .csv"):
        written(rows)


def test_rows_that_were_paid_for_outlive_a_refusal(monkeypatch, model):
    monkeypatch.setattr(xlsx_writer, "MAX_ROWS", 1)
    model.fallback = str.upper
    Path("op.py").write_text(
        "from opwright import MapOperator\n"
        "class Ask(MapOperator):\n"
        "    def map(self, row):\n"
        "        return {'a': self.llm_serving.generate(row['q'])}\n"
    )

    with pytest.raises(InputError, match="take the finished rows from .o.xlsx.opwright/rows"):
        opwright.apply("op.py", [{"q": "x"}, {"q": "y"}], "o.xlsx")
    assert [row["a"] for _, row in read_rows(".o.xlsx.opwright/rows")] == ["X", "Y"]
    assert not Path("o.xlsx").exists()
