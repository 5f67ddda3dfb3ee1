import asyncio
import gzip
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import opwright
from opwright.runner import sources
from tests.helpers import command, jsonl, read_jsonl, workers

NUMBERS = [{"n": n} for n in range(1, 3001)]
DOUBLE = 'return {"d": row["n"] * 2}'


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, tmp_path, clean_environment):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1000)
    jsonl(tmp_path / "in.jsonl", NUMBERS)


def apply(cli, *arguments, data="in.jsonl", out="out.jsonl"):
    return cli("apply", *arguments, "--data", data, "--out", out, "--json")


def counts(summary):
    return [
        [t[k] for k in ("rows_in", "rows_out", "dropped", "rejected")] for t in summary["operators"]
    ]


@pytest.mark.parametrize("workers", [1, 3])
def test_a_chain_of_all_four_bases_keeps_order_and_counts_every_row(cli, op, workers):
    chain = [
        op("odd", "keep", 'return row["n"] % 2 == 1'),
        op("twice", "expand", 'return [] if row["n"] == 5 else [row, {"n": -row["n"]}]'),
        op("invert", "map", 'return {"i": 7 // (abs(row["n"]) - 7)}'),
        op("index", "transform", 'return ({**r, "at": i} for i, r in enumerate(rows))'),
        op("late", "keep", 'return row["at"] != 1'),
    ]
    done = apply(cli, *chain, "--workers", workers, "--dropped", "dropped.jsonl")
    kept = [m for n in range(1, 3001, 2) if n not in (5, 7) for m in (n, -n)]

    assert done.status == 1
    assert [(r["n"], r["at"]) for r in read_jsonl("out.jsonl")] == [
        (n, at) for at, n in enumerate(kept) if at != 1
    ]
    assert counts(done.json) == [
        [3000, 1500, 1500, 0],
        [1500, 2998, 1, 0],
        [2998, 2996, 0, 2],
        [2996, 2996, 0, 0],
        [2996, 2995, 1, 0],
    ]
    assert [(r["line"], r["operator"], r["row"]) for r in read_jsonl("out.rejects.jsonl")] == [
        (7, "invert", {"n": 7}),
        (7, "invert", {"n": -7}),
    ]
    dropped = [(r["file"], r["line"], r["operator"]) for r in read_jsonl("dropped.jsonl")]
    assert len(dropped) == 1502
    assert {("in.jsonl", 3000, "odd"), ("in.jsonl", 5, "twice")} < set(dropped)
    assert ("the output of index", 2, "late") in dropped


