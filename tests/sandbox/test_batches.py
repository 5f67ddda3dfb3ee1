"""Lines that are parsed a batch at a time give what they would give one by one."""

from pathlib import Path

import pytest

import opwright
from opwright.sandbox.child.batches import batches_of
from opwright.sandbox.child.codec import decode
from tests.helpers import operator

PLAIN = [b'{"id":%d,"text":"a, b","share":0.5,"tags":[null]}\n' % n for n in range(6)]


@pytest.mark.parametrize("lines", [PLAIN, [line.replace(b":", b": ") for line in PLAIN]])
def test_plain_lines_are_parsed_together(lines):
    assert list(batches_of(b"".join(lines))) == [(lines, list(map(decode, lines)))]


@pytest.mark.parametrize(
    "odd",
    [
        b'{"a":1,"a":2}',
        b'{"a":{"b":1,"b":1}}',
        b'{"a":1.50}',
        b'{"a":1e2}',
        b'{"a":NaN}',
        b'{"a":%d}' % 10**30,
        b'{"a":"\\ud800"}',
        b'{"a":"\xff"}',
        b"[1]",
        b"",
        b'{"a":1}{"a":2}\n',
        b'{"a":1},{"a":2}\n{"a":[1\n2]}',
        b'{"a":1} {"a":2}\n{"a":\n3}',
        b'{"a":%s}' % (b"[" * 3000 + b"]" * 3000),
    ],
    ids=lambda odd: ascii(odd[:30]),
)
def test_one_odd_line_leaves_its_batch_to_be_parsed_singly(odd):
    chunk = b"".join([*PLAIN, odd + b"\n", *PLAIN])
    ((lines, rows),) = batches_of(chunk)

    assert b"".join(lines) == chunk and set(rows) == {None}


@pytest.mark.filterwarnings("ignore:.*rejected")
def test_rows_that_fail_in_many_batches_keep_their_lines():
    body = "return {'inverse': 1 // (row['id'] % 700)}"
    Path("op.py").write_text(operator("map", body))
    shares = ["1.50" if n == 2345 else "0.5" for n in range(1, 5001)]
    lines = [f'{{"id":{n},"share":{share}}}\n' for n, share in enumerate(shares, 1)]
    Path("in.jsonl").write_text("".join(lines))
    opwright.apply("op.py", "in.jsonl", "out.jsonl")

    rejects = map(decode, Path("out.rejects.jsonl").read_bytes().splitlines())
    assert [(e["line"], e["row"]["id"]) for e in rejects] == [(n, n) for n in range(700, 5001, 700)]
    assert Path("out.jsonl").read_text() == "".join(
        f'{line[:-2]},"inverse":{1 // (n % 700)}}}\n' for n, line in enumerate(lines, 1) if n % 700
    )
