"""DuckDB reads CSV and JSON Lines itself, and writes CSV, only where we would do just the same."""

import csv
import io
import json
import random
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

import opwright
from opwright.data import sql_files
from opwright.data.csv_sql import CsvFinisher, layout_for
from opwright.data.csv_writer import write_csv
from opwright.data.files import DataFile
from opwright.data.readers import Record, read_file
from opwright.operators.loading import build
from opwright.runner import local
from opwright.runner.handover import Handover
from opwright.sandbox.side_tables import SideTable
from tests.tables.making import save, table_operator

CELLS = [
    "a",
    "",
    " x ",
    "1.50",
    "007",
    "é你",
    "a,b",
    'say "hi"',
    '"',
    "x\ny",
    "x\r\ny",
    "\r",
    "#",
    "\\",
]
CELLS += ["=1+1", "-5", "-A1", " \t@SUM(A1)", "\u3000＝1", "+44 20 7946 0958", '"a" "b"', "a;\tb"]
ODD_ROWS = [
    "Total,3,4",
    " SUMME: ,1,",
    ",Total,3",
    "id,n,text",
    "1,2",
    "1,2,3,",
    '1,2,3,""',
    "",
    " ,,",
]
ODD_ROWS += ['1,2, "a"', '1,"2" ,3', '1,2,"a" "b"', '1,2,"" "b"', '1,2,"a', '1,2,5" x', "1,2,\0"]
ODD_ROWS += [
    "Source: a,,",
    ",21,",
    "Average,2,",
    '1,2," "',
    '1,2,\n3,4, "a"',
    "1,2,3\r4,5,6",
    "1,2,\udcff",
    "\ufeff1,2,3",
]
ODD_LINES = ['{"n":1,"n":2}', "", "[1]", '{"n":1', '{"new":1}', '{"n":NaN}', '\ufeff{"n":1}']
ODD_VALUES = ["1.50", "1e5", "0.1000000000000000055", "9223372036854775808", "-0", "01", '"7"', "7"]
ODD_VALUES += [
    '"\\ud800"',
    '"\\ud83d\\ude00"',
    '"\t"',
    '"\udcff"',
    "1e400",
    '{"k":1,"k":2}',
    "[1.0]",
]


@pytest.fixture(autouse=True)
def any_size(monkeypatch):
    monkeypatch.setattr(sql_files, "LEAST_BYTES", 0)


def written(name, text):
    Path(name).write_bytes(text.encode(errors="surrogateescape"))
    return DataFile(name)


def result(rows, sql="select * from rows"):
    return b"".join(build(table_operator(sql), "op.py", {}, None).transform_lines(rows))


def csv_text(rows, newline="\r\n", **dialect):
    def line(row):
        csv.writer(text := io.StringIO(), **dialect).writerow(row)
        return text.getvalue().removesuffix("\r\n")

    return newline.join(map(line, rows))


@pytest.mark.parametrize("odd", [None, *ODD_ROWS])
def test_a_csv_file_is_left_to_us_or_gives_our_rows(odd):
    chance = random.Random(ascii(odd))
    for place in (230, 260) if odd is not None else [None] * 8:
        newline, quoting = chance.choice(["\n", "\r\n"]), chance.choice([0, csv.QUOTE_ALL])
        rows = [["id", "n", "text"]]
        rows += [[f"r{n}", n % 2, chance.choice(CELLS)] for n in range(259)]
        parts = [csv_text([row], quoting=quoting) for row in rows]
        if place:
            parts.insert(place, odd)
        text = chance.choice(["", "\ufeff"]) + newline.join(parts) + newline * chance.randrange(3)
        file, notices = written("in.csv", text), []

        if files := sql_files.for_duckdb([file]):
            ours = list(read_file(file, notices.append))
            assert not notices and all(isinstance(item, Record) for item in ours)
            assert list(map(json.loads, result(files).splitlines())) == [r.row for r in ours]
            assert files.count == len(ours)
        assert files or odd is not None


@pytest.mark.parametrize(
    "start", ["Sales in 2024\n\nid,n\n", "id, n\n", "sep=,\nid,n\n", "id,n\n,kg\n", "id,n,\n"]
)
def test_a_csv_file_with_an_odd_start_is_left_to_us(start):
    assert not sql_files.for_duckdb([written("in.csv", start + "a,1\nb,2\n" * 200)])


def json_lines(chance, is_flat):
    def row(number):
        flat = {"n": number, 'é"/': chance.choice([*CELLS, None, "\x1b😀"]), "f": number / 8}
        if is_flat:
            return flat | {"l": [5] * (number % 3), "b": number % 2 == 0, "none": None}
        return flat | ({"m": [{"k": 1.5}, {"k": "a", "j": []}]} if number % 2 else {})

    style = chance.choice([{}, {"separators": (",", ":"), "ensure_ascii": False}])
    return [json.dumps(row(number), **style) for number in range(30)]