@pytest.mark.parametrize(
    "act, reason",
    [
        ("raise ValueError('bad')", "ValueError: bad"),
        ("raise RejectRow('on purpose')", "on purpose"),
        ("7 ** 900000000", "Timed out"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(0)", "exited"),
        ("ctypes.string_at(0)", "Segmentation"),
        ("input()", "EOFError"),
        ("return {'d': {1}}", "'d' holds a set"),
    ],
)
def test_a_bad_row_is_rejected_and_all_others_finish(cli, op, act, reason):
    body = f"print('{{}}')\nif row['n'] in (2, 1500):\n    {act}\n{DOUBLE}"
    timeout = 1 if reason == "Timed out" else 30
    done = apply(cli, op("op", "map", body, "import ctypes, os, sys"), "--timeout", timeout)
    rejects = read_jsonl("out.rejects.jsonl")

    assert (done.status, counts(done.json)) == (1, [[3000, 2998, 0, 2]])
    assert read_jsonl("out.jsonl") == [
        {"n": n, "d": 2 * n} for n in range(1, 3001) if n not in (2, 1500)
    ]
    assert [(r["line"], r["row"]) for r in rejects] == [(2, {"n": 2}), (1500, {"n": 1500})]
    assert reason in rejects[0]["reason"]
    assert workers() == []


def test_a_row_is_not_blamed_for_a_leak_that_came_before_it(cli, op):
    body = f"seen.append(1)\nif len(seen) > 700:\n    os._exit(9)\n{DOUBLE}"

    assert apply(cli, op("op", "map", body, "import os\nseen = []")).json["rows_out"] == 3000


@pytest.mark.parametrize("method, body", [("keep", "return True"), ("transform", "return rows")])
def test_broken_lines_are_rejected_and_blank_ones_are_not_rows(cli, op, tmp_path, method, body):
    lines = [b'{"n":1}', b"", b'{"n":', b"7", b'{"n":"\xff"}', b"  ", b'\xef\xbb\xbf{"n":2}']
    (tmp_path / "in.jsonl").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    done = apply(cli, op("op", method, body))

    assert (tmp_path / "out.jsonl").read_bytes() == b'{"n":1}\n{"n":2}\n'
    assert [(r["line"], r["kind"], r["content"]) for r in read_jsonl("out.rejects.jsonl")] == [
        (3, "unreadable", '{"n":'),
        (4, "unreadable", "7"),
        (5, "unreadable", '{"n":"\\xff"}'),
    ]
    assert [done.json[k] for k in ("rows_in", "rows_out", "rejected")] == [5, 2, 3]


def test_a_line_past_the_limit_is_rejected(cli, op, tmp_path):
    (tmp_path / "in.jsonl").write_text(
        '{"n":1}\n{"n":"' + "x" * (17 << 20) + '"}\n{"n":2}\n{"m":0}'
    )
    apply(cli, op("op", "map", DOUBLE))

    assert [row["d"] for row in read_jsonl("out.jsonl")] == [2, 4]
    assert [(r["line"], r["kind"]) for r in read_jsonl("out.rejects.jsonl")] == [
        (2, "unreadable"),
        (4, "error"),
    ]


def test_untouched_values_come_out_as_they_went_in(cli, op, tmp_path):
    line = '{"id":"9007199254740993","zip":"00420","big":18446744073709551617,"nan":NaN,'
    line += '"s":"a\u2028b\u2029\x85","half":"\\ud800","f":1.0,"n":1'
    (tmp_path / "in.jsonl").write_text(line + "}\n", encoding="utf-8")
    chain = op("a", "map", DOUBLE), op("b", "transform", "return rows")

    for extra in ((), ("--limit", 5)):
        assert apply(cli, *chain, *extra).status == 0
        assert json.dumps(read_jsonl("out.jsonl")) == json.dumps([json.loads(line + ',"d":2}')])


def test_files_of_several_formats_in_a_folder(cli, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("zip;text\r\n00420;A\r\n00001;B;stray\r\n")
    (tmp_path / "in/b.jsonl.gz").write_bytes(gzip.compress(b'{"zip": "2", "text": "C"}\n'))
    done = apply(cli, "lower_text", data="in", out="out.csv")

    assert (tmp_path / "out.csv").read_text("utf-8-sig").split() == ["zip,text", "00420,a", "2,c"]
    assert [(r["file"], r["line"]) for r in read_jsonl(done.json["rejects_file"])] == [
        ("in/a.csv", 3)
    ]


def test_options_go_to_all_that_take_them_or_to_one(cli, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"t": "A  B", "u": "C"}])
    chain = ("tidy_whitespace", "lower_text", "lower_text", "--set", "input_key=t")
    apply(cli, *chain, "--set", "3.input_key=u", "--set", "tidy_whitespace.output_key=v")

    assert read_jsonl("out.jsonl") == [{"t": "a  b", "u": "c", "v": "A B"}]


@pytest.mark.parametrize(
    "arguments, out, message",
    [
        (("lower_text", "--set", "key=1"), "out.jsonl", "lower_text takes input_key, output_key"),
        (("lower_text", "--set", "other.input_key=1"), "out.jsonl", "names no operator"),
        (("lower_text", "--workers", "0"), "out.jsonl", "workers must be"),
        (("lower_text",), "in.jsonl", "already used"),
        (("lower_text",), "link.jsonl", "already used"),
        (("lower_text", "--dropped", "in.jsonl"), "out.jsonl", "already used"),
        (("lower_text", "--dropped", "d.csv"), "out.jsonl", "ends in .jsonl"),
        (("lower_text",), "out.docx", "docx"),
        (("lower_text",), "-", "both want standard output"),
    ],
)
def test_bad_usage_changes_nothing(cli, tmp_path, arguments, out, message):
    os.link("in.jsonl", "link.jsonl")
    done = apply(cli, *arguments, out=out)

    assert done.status == 2
    assert message in done.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "link.jsonl"]
    assert read_jsonl("in.jsonl") == NUMBERS


