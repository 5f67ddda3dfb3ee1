import json
import os
import signal
import subprocess
import sys
import time
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

import opwright
from opwright.pipelines.kept import kept_folder, size_of
from tests.helpers import ROWS, edit_unseen, jsonl, read_jsonl
from tests.jobs.shop import PAID, QUERY, TOTAL, TOTALS, edit, job_file, step_file

APPLY = ("apply", "job.yaml", "--data", "orders.csv", "--out", "out.jsonl")


def kept(summary):
    return [step["kept"] for step in summary["operators"]]


def test_it_counts_each_step_and_says_what_made_the_output(cli, shop):
    summary = cli(*APPLY, "--dropped", "dropped.jsonl", "--json").json
    assert read_jsonl("out.jsonl") == TOTALS
    names = ("name", "rows_in", "rows_out", "dropped", "rejected")
    assert [tuple(step[name] for name in names) for step in summary["operators"]] == [
        ("amount", 6, 5, 0, 1),
        ("paid", 5, 4, 1, 0),
        ("dedup_exact", 4, 3, 1, 0),
        ("total", 3, 2, 1, 0),
    ]
    assert all(step["seconds"] > 0 for step in summary["operators"])
    (reject,) = read_jsonl("out.rejects.jsonl")
    assert (reject["file"], reject["line"], reject["step"]) == ("orders.csv", 6, 1)
    unpaid, repeat = read_jsonl("dropped.jsonl")
    assert (unpaid["file"], unpaid["line"], unpaid["step"]) == ("orders.csv", 3, 2)
    assert (repeat["line"], repeat["duplicate_of"]["line"], repeat["step"]) == (5, 2, 3)

    record = json.loads(Path(summary["record"]).read_text())
    assert record["opwright"] == opwright.__version__ and record["summary"]["rows_out"] == 2
    assert record["inputs"][0]["path"] == "orders.csv" and len(record["inputs"][0]["sha256"]) == 64
    assert record["steps"][2]["set"] == {"input_key": "order"}
    cli("apply", "steps/paid.py", *APPLY[2:])
    assert not Path(summary["record"]).exists()


def test_only_a_changed_step_and_those_after_it_run_again(cli, shop):
    assert kept(cli(*APPLY, "--json").json) == [False] * 4
    assert kept(cli(*APPLY, "--json").json) == [True] * 4
    assert read_jsonl("out.jsonl") == TOTALS and len(read_jsonl("out.rejects.jsonl")) == 1
    assert kept(cli(*APPLY, "--set", "wanted=open", "--json").json) == [True, False, False, False]
    assert read_jsonl("out.jsonl") == [{"name": "Bo", "total": 5}]
    edit_unseen("customers.csv", b"Ada", b"Eve")
    assert kept(cli(*APPLY, "--json").json) == [True, True, True, False]
    edit_unseen("orders.csv", b"$7", b"$8")
    cli(*APPLY)
    assert read_jsonl("out.jsonl")[1] == {"name": "Eve", "total": 18}
    assert kept(cli(*APPLY, "--fresh", "--json").json) == [False] * 4


@pytest.mark.parametrize(
    ("value", "kept_today", "kept_tomorrow"),
    [
        ("age(cast(born as date))", True, False),
        ("today ()", True, False),
        ("ago(interval 1 day)", False, False),
        ("transaction_timestamp()", False, False),
        ("pg_postmaster_start_time()", False, False),
        ("(select 1 as wage from (values (1)) as page(n))", True, True),
    ],
)
def test_a_query_that_reads_the_clock_runs_again(monkeypatch, value, kept_today, kept_tomorrow):
    Path("people.csv").write_text("born\n2000-01-01\n")
    Path("q.py").write_text(TOTAL.replace(QUERY, f"select ({value})::text as v from rows"))

    def is_kept():
        return opwright.apply(job_file("q.py"), "people.csv", "o.jsonl").operators[0].kept

    assert [is_kept(), is_kept()] == [False, kept_today]
    monkeypatch.setattr("opwright.pipelines.keys.date", SimpleNamespace(today=lambda: date.max))
    assert is_kept() == kept_tomorrow


def test_editing_the_output_does_not_change_what_is_kept(cli, shop):
    cli(*APPLY)
    with Path("out.jsonl").open("r+") as file:
        file.write('{"name":"XXX"')
    cli(*APPLY)
    assert read_jsonl("out.jsonl") == TOTALS