@pytest.mark.parametrize("is_flat", [True, False])
def test_json_lines_are_left_to_us_or_give_our_rows(monkeypatch, is_flat):
    monkeypatch.setattr("opwright.data.json_sql._SAMPLE_BYTES", 500)
    chance = random.Random(0)
    for odd in [None, None, None, *ODD_LINES, *ODD_VALUES]:
        lines, newline = json_lines(chance, is_flat), chance.choice(["\n", "\r\n"])
        if odd is not None:
            assert "2.5" in lines[20]
            lines[20] = odd if odd in ODD_LINES else lines[20].replace("2.5", odd)
        file = written("in.jsonl", newline.join(lines) + newline * chance.randrange(3))

        if files := sql_files.for_duckdb([file]):
            assert all(isinstance(item, Record) for item in read_file(file))
            staged = ["".join(f"{line}\n" for line in lines).encode()]
            for columns in ("*, typeof(columns(*)) as 'type of \\0'", "rowid"):
                sql = f"select {columns} from rows order by n desc"
                assert result(files, sql) == result(staged, sql)
        assert files or odd is not None


@pytest.mark.parametrize("value", ODD_VALUES)
def test_a_later_value_cannot_change_or_break_a_column(monkeypatch, value):
    monkeypatch.setattr("opwright.data.json_sql._SAMPLE_BYTES", 1)
    for usual in ("1", '"a"', '{"k":1}', "0.5", "[1]"):
        text = f'{{"v":{usual}}}\n{{"v":{value}}}\n'
        if files := sql_files.for_duckdb([file := written("in.jsonl", text)]):
            assert all(isinstance(item, Record) for item in read_file(file))
            sql = "select v, typeof(v) as type from rows"
            assert result(files, sql) == result([text.encode()], sql)


@pytest.mark.parametrize("delimiter", ",\t")
def test_duckdb_writes_the_bytes_that_we_would(delimiter):
    if not layout_for({}, delimiter):
        pytest.skip("our writer spells NUL out for this Python")
    chance = random.Random(0)
    for cell in [
        *CELLS,
        None,
        "a #1",
        '#"',
        '"#',
        ',"#"',
        "#,",
        "\n#",
        "=#",
        "\0=1",
        "-1.5",
        "-1-1",
        "\xa0+A1",
    ]:
        for names in (["=a"], ["b", 'c"', "d"]):
            rows = [[chance.choice([cell, "plain"]) for _ in names] for _ in range(6)]
            spool = Path(save("spool", [dict(zip(names, row, strict=True)) for row in rows]))
            write_csv(spool, ours := io.BytesIO(), [], delimiter)

            values, options = layout_for(dict.fromkeys(names, "VARCHAR"), delimiter)
            cells = ", ".join(f"row[{at + 1}] as c{at}" for at in range(len(names)))
            source = f"select {cells} from unnest(?::varchar[][]) t(row)"
            duckdb.execute(
                f"copy (select {', '.join(values)} from ({source})) to 'raw' ({options})", [rows]
            )
            finish, raw = CsvFinisher(names, delimiter), io.BytesIO(Path("raw").read_bytes())
            pieces = iter(lambda raw=raw: raw.read(chance.randint(1, 30)), b"")
            assert b"".join(map(finish, pieces)) == ours.getvalue()


@pytest.fixture
def both_ways(monkeypatch):
    """Checks that the two give the same, and says whether DuckDB read and wrote the files."""

    def run(operator, data, out, **settings):
        real, seen = local.handover_for, []
        with monkeypatch.context() as patch:
            patch.setattr(local, "handover_for", lambda *a: seen.append(real(*a)) or seen[0])
            direct = opwright.apply(operator, data, f"direct.{out}", **settings)
            patch.setattr(local, "handover_for", lambda *_: Handover())
            ours = opwright.apply(operator, data, f"ours.{out}", **settings)
        assert (direct.operators, direct.rows_in) == (ours.operators, ours.rows_in)
        assert Path(f"direct.{out}").read_bytes() == Path(f"ours.{out}").read_bytes()
        return seen[0].read_files, seen[0].gave_file

    return run


def test_a_run_from_csv_files_to_csv(both_ways):
    Path("in").mkdir()
    for name in ("a", "b"):
        written(
            f"in/{name}.csv",
            csv_text([["id", "ID", "text"], *([f"{name}{n}", n, c] for n, c in enumerate(CELLS))]),
        )
    sql = (
        "select rowid, ID_1::int / 7 as share, ID_1::int * 1.50 as price, text > 'a' as late,"
        " date '2024-01-02' as day, null as nothing, 1e22 as large from rows order by text, rowid"
    )

    read, wrote = both_ways(save("op.py", table_operator(sql)), "in", "csv")
    assert read and wrote == bool(layout_for({}, ","))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("odd", [" ,", "9,1,2", "n,text", '"7" ,a'])