def test_limit_takes_the_first_rows_and_an_old_rejects_file_goes(cli, op, tmp_path):
    name = op("op", "map", f"assert row['n'] != 151\n{DOUBLE}")

    assert [apply(cli, name, "--limit", limit).status for limit in (151, 150)] == [1, 0]
    assert len(read_jsonl("out.jsonl")) == 150
    assert not list(tmp_path.glob("*rejects*")) + list(tmp_path.glob(".*"))


@pytest.mark.parametrize("body, rows", [("return row['n'] / 0", 100), ("os._exit(1)", 10)])
def test_when_nearly_every_early_row_fails_it_stops_and_says_why(cli, op, tmp_path, body, rows):
    (tmp_path / "out.jsonl").write_text("old")
    done = apply(cli, op("op", "map", body, "import os"), "--workers", 1)

    assert (done.status, done.json["finished"]) == (1, False)
    assert f"{rows} of the first {rows} rows failed in op" in done.err
    assert (tmp_path / "out.jsonl").read_text() == "old"


def test_keep_going_gets_past_a_bad_start(cli, op):
    done = apply(cli, op("op", "map", f"assert row['n'] > 200\n{DOUBLE}"), "--keep-going")

    assert counts(done.json) == [[3000, 2800, 0, 200]]


def test_a_fault_in_a_stream_fails_the_run_and_names_the_last_row_read(cli, op, tmp_path):
    body = "for row in rows:\n    yield {'i': 1 / (row['n'] - 1234)}"
    done = apply(cli, op("even", "keep", "return row['n'] % 2 == 0"), op("op", "transform", body))

    assert done.status == 1
    assert 'op failed after reading line 1234 of in.jsonl, {"n": 1234}' in done.err
    assert "ZeroDivisionError" in done.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["even.py", "in.jsonl", "op.py"]


def test_a_stream_may_stop_reading_early(cli, op):
    first = op("first", "transform", "return itertools.islice(rows, 3)", "import itertools")

    assert apply(cli, first, op("op", "map", DOUBLE)).status == 0
    assert [row["d"] for row in read_jsonl("out.jsonl")] == [2, 4, 6]
    assert workers() == []


def test_an_operator_that_does_not_load_is_one_message(cli, op):
    done = apply(cli, op("op", "map", DOUBLE, "import no_such_package"))

    assert done.status == 1
    assert "op does not load: ModuleNotFoundError" in done.err


def test_standard_input_to_standard_output(op):
    done = command(
        "apply", op("op", "map", DOUBLE), "--data", "-", "--out", "-", input='{"n": 1}\n{}\n'
    )

    assert (done.returncode, done.stdout) == (1, '{"n":1,"d":2}\n')
    assert "stdout.rejects.jsonl" in done.stderr
    assert read_jsonl("stdout.rejects.jsonl")[0]["line"] == 2


def test_a_terminal_gets_the_rate_and_the_time_left(op):
    slow = op("op", "map", f"time.sleep(0.001)\n{DOUBLE}", "import time")
    Path("in.jsonl").write_text(
        "".join(f'{{"n": {n}, "pad": "{"x" * 900}"}}\n' for n in range(3000))
    )
    ours, theirs = pty.openpty()
    line = [
        sys.executable,
        "-m",
        "opwright",
        "apply",
        slow,
        "--data",
        "in.jsonl",
        "--out",
        "o.jsonl",
    ]
    with subprocess.Popen(line, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        while b"Wrote" not in shown:
            shown += os.read(ours, 65536)
    os.close(ours)

    assert b"rows/s" in shown
    assert b"0:00:0" in shown


def test_python_takes_a_dataframe_and_returns_the_rows(op):
    frame = pd.DataFrame(
        {"n": [1, 2], "at": pd.to_datetime(["2024-01-02", None]), "v": [np.arange(2), None]}
    )

    with pytest.warns(UserWarning, match="1 of the rows were rejected"):
        rows = opwright.apply(op("op", "map", "return {'k': len(row['v'])}"), frame)

    assert rows == [{"n": 1, "at": "2024-01-02T00:00:00", "v": [0, 1], "k": 2}]
    assert (rows.rejects[0]["line"], rows.summary.rows_in) == (2, 2)


async def test_the_async_twin_can_be_cancelled(op):
    assert (await opwright.aapply(op("op", "map", DOUBLE), iter(NUMBERS), "out.jsonl")).success
    running = asyncio.ensure_future(opwright.aapply(op("hang", "map", "while True: pass"), NUMBERS))
    while not workers():
        await asyncio.sleep(0.05)
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)

    assert workers() == []
