import pickle
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from tests.helpers import RIGHT, ROWS
from tests.jobs.shop import job_file, step_file
from tests.scripted import fenced

TEXTS = ["One two", "Three", "a b c"]


@pytest.fixture
def steps():
    long = step_file("long.py", "keep", 'return " " in row["text"]')
    count = step_file("count.py", "map", 'return {"n": row["text"].count("b") or None}')
    return ["lower_text", long, count, step_file("turn.py", "transform", "return list(rows)[::-1]")]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([10, 10, 30]),
        pd.date_range("2024-01-01", periods=3, name="day"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["k", None]),
    ],
)
def test_pandas_keeps_its_index_and_untouched_types(steps, index):
    frame = pd.DataFrame(
        {
            "text": TEXTS,
            "kind": pd.Categorical(["x", "y", "x"]),
            "at": pd.to_datetime(["2024-01-01", "2024-01-02", None], utc=True),
            "small": pd.array([1, 2, None], "Int8"),
            7: pd.array([0.1, 0.2, float("nan")], "float32"),
        }
    ).set_axis(index)
    wanted = frame.iloc[[2, 0]].assign(text=["a b c", "one two"], n=pd.array([1, None], "Int64"))
    result = opwright.apply(steps, frame)
    pd.testing.assert_frame_equal(result, wanted, check_freq=False)
    assert result.summary.dropped == 1 and result.rejects == []


def test_a_total_keeps_the_type_of_its_key_and_an_empty_result_its_columns():
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-01-01"] * 2), "n": [1, 2]}, index=[5, 6])
    result = opwright.apply("aggregate_rows", frame, options={"by": "day", "sum_of": ["n"]})
    assert result["day"].dtype == frame["day"].dtype and list(result.index) == [0]
    nothing = opwright.apply(step_file("no.py", "keep", "return False"), frame)
    pd.testing.assert_frame_equal(nothing, frame.iloc[:0])


def test_polars_and_arrow_come_back_as_they_went(steps):
    table = pa.table(
        {
            "text": TEXTS,
            "day": [date(2024, 1, n) for n in (1, 2, 3)],
            "at": pa.array([datetime(2024, 1, 1, tzinfo=timezone.utc)] * 3),
            "price": [Decimal("1.10"), None, Decimal("3.00")],
            "raw": [b"\xff", b"", b"x"],
        }
    )
    wanted = table.take([2, 0]).set_column(0, "text", [["a b c", "one two"]])
    wanted = wanted.append_column("n", [[1, None]])
    assert opwright.apply(steps, table).equals(wanted)
    frame = opwright.apply(steps, pl.from_arrow(table))
    assert frame.equals(pl.from_arrow(wanted)) and frame.schema == pl.from_arrow(wanted).schema


def test_a_dataset_keeps_its_features(steps):
    labels = datasets.ClassLabel(names=["no", "yes"])
    dataset = datasets.Dataset.from_dict({"text": ["x y", *TEXTS], "label": [0, 1, 0, 1]})
    dataset = dataset.cast_column("label", labels).select([1, 2, 3]).with_format("numpy")
    result = opwright.apply(steps, dataset)
    assert result.features["label"] == labels
    assert result.to_dict() == {"text": ["a b c", "one two"], "label": [1, 1], "n": [1, None]}


def test_apply_takes_a_result_a_loaded_operator_and_a_chain(model):
    model.replies = [fenced(RIGHT)]
    result = opwright.write("count the words", ROWS)
    assert [row["n"] for row in opwright.apply(result, ROWS)] == [2, 1, 4]
    Path("words.txt").write_text("three\n")
    listed = opwright.load("drop_listed_words", words="words.txt")
    lower = opwright.load("lower_text")
    assert [row["id"] for row in opwright.apply([result, lower >> listed], ROWS)] == [1, 3]
    lower.input_key = lower.output_key = "name"
    assert opwright.apply(lower, [{"name": "A"}]) == [{"name": "a"}]
    failed = opwright.check(step_file("bad.py", "map", "return 1 / 0"), ROWS)
    with pytest.raises(opwright.InputError, match="has passed"):
        opwright.apply(failed, ROWS)


def test_rows_never_go_to_another_model_than_the_one_that_was_loaded():
    step_file("asks.py", "map", 'return {"m": self.llm_serving.generate(row["text"])}')
    own = opwright.load("asks.py", llm_serving=opwright.ModelServing("mine"))
    with pytest.raises(opwright.InputError, match="llm_serving of its own"):
        opwright.apply(own, ROWS)
    assert isinstance(pickle.loads(pickle.dumps(own)).llm_serving, opwright.ModelServing)


def test_a_loaded_operator_works_in_several_processes():
    count = step_file("count.py", "map", 'return {"n": len(row["text"].split())}')
    chain = opwright.load(count) >> opwright.load("keep_in_range", input_key="n", minimum=2)
    operator = opwright.load(count)
    Path(count).unlink()
    assert [row["n"] for row in pickle.loads(pickle.dumps(chain))(ROWS)] == [2, 4]
    mapped = datasets.Dataset.from_list(ROWS).map(operator.map, num_proc=2)
    assert list(mapped["n"]) == [2, 1, 4]


def test_a_notebook_gets_a_table_in_which_rows_stay_text():
    rows = [{"text": "<script>A</script>"}]
    for shown in (opwright.apply("lower_text", rows), opwright.check("lower_text", rows)):
        page = shown._repr_html_()
        assert "<th>text</th>" in page and "&lt;script&gt;a" in page and "<script" not in page


TYPED = pa.table(
    {
        "text": ["One", "Two"],
        "at": pa.array([datetime(2024, 1, 2, 3, 4, 5, 6), None], pa.timestamp("us", "UTC")),
        "day": [date(2024, 1, 2), None],
        "time": [time(3, 4), None],
        "took": [timedelta(seconds=1.5), None],
        "price": pa.array([Decimal("1.50"), None], pa.decimal128(3, 2)),
        "small": pa.array([1, 2], pa.int8()),
        "single": pa.array([0.1, 0.2], pa.float32()),
        "raw": [b"\xff", None],
        "nested": [{"on": date(2024, 1, 2)}, None],
    }
)


@pytest.mark.parametrize("make", [lambda t: t, pa.Table.to_pandas, pl.from_arrow, datasets.Dataset])
@pytest.mark.parametrize("use", ["lower_text", "job.yaml"])
def test_a_frames_untouched_columns_keep_their_types_in_parquet(make, use):
    job_file("lower_text")
    opwright.apply(use, make(TYPED), "out.parquet")
    written = pq.read_table("out.parquet")

    assert written.to_pydict() == TYPED.to_pydict() | {"text": ["one", "two"]}
    assert [written[name].type for name in ("small", "single")] == [pa.int8(), pa.float32()]


def test_a_column_of_no_one_type_costs_the_others_nothing():
    days = pd.date_range("2024-01-01", periods=2, name="day")
    frame = pd.DataFrame({"text": ["A", "B"], "mixed": [1, "x"], "empty": [{}, {}]}, days)
    opwright.apply("lower_text", frame, "out.parquet")

    assert pq.read_table("out.parquet")["day"].to_pylist() == list(days)