def test_no_model_call_is_paid_twice(cli, model):
    model.fallback = lambda prompt: str(len(prompt))
    Path("paid.py").write_text(PAID)
    rows = [{"text": "x" * n, "status": "paid" if n % 2 else "open"} for n in range(1, 7)]
    jsonl(Path("rows.jsonl"), rows)
    asks = step_file("asks.py", "map", 'return {"n": int(self.llm_serving.generate(row["text"]))}')
    job = job_file("paid.py", asks, {"use": "keep_in_range", "set": {"input_key": "n"}})

    def numbers(*flags):
        assert cli("apply", job, "--data", "rows.jsonl", "--out", "o.jsonl", *flags).status == 0
        return [row["n"] for row in read_jsonl("o.jsonl")]

    assert numbers("--set", "maximum=9") == [1, 3, 5] and len(model.requests) == 3
    assert numbers("--set", "maximum=3") == [1, 3] and len(model.requests) == 3
    # an earlier step lets more rows through, and only those are new to the model
    edit("paid.py", 'row.get("status") == self.wanted', 'len(row["text"]) != 2')
    assert numbers("--set", "maximum=9") == [1, 3, 4, 5, 6] and len(model.requests) == 5


def test_a_step_that_is_renamed_moved_or_reworded_pays_for_nothing_again(model):
    model.fallback = lambda prompt: prompt.upper()
    data = jsonl(Path("rows.jsonl"), ROWS)
    asking = 'return {"%s": self.llm_serving.generate("%s " + row["text"])}'
    mood = {"use": step_file("mood.py", "map", asking % ("m", "Mood"))}
    topic = {"use": step_file("topic.py", "map", asking % ("t", "Topic"))}
    first = opwright.apply(job_file(mood, topic), data)

    assert opwright.apply(job_file(mood | {"name": "a"}, topic | {"name": "b"}), data) == first
    # they trade places and names, so each gets other rows
    assert opwright.apply(job_file(topic | {"name": "a"}, mood | {"name": "b"}), data) == first
    reworded = step_file("new.py", "map", asking % ("feeling", "Mood"))
    assert opwright.apply(job_file(reworded), data)[0]["feeling"] == first[0]["m"]
    assert len(model.requests) == 6
    opwright.apply(job_file(mood | {"name": "c"}), data, fresh=True)
    assert len(model.requests) == 9


@pytest.mark.parametrize("later_name", ["asks", "renamed"])
def test_a_fresh_run_replaces_only_the_answers_that_it_asked_for(model, later_name):
    data = jsonl(Path("rows.jsonl"), ROWS)
    asking = 'return {"said": self.llm_serving.generate("%s " + row["text"])}'
    mood = {"use": step_file("mood.py", "map", asking % "Mood"), "name": "asks"}
    topic = {"use": step_file("topic.py", "map", asking % "Topic"), "name": "asks"}
    model.fallback = lambda prompt: "old"
    opwright.apply(job_file(mood), data)
    model.fallback = lambda prompt: "new"
    opwright.apply(job_file(topic), data, fresh=True)
    for _ in range(2):
        assert opwright.apply(job_file(mood), data, limit=1, fresh=True)[0]["said"] == "new"
    assert len(model.requests) == 8

    jsonl(data, [*ROWS, {"text": "one more"}])
    rows = opwright.apply(job_file(mood | {"name": later_name}), data)
    assert [row["said"] for row in rows] == ["new", "old", "old", "new"]
    assert len(model.requests) == 9


def test_two_steps_that_ask_for_chance_keep_answers_of_their_own(model):
    model.replies = ["heads", "tails"]
    data = jsonl(Path("rows.jsonl"), ROWS[:1])
    toss = step_file("toss.py", "map", 'return {"side": self.llm_serving.generate("Toss")}')
    for one, two in (("a", "b"), ("c", "d")):
        steps = [{"use": toss, "name": name, "from": "data"} for name in (one, two)]
        job = job_file(*steps, outputs={"one": one, "two": two})
        opwright.apply(job, data, "o.jsonl", model_options={"temperature": 1})
        assert [read_jsonl(f"o.{n}.jsonl")[0]["side"] for n in ("one", "two")] == ["heads", "tails"]


