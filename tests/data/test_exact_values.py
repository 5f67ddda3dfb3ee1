"""Through the sandbox: numbers leave as they came, and a repeated key loses nothing."""

import json
from pathlib import Path

import pytest

from opwright import InputError
from opwright.data.readers import json_line, read_rows
from opwright.operators.contract import ContractError
from opwright.sandbox.child.codec import Codec
from tests.helpers import operator, read_jsonl

ROW = (
    '{"n":1,"long":1234567890.123456789012,"price":1.50,"same":1.5,"huge":1e400,"none":null,'
    '"in":{"list":[1E5,0.10,{"tiny":1e-400}],"big":18446744073709551617}}'
)
PLAIN = '{"n":2,"price":1.5}'
INPUTS = {
    "in.jsonl": f"{ROW}\n{PLAIN}\n".encode(),
    "in.json": f"[\n  {ROW.replace(':', ': ')},\n  {PLAIN}\n]".encode(),
    "utf16.jsonl": f"{ROW}\n{PLAIN}\n".encode("utf-16"),
}
SEES_FLOATS = 'assert type(row["price"]) is type(row.get("huge", 0.0)) is float\n'
BASES = {
    "map": SEES_FLOATS + 'return {"n": row["n"]}',
    "keep": SEES_FLOATS + "return True",
    "expand": SEES_FLOATS + "return [copy.deepcopy(row)]",
    "transform": 'return sorted(rows, key=lambda row: row["n"])',
}


def saved(method, body):
    Path(f"{method}.py").write_text(operator(method, body, "import copy"))
    return f"{method}.py"


def apply(cli, operators, data, *flags, out="out.jsonl"):
    if data in INPUTS:
        Path(data).write_bytes(INPUTS[data])
    return cli("apply", *operators, "--data", data, "--out", out, "--workers", 1, *flags)


@pytest.mark.parametrize("data", INPUTS)
def test_numbers_leave_every_base_as_they_came(cli, data):
    assert apply(cli, [saved(*base) for base in BASES.items()], data).status == 0
    assert Path("out.jsonl").read_text() == f"{ROW}\n{PLAIN}\n"


def test_numbers_keep_their_spelling_in_every_text_output(cli):
    moves = saved("map", 'return {"cost": row.pop("price"), "twice": row.get("same", 0) * 2}')
    apply(cli, [moves], "in.jsonl", "--limit", 1, out="out.csv")
    apply(cli, [moves], "in.jsonl", out="out.json")

    assert next(read_rows("out.csv")).row == {
        **{"n": "1", "long": "1234567890.123456789012", "same": "1.5", "huge": "1e400", "none": ""},
        "in": '{"list": [1E5, 0.10, {"tiny": 1e-400}], "big": 18446744073709551617}',
        **{"cost": "1.50", "twice": "3.0"},
    }
    assert ROW.replace('"price":1.50,', "")[:-1] in Path("out.json").read_text()


def test_rejected_and_dropped_rows_keep_their_numbers_when_run_again(cli):
    apply(cli, [saved("keep", 'return 1 // (row["n"] - 1) < 0')], "in.json")
    apply(
        cli,
        [saved("keep", "return False")],
        "out.rejects.jsonl",
        "--dropped",
        "d.jsonl",
        out="b.jsonl",
    )

    assert ROW in Path("d.jsonl").read_text()


def test_a_stream_keeps_the_spellings_of_the_rows_it_holds_and_no_others():
    codec = Codec(is_stream=True)
    lines = [b'{"a":%d.50}\n' % number for number in range(1000)]
    held = [row for row in map(codec.decode, lines) if row["a"] < 3]
    codec.forget_unused()

    assert [codec.encode(row) for row in held] == lines[:3]
    assert len(codec.spellings) == 3


VECTOR = b"[" + b"1e-05,0.5," * 100 + b"1234567890.123456789012,1.00]"


@pytest.mark.parametrize("is_stream", [False, True])
@pytest.mark.parametrize(
    "change, written",
    [
        (lambda e: e, VECTOR),
        (lambda e: e.copy(), VECTOR),
        (lambda e: e[-2], b"1234567890.123456789012"),
        (lambda e: [e[0], e[0] * 1], b"[1e-05,0.00001]"),
        (lambda e: e.__setitem__(-1, 1) or e, VECTOR.replace(b"1.00", b"1")),
        (lambda e: e.append(e[0]) or e, VECTOR.replace(b"]", b",1e-05]")),
    ],
    ids=["left", "copied", "picked", "computed", "changed", "grown"],
)
def test_the_numbers_of_a_vector_keep_their_spelling(change, written, is_stream):
    codec = Codec(is_stream)
    row = codec.decode(b'{"p": 1.50, "e": %s, "none": null}\n' % VECTOR.replace(b",", b", "))
    row["e"] = change(row["e"])

    assert codec.encode(row) == b'{"p":1.50,"e":%s,"none":null}\n' % written


def test_a_vector_keeps_its_spelling_for_as_long_as_a_stream_holds_it():
    codec = Codec(is_stream=True)
    held = codec.decode(b'{"e":%s}\n' % VECTOR)["e"].copy()
    codec.forget_unused()

    assert codec.encode({"e": held}) == b'{"e":%s}\n' % VECTOR


REPEATS = [
    '{"tag": "first", "tag": "second"}',
    '{"a":[{"tag":1,"t\\u0061g":2}]}',
    '{"x": NaN, "s": "\\ud800", "tag": 1, "tag": 2}',
] * 3


@pytest.mark.parametrize("data", ["twice.jsonl", "twice.json"])
@pytest.mark.parametrize("method", BASES)
def test_a_row_with_a_repeated_key_is_set_aside_whole(cli, method, data):
    rows = [PLAIN, *REPEATS, '{"n": 3, "price": 1.5, "a": {"n": "x:y"}}']
    Path("twice.jsonl").write_text("\n".join(rows))
    Path("twice.json").write_text(f"[{','.join(rows)}]")
    done = apply(cli, [saved(method, BASES[method])], data)
    rejects = read_jsonl("out.rejects.jsonl")

    assert done.status == 1
    assert read_jsonl("out.jsonl") == [json.loads(rows[0]), json.loads(rows[-1])]
    assert [reject["content"] for reject in rejects] == REPEATS
    assert all('the key "tag" twice' in reject["reason"] for reject in rejects)
    with pytest.raises(InputError, match='2, has the key "tag" twice'):
        list(read_rows(data))


@pytest.mark.parametrize("made", [float("nan"), [None, float("inf")]])
def test_a_nan_cannot_hide_among_nulls(made):
    with pytest.raises(ContractError, match="'b.*which is not JSON"):
        Codec().encode({"a": None, "b": made, "c": None})

    assert json_line({"a": None, "b": made}) == b'{"a":null,"b":%b}\n' % (
        json.dumps(made, separators=(",", ":")).encode()
    )
