from pathlib import Path

import pytest

import opwright
from tests.helpers import ROWS, jsonl
from tests.jobs.shop import job_file, step_file


def outcomes(found):
    return [step.outcome for step in found.steps]


def test_a_row_is_followed_into_its_total(cli, shop):
    found = opwright.trace("job.yaml", line=4)
    assert outcomes(found) == ["changed", "unchanged", "unchanged", "merged"]
    assert [(c.field, c.change, c.after) for c in found.steps[0].changes] == [
        ("amount", "added", 7)
    ]
    assert found.steps[3].rows == [{"name": "Ada", "total": 17}] and found.reaches == ["output"]
    assert "amount added: 7" in cli("trace", "job.yaml", "--line", 4).out


def test_only_who_asks_for_dropped_rows_hears_that_a_total_lists_none(cli, shop):
    traced = cli("trace", "job.yaml", "--line", 4)
    assert traced.status == 0 and "--dropped" not in traced.err

    files = ("--data", "orders.csv", "--out", "out.jsonl", "--dropped", "dropped.jsonl")
    applied = cli("apply", "job.yaml", *files)
    assert "total makes new rows, so --dropped cannot list" in applied.err


def test_it_says_what_dropped_a_row_and_why(shop):
    unpaid = opwright.trace("job.yaml", line=3)
    assert outcomes(unpaid) == ["changed", "dropped", "not reached", "not reached"]
    assert unpaid.steps[1].decided_by == {"status": "open"} and not unpaid.reaches
    assert unpaid.steps[1].options == {"wanted": "paid"}
    repeat = opwright.trace("job.yaml", line=5).steps[2]
    assert (repeat.outcome, repeat.duplicate_of.file, repeat.duplicate_of.line) == (
        "dropped",
        "orders.csv",
        2,
    )
    free = opwright.trace("job.yaml", line=6).steps[0]
    assert free.outcome == "set aside" and "no price" in free.reason


def test_a_row_is_found_by_its_id_in_any_file_and_a_join_names_the_key(cli, shop):
    Path("more.csv").write_text("order,customer,price,status\nb1,c9,$3,paid\nb2,c1,free,paid\n")
    both = ("--data", "orders.csv", "--data", "more.csv")
    said = cli("trace", "job.yaml", *both, "--where", "order=b1").out

    assert "Line 2 of more.csv" in said and 'customer "c9" has no partner in "customers"' in said
    assert "no price" in cli("trace", "job.yaml", *both, "--where", "order=b2").out
    assert "Did you mean order?" in cli("trace", "job.yaml", "--where", "ordr=b1").err
    assert opwright.trace("job.yaml", where={"order": "a3"}).line == 4


def test_a_row_is_followed_through_a_sort_and_a_split():
    turn = step_file("turn.py", "transform", "return list(rows)[::-1]")
    split = step_file("split.py", "expand", 'return [{"w": w} for w in row["text"].split()]')
    short = step_file("short.py", "keep", 'return row["w"] != "two"')
    found = opwright.trace(job_file(turn, split, short), ROWS, line=1)
    assert [step.rows_out for step in found.steps] == [1, 2, 1]
    assert found.steps[2].rows == [{"w": "One"}] and found.steps[2].decided_by == {"w": "two"}


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ("return [{**row, 'text': row['text'] + '!'} for row in rows][::-1]", ("rows.jsonl", 2)),
        # this id is a new one, though a row had it
        ("yield {'id': 1, 'text': 'b!'}", ("the output of changes", 1)),
    ],
)
def test_a_row_that_a_stream_changed_keeps_its_line_if_that_is_certain(body, place):
    jsonl(Path("rows.jsonl"), [{"id": n, "text": text} for n, text in enumerate("abcd", 1)])
    picky = step_file("picky.py", "keep", 'assert row["text"] != "b!"\nreturn True')
    job = job_file(step_file("changes.py", "transform", body), picky)
    with pytest.warns(UserWarning):
        (reject,) = opwright.apply(job, "rows.jsonl", keep_going=True).rejects

    assert (reject["file"], reject["line"]) == place


def test_a_row_is_followed_through_a_stream_that_changes_every_row():
    share = "rows = list(rows)\nreturn [{**row, 'n': row['n'] / len(rows)} for row in rows]"
    rows = [{"id": f"r{n}", "n": n} for n in (10, 20)]
    found = opwright.trace(job_file(step_file("share.py", "transform", share)), rows, line=2)

    assert found.steps[0].rows == [{"id": "r20", "n": 10}]


def test_one_row_costs_one_call(model):
    model.fallback = lambda prompt: "fine"
    asks = step_file("asks.py", "map", 'return {"m": self.llm_serving.generate(row["text"])}')
    jsonl(Path("rows.jsonl"), [{"text": str(n)} for n in range(50)])
    assert opwright.trace(job_file(asks), "rows.jsonl", line=7).steps[0].rows[0]["m"] == "fine"
    assert len(model.requests) == 1
    with pytest.raises(opwright.ApplyError, match="Apply the job first"):
        opwright.trace(job_file(asks, "dedup_exact"), "rows.jsonl", line=7, max_calls=3)


@pytest.mark.parametrize("line", [1, 99])
def test_a_line_with_no_row_is_refused(cli, shop, line):
    done = cli("trace", "job.yaml", "--line", line)
    assert done.status == 2 and f"starts on line {line}" in done.err


def test_a_row_that_a_sample_left_out_is_dropped():
    every_second = step_file("half.py", "transform", "return list(rows)[1::2]")
    found = opwright.trace(job_file(every_second), [{"n": n} for n in range(9)], line=1)
    assert outcomes(found) == ["dropped"] and not found.reaches


def test_after_apply_it_shows_what_that_run_drew():
    jsonl(Path("rows.jsonl"), ROWS)
    job = job_file(step_file("tag.py", "map", 'return {"tag": uuid.uuid4().hex}', "import uuid"))
    rows = opwright.apply(job, "rows.jsonl")
    assert opwright.trace(job, "rows.jsonl", line=2).steps[0].rows == [rows[1]]


def test_a_row_that_decides_a_columns_type_is_only_in_its_own_total():
    Path("p.csv").write_text("city,price\nOslo,12.50\nRome,5\nOslo,7\nBern,3\nRome,1\n")
    job = job_file({"use": "aggregate_rows", "set": {"by": "city", "sum_of": "price"}})
    (step,) = opwright.trace(job, "p.csv", line=2).steps
    assert step.outcome == "merged" and [row["city"] for row in step.rows] == ["Oslo"]


@pytest.mark.parametrize("filler", [None, 0, "n/a"])
def test_a_row_that_brings_a_column_is_not_in_the_rows_that_are_filled_up(filler):
    Path("l.csv").write_text("id,name,value\n1,a,5\n1,rare,6\n2,a,7\n3,a,8\n4,a,9\n")
    wide = step_file(
        "wide.py",
        "transform",
        f"""
        cells = {{(row["id"], row["name"]): row["value"] for row in rows}}
        for id in sorted({{id for id, _ in cells}}):
            yield {{"id": id}} | {{name: cells.get((id, name), {filler!r}) for _, name in cells}}
        """,
    )
    job = job_file(wide, step_file("rest.py", "keep", 'return row["id"] != "1"'))
    found = opwright.trace(job, "l.csv", line=3)
    assert found.steps[0].rows == [{"id": "1", "a": "5", "rare": "6"}]
    assert outcomes(found) == ["merged", "dropped"] and found.reaches == []