@pytest.mark.parametrize("sql", ["from rows", "select sum(n::int) as n from rows"])
def test_what_a_query_made_of_a_file_that_proves_odd_is_not_used(both_ways, odd, sql):
    written("in.csv", "n,text\n" + "1,a\n" * 300 + f"{odd}\n" + "2,b\n" * 300)

    assert sql_files.claim_for([DataFile("in.csv")])
    assert not both_ways(save("op.py", table_operator(sql)), "in.csv", "jsonl")[0]


@pytest.mark.filterwarnings("ignore")
def test_a_query_is_stopped_when_its_file_proves_odd():
    written("in.csv", "n,text\n" + "1,a\n" * 300 + "n,text\n" + "2,b\n" * 300)
    # it is endless only with the second header among its rows
    sql = f"select count(*) as n from rows, range({10**15}) where n = 'n' and hash(range, n) = 0"
    operator = save("op.py", table_operator(sql))

    assert opwright.apply(operator, "in.csv", timeout=10**6) == [{"n": 0}]


@pytest.mark.parametrize("columns", ["rowid", "*"])
def test_the_rows_are_counted_and_not_estimated(both_ways, monkeypatch, columns):
    monkeypatch.setattr("opwright.data.json_sql.estimated_lines", lambda path: 1)
    data = save("in.jsonl", [{"n": n, "m": {"k": n}} for n in range(500)])
    operator = save("op.py", table_operator(f"select {columns} from rows order by n % 3, n desc"))

    assert both_ways(operator, data, "jsonl")[0]


def test_the_order_of_ties_does_not_depend_on_an_estimate():
    data = save("in.jsonl", [{"k": n % 3, "n": -n} for n in range(500)])
    files, sql = sql_files.for_duckdb([DataFile(data)]), "from rows order by k"

    assert result(replace(files, count=10**6), sql) == result(files, sql)


def test_a_sort_by_a_path_stays_in_python(both_ways):
    data = save("in.jsonl", [{"m": {"v": n % 3}, "m.v": -n} for n in range(9)])

    assert both_ways("sort_rows", data, "jsonl", options={"input_key": "m.v"}) == (False, False)


def test_rows_of_many_lines_are_known_to_be_long():
    file = written("in.csv", csv_text([["n", "text"], *([n, "line\n" * 500] for n in range(300))]))

    assert sql_files.claim_for([file]).files.has_long_rows


def test_no_rows_give_an_empty_file(both_ways):
    written("in.csv", "n,text\n1,a\n2,b\n")

    assert both_ways(save("op.py", table_operator("from rows where n = ''")), "in.csv", "csv")[0]


def test_a_join_by_lookup_leaves_nested_values_as_they_came(both_ways):
    data = save("in.jsonl", '{"id": "a", "n": {"k": [1e3, "\\u00e9"]}}\n{"id": "b"}\n')
    other = save("other.csv", "id,name\na,Ada\n")

    assert both_ways("join_tables", data, "jsonl", files={"other": other})[0]


def test_a_large_side_table_is_read_by_duckdb_alone(monkeypatch):
    monkeypatch.setattr(SideTable, "_read", None)
    other = written("other.jsonl", '{"id": 1, "v": 1.50}\r\n{"id": 2}\r\n').path
    rows = opwright.apply("join_tables", [{"id": 2}, {"id": 1}], "o.jsonl", files={"other": other})

    assert rows.rows_out == 2
    assert Path("o.jsonl").read_text() == '{"id":2,"v":null}\n{"id":1,"v":1.50}\n'


@pytest.mark.parametrize(
    ("operator", "values", "is_query"),
    [
        ("sort_rows", ["10", "9", "", "b", "A", "a", "é\x1b", "9.0"], True),
        ("sort_rows", ["10", "1e1", "9", "ß", "ss"], False),
        ("dedup_exact", ["a", None, "a", "", None], True),
    ],
)
def test_the_librarys_sort_and_dedup_become_queries(both_ways, operator, values, is_query):
    data = save("in.jsonl", [{"v": value, "at": at} for at, value in enumerate(values)])

    read, wrote = both_ways(operator, data, "csv", options={"input_key": "v"})
    assert (read, wrote) == (is_query, is_query and bool(layout_for({}, ",")))


def test_a_rejects_file_gives_its_rows_and_not_its_entries():
    opwright.apply("top_rows", [{"score": "high"}], "out.jsonl")

    assert opwright.apply("sort_rows", "out.rejects.jsonl", options={"input_key": "score"}) == [
        {"score": "high"}
    ]


def test_long_integers_late_in_a_file_of_floats_stay_apart():
    rows = [{"k": 0.5}, {"k": 1}] * 70_000 + [{"k": 2**53}, {"k": 2**53 + 1}]
    save("op.py", table_operator("select count(distinct k) as n from rows"))

    assert opwright.apply("op.py", save("in.jsonl", rows)) == [{"n": 4}]