def test_a_step_reads_an_earlier_result_and_there_are_named_outputs(cli, shop):
    count = step_file("count.py", "transform", 'yield {"n": sum(1 for _ in rows)}')
    Path("share.py").write_text(
        "from opwright import MapOperator\n"
        "class Share(MapOperator):\n"
        "    def __init__(self, counted=''):\n        pass\n"
        "    def map(self, row):\n        return {'of': self.tables['counted'][0]['n']}\n"
    )
    job = job_file(
        count,
        {"use": "share.py", "from": "data", "tables": {"counted": "count"}},
        {"use": "steps/paid.py"},
        {"use": "steps/paid.py", "name": "unpaid", "from": "share", "set": {"wanted": "open"}},
        outputs={"paid": "paid", "open": "unpaid"},
    )
    summary = cli("apply", job, "--data", "orders.csv", "--out", "o.csv.gz", "--json").json
    assert summary["outputs"] == {"paid": "o.paid.csv.gz", "open": "o.open.csv.gz"}
    (row,) = opwright.apply("pick_fields", "o.open.csv.gz", options={"keys": ["order", "of"]})
    assert row == {"order": "a2", "of": "6"} and summary["rows_out"] == 6
    assert "named outputs" in cli("apply", job, "--data", "orders.csv", "--out", "-").err
    assert "with --limit" in cli("apply", job, "--data", "orders.csv", "--estimate").err


def test_a_field_has_one_parquet_type_in_all_the_outputs():
    pq = pytest.importorskip("pyarrow.parquet")
    rows = [
        {"id": 1, "score": 2.5, "note": "hi", "turns": [{"text": "a", "by": "Bo"}], "tags": [1]},
        {"id": 2, "score": 4, "note": None, "turns": [{"text": "b"}], "tags": []},
    ]
    steps = [
        {"use": step_file(f"{name}.py", method, body), "from": "data"}
        for name, method, body in (
            ("one", "keep", 'return row["id"] == 1'),
            ("two", "keep", 'return row["id"] == 2'),
            ("other", "transform", 'yield {"score": "high", "tags": None, "turns": ["a"]}'),
        )
    ]
    data = jsonl(Path("rows.jsonl"), rows)
    opwright.apply(
        job_file(*steps, outputs={n: n for n in ("one", "two", "other")}), data, "o.parquet"
    )
    one, two, other = (pq.read_schema(f"o.{name}.parquet") for name in ("one", "two", "other"))
    assert one.equals(two, check_metadata=True) and two.field("score").type == "double"
    assert other.field("score").type == "string" and other.field("tags") == one.field("tags")
    assert (
        opwright.apply(
            "dedup_exact", ["o.one.parquet", "o.two.parquet"], options={"input_key": "id"}
        )
        == rows
    )


def test_a_reject_after_a_stream_and_an_expand_has_the_line_of_its_own_file():
    jsonl(Path("a.jsonl"), ROWS[:2])
    jsonl(Path("b.jsonl"), ROWS[2:])
    turn = step_file("turn.py", "transform", 'return [r | {"x": 1} for r in rows][::-1]')
    split = step_file("split.py", "expand", 'return [{"w": w} for w in row["text"].split()]')
    picky = step_file(
        "picky.py", "map", 'if row["w"] in "c two":\n    raise RejectRow("no")\nreturn {}'
    )
    with pytest.warns(UserWarning):
        rows = opwright.apply(job_file(turn, split, picky), ["a.jsonl", "b.jsonl"])
    assert [(r["file"], r["line"]) for r in rows.rejects] == [("b.jsonl", 1), ("a.jsonl", 1)]


def test_a_misspelt_field_in_a_later_step_writes_nothing(cli, shop):
    done = cli(*APPLY, "--set", "input_key=ordr")
    assert done.status == 2 and "order" in done.err
    assert not list(Path().glob("*out*"))


def test_kept_results_stay_within_their_limit_and_can_be_cleared(cli, shop, monkeypatch):
    def size():
        return sum(map(size_of, kept_folder().iterdir()))

    monkeypatch.setenv("OPWRIGHT_KEPT_SIZE", "2KB")
    cli(*APPLY)
    cli(*APPLY, "--set", "wanted=open")
    assert 0 < size() <= 2048 and kept_folder().stat().st_mode & 0o077 == 0
    assert "Deleted" in cli("clear").out and size() == 0


