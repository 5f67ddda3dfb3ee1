"""Streams and tables that spill to disk, and the rows that they leave out."""

import json
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import opwright
from opwright.operators import streams
from tests.tables.making import CUSTOMERS, rows_in, save, table_operator


@pytest.mark.parametrize("reverse", [False, True])
def test_a_sort_on_disk_is_a_stable_sort(monkeypatch, reverse):
    monkeypatch.setattr(streams, "_RUN_BYTES", 2000)
    monkeypatch.setattr(streams, "_MOST_RUNS", 4)
    chance = random.Random(0)
    rows = [{"key": chance.randrange(20), "at": at} for at in range(300)]
    found = opwright.sorted_on_disk(((row["key"], row) for row in rows), reverse)

    assert list(found) == sorted(rows, key=lambda row: row["key"], reverse=reverse)


def test_a_dict_on_disk_keeps_the_latest_value_in_the_sandbox():
    source = (
        "import opwright\nfrom opwright.operators import streams\nstreams._MOST_IN_MEMORY = 3\n"
        "class Last(opwright.StreamOperator):\n    def transform(self, rows):\n"
        "        seen = opwright.DiskDict()\n        for at, row in enumerate(rows):\n"
        "            yield {'last': seen.get(row['k'])}\n            seen[row['k']] = at\n"
    )
    rows = opwright.apply(save("op.py", source), [{"k": k} for k in [*"abcdaebca", 1, "1", 1]])

    assert [row["last"] for row in rows] == [*[None] * 4, 0, None, 1, 2, 4, None, None, 9]


def test_rows_larger_than_memory_are_sorted_and_keep_their_spelling():
    lines = [f'{{"value":{n * 37 % 3000}.10,"text":"{"x" * 50_000}"}}\n' for n in range(3000)]
    opwright.apply("sort_rows", save("in.jsonl", "".join(lines)), "out.jsonl", memory="128MB")

    with Path("out.jsonl").open() as out:
        assert [line.partition(",")[0] for line in out] == [
            f'{{"value":{n}.10' for n in range(3000)
        ]


@pytest.mark.parametrize("name", ["dedup_exact", "dedup_similar"])
def test_a_dedup_says_which_row_each_dropped_one_repeats(name):
    texts = ["the first of the texts", "quite another one", "the first of the texts"]
    rows = [{"id": at, "text": text} for at, text in enumerate(texts)]
    data = save("in.jsonl", "\n" + Path(save("rows.jsonl", rows)).read_text())
    opwright.apply(name, data, "out.jsonl", dropped="dropped.jsonl")

    (entry,) = rows_in("dropped.jsonl")
    assert (entry["line"], entry["operator"], entry["row"]) == (4, name, rows[2])
    assert entry["duplicate_of"] == {"file": "in.jsonl", "line": 2, "row": rows[0]}


def test_dropped_holds_what_a_join_and_a_stream_left_out():
    rows = [{"id": "c1", "n": 1}, {"id": "zz", "n": 9}, {"id": "c2", "n": 5}, {"id": "c1", "n": 1}]
    options = {"keep_unmatched": False, "input_key": "n", "count": 2}
    files = {"other": save("customers.csv", CUSTOMERS)}
    steps, data = ["join_tables", "top_rows"], save("in.jsonl", rows)
    opwright.apply(steps, data, "out.jsonl", options=options, files=files, dropped="dropped.jsonl")

    assert [(e["operator"], e["file"], e["line"]) for e in rows_in("dropped.jsonl")] == [
        ("join_tables", "in.jsonl", 2),
        ("top_rows", "the output of join_tables", 3),
    ]


def test_rows_that_a_join_lost_are_counted_though_it_repeated_as_many():
    data, other = save("in.csv", "id,v\n1,a\n2,b\n"), save("other.csv", "id,w\n1,x\n1,y\n")
    given = {"options": {"keep_unmatched": False}, "files": {"other": other}}
    summary = opwright.apply("join_tables", data, "out.jsonl", dropped="dropped.jsonl", **given)

    assert (summary.rows_out, summary.dropped, len(rows_in("dropped.jsonl"))) == (2, 1, 1)


def test_dropped_holds_the_copies_of_a_row_that_came_out_with_a_new_field():
    save("op.py", table_operator("select distinct *, 1 as one from rows"))
    opwright.apply("op.py", save("in.jsonl", [{"a": 1}] * 3), "out.jsonl", dropped="d.jsonl")

    assert [entry["line"] for entry in rows_in("d.jsonl")] == [2, 3]


