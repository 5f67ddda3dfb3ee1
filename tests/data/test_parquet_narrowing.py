"""Operators that get only the columns which they can see give what they give on whole rows."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import opwright
from opwright.code.reach import fields_in_reach
from opwright.data.parquet_narrowing import narrowed_to
from opwright.data.readers import DataFile, json_line, read_rows
from opwright.data.writers import convert
from opwright.runner.input_checks import narrowed_if_sound
from opwright.runner.job import Settings, prepare
from opwright.runner.workspace import Workspace
from opwright.store.catalog import references
from tests.data.test_parquet_types import COLUMNS
from tests.helpers import operator, read_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:.*were rejected")


@pytest.mark.parametrize(
    "method, body, fields",
    [
        ("map", 'return {"n": len(row["a"]) + row.get("b", 0)}', {"a", "b"}),
        ("map", 'row["n"] = "a" in row\nrow["b"] += 1\nreturn row', {"a", "b"}),
        ("map", 'key = "a" if row["c"] else KEY\nreturn {**row, "n": row[key]}', {"a", "c", "k"}),
        ("map", 'return {"n": 1}', set()),
        ("keep", 'return row["a"]["inner"] > 1', {"a"}),
        ("expand", 'for w in row["a"]:\n    yield {**row, "w": w}', {"a"}),
        ("expand", 'return [row | {"w": w} for w in row["a"]]', {"a"}),
        ("map", 'return {"n": len(row)}', None),
        ("map", 'return {"copy": row}', None),
        ("map", 'return {"copy": {**row}}', None),
        ("map", 'return {"n": f"{row}"}', None),
        ("map", 'return {"n": row[row["a"]]}', None),
        ("map", 'return {"n": row[KEY + "s"]}', None),
        ("map", 'return {"n": sum(row[KEY] for KEY in "ab")}', None),
        ("map", 'self.key = row["a"]\nreturn {"n": row[self.key]}', None),
        ("map", 'return {"n": row.pop("a")}', None),
        ("map", 'del row["a"]\nreturn {}', None),
        ("map", 'def whole():\n    return row\nreturn {"n": len(whole())}', None),
        ("map", 'return {"n": len(locals()["row"])}', None),
        ("map", 'return {"n": len(self.map(row))}', None),
        ("map", 'get = row.get\nreturn {"n": get("a")}', None),
        ("keep", "return row", None),
        ("expand", 'yield {"w": row["a"]}', None),
        ("expand", 'yield {"first": 1, **row}', None),
        ("expand", 'row = {"a": 1}\nyield row', None),
        ("expand", 'yield from row["a"]', None),
        ("transform", "return rows", None),
    ],
)
def test_the_fields_in_reach_are_known_only_where_the_source_proves_them(method, body, fields):
    assert fields_in_reach(operator(method, body, 'KEY = "k"'), {}) == fields


def test_options_and_paths_name_fields():
    source = references()["lower_text"].source

    assert fields_in_reach(source, {}) == {"text"}
    assert fields_in_reach(source, {"input_key": "turns[].say"}) == {"turns[].say", "turns"}


@pytest.fixture
def data():
    """Two files of every type, with more rows than a batch has."""
    Path("in").mkdir()
    for part in (0, 1):
        table = pa.table(COLUMNS).take([0, 1] * 150)
        table = table.add_column(3, "n", pa.array(range(300 * part, 300 * part + 300), pa.int16()))
        table = table.append_column("event.at", pa.array(["Dotted"] * 300))
        pq.write_table(table, f"in/{part}.parquet", row_group_size=200)
    return "in"


def saved(*operators, top=""):
    for number, (method, body) in enumerate(operators):
        Path(f"op{number}.py").write_text(operator(method, body, top))
    return [f"op{number}.py" for number in range(len(operators))]


def columns_read(operators, data):
    job = prepare(operators, data, Settings(require_fields=True))
    narrowing = narrowed_if_sound(job, Path("out.parquet")).files[0].narrowing
    return narrowing and set(narrowing.columns)


CHAINS = {
    "a map": [("map", 'return {"n": row["n"] + 1, "new": row["event.at"].lower()}')],
    "no column": [("map", 'return {"new": 1}')],
    "no row": [("keep", 'return row["n"] < 0')],
    "set in some rows": [("map", 'return {"pri" + "ce": "free"} if row["n"] % 7 else {}')],
    "every base, with rejects": [
        ("keep", 'return row["n"] % 5 and 1 // (row["n"] % 299) < 9'),
        ("expand", 'return [{**row, "copy": n} for n in range(300 if row["n"] == 7 else 2)]'),
        ("map", 'row["share"] = 1 / (row["n"] % 101)\nreturn row'),
    ],
}


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_the_output_and_the_rejects_are_those_of_whole_rows(data, chain):
    assert columns_read(saved(*chain), data) <= {"n", "event.at", "size"}
    opwright.apply(saved(*chain), data, "narrow.parquet", workers=1)
    opwright.apply(saved(*chain, top="vars()"), data, "whole.parquet", workers=1)

    assert columns_read(saved(*chain, top="vars()"), data) is None
    assert pq.read_table("narrow.parquet").equals(pq.read_table("whole.parquet"), True)
    if len(chain) > 1:
        assert read_jsonl("narrow.rejects.jsonl") == read_jsonl("whole.rejects.jsonl") != []


def test_a_resumed_run_fetches_the_right_rows(data, monkeypatch):
    operators, mark = saved(("keep", 'return row["n"] % 3 == 0')), Workspace.mark

    def stop(self, reached, summary):
        self._saved_at = 0
        mark(self, reached, summary)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workspace, "mark", stop)
        opwright.apply(operators, data, "out.parquet", workers=1)
    assert json.loads(Path(".out.parquet.opwright/checkpoint.json").read_text())["sizes"]["rows"]
    opwright.apply(operators, data, "out.parquet", workers=1, resume=True)

    assert [r.row for r in read_rows("out.parquet")] == [r.row for r in read_rows(data)][::3]


def test_a_missing_field_is_reported_with_all_the_columns(data):
    with pytest.raises(opwright.InputError, match="The nearest that it can read is 'price'"):
        opwright.apply("lower_text", data, "out.parquet", options={"input_key": "prize"})


def test_an_input_that_changes_meanwhile_is_refused():
    pq.write_table(pa.table({"a": [1, 2], "b": [3, 4]}), "in.parquet")
    (file,) = narrowed_to({"a"}, [DataFile("in.parquet")])
    Path("spool").write_bytes(b"".join(json_line(row) for _, row in read_rows(file)))
    pq.write_table(pa.table({"a": [2, 1, 0], "b": [4, 3, 0]}), "in.parquet")

    with Path("out").open("wb") as target, pytest.raises(opwright.InputError, match="has changed"):
        convert(Path("spool"), target, Path("out.parquet"), [file])


def test_columns_that_need_converting_are_read():
    for name, type in (("a", pa.int8()), ("b", pa.int64())):
        columns = {"n": pa.array([1], type), "at": COLUMNS["ns"][:1], "same": [0.5]}
        columns["view"] = pa.array(["x"], pa.string_view())
        pq.write_table(pa.table(columns), f"{name}.parquet", use_deprecated_int96_timestamps=True)
    files = narrowed_to([], [DataFile("a.parquet"), DataFile("b.parquet")])

    assert files[0].narrowing.columns == ("n", "at", "view")
