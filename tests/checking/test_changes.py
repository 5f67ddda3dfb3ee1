import json

import pytest

from opwright.checking.changes import kind_of, runs_of, telling
from opwright.checking.evidence import Evidence, Run
from opwright.checking.matching import miss
from opwright.checking.preview import make_preview
from opwright.data.examples import Example

A, B, C = ({"id": n, "name": name} for n, name in ((1, "Cy"), (2, "Ann"), (3, "Bo")))
PARIS = [{"city": "Paris", "sold": 1}, {"city": "Paris", "sold": 4}, {"city": "Rome", "sold": 9}]


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ([A, A, B], [A, B], "row 10: kept, row 20: dropped, row 30: kept"),
        ([A, B, A], [B, A], "row 10: dropped, row 20: kept, row 30: kept"),
        ([A, B, C], [C, A], "row 30: moved, row 10: moved, row 20: dropped"),
        ([A, B], [B | {"rank": 1}, A | {"rank": 2}], "row 20: changed, row 10: changed"),
        ([A, B], [B | {"id": 1}, A | {"id": 2}], "row 20: changed, row 10: changed"),
        ([A, B], [B | {"name": "ANN"}], "row 10: dropped, row 20: changed"),
        ([A, B], [{"upper": "ANN"}, {"upper": "CY"}], "output 1: made, output 2: made"),
        ([A, B], [A, B, {"total": 3}], "row 10: kept, row 20: kept, output 3: made"),
        (PARIS, [{"city": "Paris", "sum": 5}, {"city": "Rome", "sum": 9}], "output 1: made, output 2: made"),
    ],
    ids=["dedup", "keep last", "sort", "rank", "renumber", "edit", "no key", "total", "group"],
)  # fmt: skip
def test_a_streams_rows_are_followed_by_their_content(before, after, told):
    stream = Run("the sample", before, after, lines=[10, 20, 30])
    runs = runs_of(Evidence("StreamOperator", sample=[stream]))
    assert ", ".join(f"{run.label}: {kind_of(run)}" for run in runs) == told


def test_a_rare_outcome_is_among_the_first_rows_shown():
    assert telling([Run("", [A], [B])] * 30 + [Run("", [A])], 3) == [0, 1, 30]


def test_the_preview_of_a_wide_row_has_the_fields_that_were_read_and_made():
    wide = {f"field {n}": n for n in range(200)}
    runs = [Run("", [wide], [wide | {"sum": 7}], line=line) for line in range(5, 25)]
    first, *_ = make_preview(Evidence("MapOperator", sample=runs, reads=["field 150"]))
    assert (first.line, first.outcome, first.before["field 150"]) == (5, "changed", 150)
    assert first.after[0]["sum"] == 7


def test_the_preview_of_a_long_chat_has_turns_that_can_be_read():
    row = {"id": 1, "messages": [{"role": "user", "content": "Hello there. " * 50}] * 30}
    preview = make_preview(Evidence("MapOperator", sample=[Run("", [row], [row | {"n": 1}])] * 9))
    assert preview[0].before["messages"][0]["content"].startswith("Hello there.")
    assert preview[0].after[0]["n"] == 1


def test_a_missed_stream_example_names_the_rows_that_differ():
    rows = [{"id": n} | {f"field {k}": "some text" for k in range(6)} for n in range(12)]
    said = miss(Example(input=rows, output=rows[:10]), Run("", rows, rows[:9] + rows[10:]))
    lacks, surplus = json.dumps(rows[9:10]), json.dumps(rows[10:])
    assert said == f"expected 10 rows, got 11 rows; it lacks {lacks}; it should not give {surplus}"