def test_a_killed_run_goes_on_from_its_last_finished_step(cli, shop, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_KEPT_SIZE", "0")
    slow = step_file("slow.py", "transform", "time.sleep(9)\nreturn rows", "import time")
    job_file("steps/paid.py", slow)
    running = subprocess.Popen([sys.executable, "-m", "opwright", *APPLY], start_new_session=True)
    while len(list(Path().glob(".out*/steps/*/rows.jsonl"))) < 2:
        assert running.poll() is None
        time.sleep(0.02)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    assert not Path("out.jsonl").exists()
    edit(slow, "sleep(9)", "sleep(0)")
    assert kept(cli(*APPLY, "--json").json) == [True, False]
    assert len(read_jsonl("out.jsonl")) == 5 and not list(Path().glob(".out*"))


def test_parquet_types_survive_a_job():
    import datetime

    import pyarrow as pa
    import pyarrow.parquet as pq

    days = [datetime.date(2024, 1, 2), datetime.date(2024, 1, 1)]
    table = pa.table({"day": days, "x": pa.array([1.5, 2], pa.float32()), "text": ["B", "A"]})
    pq.write_table(table, "in.parquet")
    job = job_file("lower_text", {"use": "sort_rows", "set": {"input_key": "text"}})
    opwright.apply(job, "in.parquet", "out.parquet")
    out = pq.read_table("out.parquet")
    assert out.schema == table.schema and out["day"].to_pylist() == days[::-1]


def test_load_gives_the_same_rows(shop):
    rows = opwright.apply(
        "pick_fields", "orders.csv", options={"keys": ["order", "customer", "price", "status"]}
    )
    with pytest.warns(UserWarning, match="no price"):
        assert list(opwright.load("job.yaml")(rows)) == TOTALS


def test_a_step_that_reads_the_time_always_runs(shop):
    job = job_file(step_file("t.py", "map", 'return {"at": time.time()}', "import time"))
    assert opwright.apply(job, "orders.csv") != opwright.apply(job, "orders.csv")


def test_a_row_that_ran_out_of_time_is_tried_again(cli, shop):
    body = 'time.sleep(9 if row["order"] == "a2" else 0)\nreturn {}'
    job_file(step_file("slow.py", "map", body, "import time"))
    assert cli(*APPLY, "--timeout", 0.5, "--json").json["rejected"] == 1
    assert not list(kept_folder().glob("*"))


def test_an_unreadable_line_counts_once_however_many_steps_read_it(cli):
    Path("rows.jsonl").write_text('{"text": "A"}\nbroken\n')
    job = job_file("lower_text", {"use": "tidy_whitespace", "from": "data"})
    summary = cli("apply", job, "--data", "rows.jsonl", "--out", "o.jsonl", "--json").json
    assert (summary["rows_in"], summary["rejected"]) == (2, 1)
    assert len(read_jsonl("o.rejects.jsonl")) == 1


def test_the_output_cannot_replace_the_jobs_expected_file(cli, shop):
    Path("e.csv").write_text("made,by\nhand,once\n")
    edit("job.yaml", "steps:", "expect: e.csv\nsteps:")
    assert cli(*APPLY[:-1], "e.csv").status == 2 and "hand" in Path("e.csv").read_text()


def test_the_output_cannot_replace_a_file_that_the_job_reads_through_a_glob(cli, shop):
    paid = {"use": "steps/paid.py"}
    for step, fields in ((paid | {"data": "cust*.csv"}, {}), (paid, {"data": "cust*.csv"})):
        job_file(step, **fields)
        assert "already used" in cli(*APPLY[:-1], "customers.csv").err


def test_the_jobs_types_hold_in_a_chain_and_beside_those_of_the_command(cli):
    Path("n.csv").write_text("a,b,text\n1,2,X\n")
    job = job_file("lower_text", read={"types": {"a": "int"}})
    done = cli("apply", job, "tidy_whitespace", "--data", "n.csv", "--type", "b=int", "--out", "-")
    assert done.json == {"a": 1, "b": 2, "text": "x"}


def test_an_output_that_is_edited_in_place_changes_no_other_and_no_later_one():
    data, job = jsonl(Path("rows.jsonl"), [{"text": "A"}]), job_file("lower_text")
    for name in ("one.jsonl", "two.jsonl"):
        opwright.apply(job, data, name)
    with Path("one.jsonl").open("r+b") as file:
        file.write(b'{"text":"x"}')
    opwright.apply(job, data, "three.jsonl")

    assert read_jsonl("two.jsonl") == read_jsonl("three.jsonl") == [{"text": "a"}]