def test_a_row_that_was_made_like_another_is_not_called_dropped():
    save("op.py", table_operator("select coalesce(v, 1) as v from rows"))
    data = save("in.jsonl", [{"v": 1}, {"v": None}])
    summary = opwright.apply("op.py", data, "out.jsonl", dropped="d.jsonl")

    assert (summary.rows_out, summary.dropped, rows_in("d.jsonl")) == (2, 0, [])


def test_rows_that_went_into_a_total_are_not_called_dropped(cli):
    data = save("in.jsonl", [{"group": "a", "n": 1}, {"group": "a", "n": 2}])
    done = cli("apply", "aggregate_rows", "--data", data, "--out", "o.csv", "--dropped", "d.jsonl")

    assert done.status == 0 and rows_in("d.jsonl") == []
    assert "makes new rows" in done.err


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_table_step_leaves_no_output_and_its_files_go_with_the_next_run(stop):
    endless = "select count(*) as n from rows, range($size) where hash(range, a) = 0"
    save("op.py", table_operator(endless, "size=1"))
    command = ["apply", "op.py", "--data", save("in.jsonl", [{"a": 1}]), "--out", "out.jsonl"]
    with subprocess.Popen(
        [sys.executable, "-m", "opwright", *command, "--set", f"size={10**15}"],
        # a job in the background starts with this signal ignored
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while not list(Path().glob(".out.jsonl.opwright/scratch/*/*/0.jsonl")):
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(stop)
    assert not Path("out.jsonl").exists()
    assert bool(list(Path().glob(".out*/scratch/*"))) == (stop == signal.SIGKILL)

    opwright.apply("op.py", "in.jsonl", "out.jsonl")
    assert json.loads(Path("out.jsonl").read_text()) == {"n": 0}
    assert not list(Path().glob(".out*"))


@pytest.mark.parametrize("flags", ["op.py", "dedup_exact --dropped small/d.jsonl"])
def test_a_full_disk_is_named_and_leaves_nothing(flags):
    save("op.py", table_operator("from rows"))
    save("in.jsonl", [{"text": "x" * 1000}] * 5000)
    Path("small").mkdir()
    mount = ["unshare", "--mount", "--map-root-user", "mount", "-t", "tmpfs", "none", "small"]
    if not shutil.which("unshare") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("no small disk can be mounted here")
    apply = f"{sys.executable} -m opwright apply {flags} --data in.jsonl --out small/out.jsonl"
    script = f"mount -t tmpfs -o size=1m none small; {apply}; ls -A small >left"
    done = subprocess.run([*mount[:3], "sh", "-c", script], capture_output=True, text=True)

    assert f"has filled the disk of {Path('small').absolute()}," in done.stderr, done.stderr
    assert Path("left").read_text() == ""


def test_a_table_operator_has_no_more_memory_than_any_other():
    source = table_operator("from rows").replace("return", "bytearray(400 << 20); return")

    with pytest.raises(opwright.ApplyError, match="MemoryError|400 MB"):
        opwright.apply(save("op.py", source), [{"a": 1}], memory="400MB")
    assert opwright.apply("op.py", [{"a": 1}], memory="600MB") == [{"a": 1}]


@pytest.mark.parametrize(
    ("value", "cause"),
    [("repeat('x', 10000)", "wrote over 256 MB"), ("if(range < 99999, 1, error('late'))", "late")],
)
def test_a_query_that_fails_while_it_writes_leaves_the_output_as_it_was(value, cause):
    operator = save("op.py", table_operator(f"select {value} as v from range({10**12})"))
    save("out.jsonl", "earlier\n")

    with pytest.raises(opwright.ApplyError, match=cause):
        opwright.apply(operator, [{"a": 1}], "out.jsonl")
    assert Path("out.jsonl").read_text() == "earlier\n" and not list(Path().glob(".out*"))


def test_a_stream_sets_aside_a_row_whose_number_it_cannot_read():
    rows = [{"at": at, "m": {"n": "high" if at in (3, 99, 149) else at}} for at in range(150)]
    data, options = save("in.jsonl", rows), {"input_key": "m.n", "count": 140}
    summary = opwright.apply("top_rows", data, "out.jsonl", options=options, dropped="d.jsonl")

    assert [(e["line"], e["kind"], e["row"]) for e in rows_in("out.rejects.jsonl")] == [
        (at + 1, "rejected", rows[at]) for at in (3, 99, 149)
    ]
    assert rows_in("out.rejects.jsonl")[0]["reason"] == "In m.n, 'high' is not a number"
    assert [entry["row"]["at"] for entry in rows_in("d.jsonl")] == [0, 1, 2, 4, 5, 6, 7]
    assert (summary.rows_out, summary.rejected, summary.dropped) == (140, 3, 7)
