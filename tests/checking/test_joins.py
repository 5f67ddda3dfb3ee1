"""What the check says of joins, in queries and in Python."""

from decimal import Decimal
from textwrap import indent

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from opwright.checking import joins
from opwright.checking.partners import Fit, links_of
from opwright.sandbox.limits import resolve_limits
from opwright.sandbox.worker import Program
from tests.tables.making import save, table_operator

LOST, REPEATED = "The join loses such a row.", "The join repeats such a row for each partner."
MISSED = "Such a row finds no partner."
HUNDRED = [{"id": str(n), "v": f"v{n}"} for n in range(100)]
# "d" has no partner, "B " nearly has one, and "c" has two
ROWS = [{"k": k, "n": n} for n, k in enumerate(["a", "b", "B ", "c", "d", "d"])]
SIDE = [{"k": k, "w": w} for w, k in enumerate(["a", "b", "c", "c", "e"])]
NONE = f'In 2 of 6 rows, "k" has no partner in "s", as with "d". {LOST}'
NEAR = (
    f'In 1 of 6 rows, "k" differs from a key in "s" only in case or spaces, as with "B ". {MISSED}'
)
SEVERAL = 'In 1 of 6 rows, "k" has several partners in "s", as with "c".'
INNER = [NONE, f"{NEAR} {LOST}", f"{SEVERAL} {REPEATED}"]
OUTER = [NEAR, f"{SEVERAL} {REPEATED}"]
SEMI = [NONE, f"{NEAR} {LOST}"]
ONE_USED = f"{SEVERAL} The lookup uses only one of them."


def about_joins(result):
    assert result.verdict != "failed", result
    return sorted(w for w in result.warnings if "partner" in w or "join" in w)


def derived(warnings):
    return [warning.replace('in "s"', 'in what the query takes from "s"') for warning in warnings]


def among(rows, warnings):
    return [warning.replace("6 rows", f"{rows} rows at the join") for warning in warnings]


def python_operator(base, prepare, method):
    head = {"Map": "map(self, row)", "Filter": "keep(self, row)", "Expand": "expand(self, row)"}
    return (
        f"from opwright import {base}Operator\n\n\nclass Lookup({base}Operator):\n"
        "    def __init__(self, s=''):\n        self.s = s\n\n"
        f"    def prepare(self):\n        table = self.tables['s']\n        self.known = {prepare}\n\n"
        f"    def {head.get(base, 'transform(self, rows)')}:\n{indent(method, ' ' * 8)}\n"
    )


@pytest.fixture
def warned(check):
    def run(source, rows=ROWS, side=SIDE):
        source = source if "import" in source else table_operator(source, "s=''")
        return about_joins(check(source, rows, files={"s": save("s.jsonl", side)}))

    return run


@pytest.fixture
def joined(cli):
    def run(data, side, *flags):
        files = ("--data", data, "--file", f"other={save('other.jsonl', side)}")
        warnings = cli("check", "join_tables", *files, *flags, "--json").json["warnings"]
        return [warning for warning in warnings if "partner" in warning]

    return run


@pytest.mark.parametrize(
    ("ids", "lost", "key"), [(range(20), 80, "20"), (range(500, 520), 100, "0")]
)
def test_a_join_that_loses_most_or_all_rows(joined, ids, lost, key):
    side = [{"id": str(n), "w": "w"} for n in ids]

    assert joined(save("in.jsonl", HUNDRED), side, "--set", "keep_unmatched=false") == [
        f'In {lost} of 100 rows, "id" has no partner in "other", as with "{key}". {LOST}'
    ]
    assert joined("in.jsonl", side) == []


def test_a_join_that_doubles_every_row(joined):
    assert joined(save("in.jsonl", HUNDRED), [{"id": n // 2, "w": n} for n in range(200)]) == [
        f'In 100 of 100 rows, "id" has several partners in "other", as with "0". {REPEATED}'
    ]


def test_a_key_of_two_columns(warned):
    rows = [{"a": n % 10, "b": n // 10} for n in range(100)]

    assert warned("select r.* from rows r join s on r.a = s.a and r.b = s.b", rows, rows[:80]) == [
        f'In 20 of 100 rows, "a" together with "b" has no partner in "s", as with [0, 8]. {LOST}'
    ]


@pytest.mark.parametrize(("ours", "theirs", "is_same"), [
    ("1", "1.0", True), ("1.50", "1.5", True), ("007", "7", True), ("-0.50", "-0.5", True),
    ("10", "1", False), ("-1", "1", False), ("9007199254740993", "9007199254740992.0", False),
])  # fmt: skip
@pytest.mark.parametrize("source", [
    "select r.k, s.w from rows r left join s using (k)",
    python_operator("Map", "{t['k']: t['w'] for t in table}", "return {'w': self.known.get(row['k'])}"),
], ids=["query", "python"])  # fmt: skip
def test_a_number_written_another_way(warned, source, ours, theirs, is_same):
    said = f'In 1 of 1 row, "k" is in "s", but with the number written another way, as with "{ours}". {MISSED}'

    assert warned(source, [{"k": ours}], [{"k": theirs, "w": 1}]) == [said] * is_same


def test_a_parquet_decimal_against_a_whole_number(warned):
    pq.write_table(pa.table({"k": [Decimal("1.00"), Decimal("2.00")]}), "in.parquet")
    sql = "select r.k, s.w from rows r left join s on r.k::varchar = s.k"

    (warning,) = warned(sql, "in.parquet", [{"k": "1", "w": 1}, {"k": "2.00", "w": 2}])
    assert warning.startswith('In 1 of 2 rows, "k" is in "s", but with the number written')


QUERIES = {
    "select r.n, s.w from rows r join s on s.k = r.k": INNER,
    "select n, w from rows join s using (k)": INNER,
    "select n, w from (from rows) natural join s": INNER,
    "select n, w from rows r, s where r.k = s.k": INNER,
    "select n, w from s left join rows r on r.k = s.k": INNER,
    "select sum(n) as total from rows r join s using (k)": INNER,
    "with a as (from rows), b as (select n, w from a join s using (k)) from b": INNER,
    "with rows as (select n, w from rows join s using (k)) from rows": INNER,
    "select n from rows join s using (k) union all select -1": INNER,
    "select n, w from rows r left join s on r.k = s.k where w >= 0": INNER,
    "select n, w from rows r join s on r.k = s.k and $s != ''": INNER,
    "pivot (select n, w from rows join s using (k)) on w in (0, 1) using count(*)": INNER,
    "select n, w from rows r left join s on r.k = s.k": OUTER,
    "select n, w from s right join rows using (k)": OUTER,
    "select n, w from rows full join s using (k)": OUTER,
    "select n from rows r left join s on r.k = s.k where s.k is null": [NEAR],
    "select n from rows semi join s using (k)": SEMI,
    "select n from rows anti join s using (k)": [NEAR],
    "select n from rows r where exists (from s where k = r.k)": SEMI,
    "select n from rows r where not exists (from s where s.k = r.k)": [NEAR],
    "select n, (select max(w) from s where s.k = r.k) as w from rows r": [NEAR],
    "select n from rows where k in (select k from s)": derived(SEMI),
    "select n from rows where k not in (select k from s)": derived([NEAR]),
    "select n, w from rows join (select k, max(w) as w from s group by k) using (k)": derived(SEMI),
    # a lookup that takes any partner
    "select n, (select w from s where s.k = r.k limit 1) as w from rows r": [NEAR, ONE_USED],
    "select n, (select any_value(w) from s where s.k = r.k) as w from rows r": [NEAR, ONE_USED],
    "select n, (select w from s where s.k = r.k order by w limit 1) as w from rows r": [NEAR],
    "select n, (select first(w order by w) from s where s.k = r.k) as w from rows r": [NEAR],
    "select n, (select sum(w) from s where s.k = r.k limit 1) as w from rows r": [NEAR],
    "select n, (select s.k from s where s.k = r.k limit 1) as w from rows r": [NEAR],
    # a lookup that matters to only some rows
    "select n from rows where n > 3 or k in (select k from s)": among(4, derived([NEAR])),
    "select n from rows where n = 2 or k in (select k from s)": [],
    "select case when n != 2 then (select max(w) from s where s.k = r.k) end as w from rows r": [],
    "select if(n = 2, 0, (select max(w) from s where s.k = r.k)) as w from rows r": [],
    "select case n when 2 then 0 else (select max(w) from s where s.k = r.k) end as w from rows r": [],
    "select coalesce(nullif(n, 0), (select max(w) from s where s.k = r.k)) as w from rows r": [],
    "select coalesce((select max(w) from s where s.k = r.k), n) as w from rows r": [NEAR],
    # a later filter drops the rows anyway
    "with j as (from rows join s using (k)) from j where n < 2": [],
    "with j as (from rows r join s on r.k = s.k) select n from j where k = 'a'": [],
    "from (select r.*, w from rows r join s on r.k = s.k) j where j.k = 'a'": [],
    "from (select * replace (-n as n) from rows join s using (k)) where n > -2": [],
    "from (select {'n': n} as m from rows join s using (k)) where m.n < 2": [],
    "with a as (select n + 1 as m from rows join s using (k)), b as (from a) from b where m < 3": [],
    "from (select k, sum(n) as n from rows join s using (k) group by k) where k = 'a'": [],
    "select n + 1 as m from rows join s using (k) where m < 3": [],
    "with j as (from rows join s using (k)) from j where n > 0": among(5, INNER),
    "with j as (from rows join s using (k)) from j where n < 2 union all from j": INNER,
    "from (select k, sum(n) as n from rows join s using (k) group by k) where n < 2": INNER,
    "with j as (from rows join s using (k)) from range(9) t(i) left join j on i = n where n is null": INNER,
    # a later filter undoes a left join
    "with j as (from rows left join s using (k)) from j where w >= 0": INNER,
    "from (select n, w as v from rows left join s using (k)) where v is not null": INNER,
    "select n, w as v from rows left join s using (k) where v >= 0": INNER,
    "from (select n, coalesce(w, 0) as w from rows left join s using (k)) where w >= 0": OUTER,
    # a later step takes one of the partners
    "from rows r left join s using (k) qualify row_number() over (partition by n order by w) = 1": [
        NEAR
    ],
    "with j as (from rows join s using (k)) select distinct on (n) * from j order by n, w": SEMI,
    "from (select n, rank() over (partition by n order by w) as i from rows join s using (k)) where i = 1": SEMI,
    "select n, max(w) as w from rows join s using (k) group by n": SEMI,
    "select k, sum(n) as t from rows join s using (k) group by k qualify rank() over (order by t) < 3": INNER,
    # it asks for the side table's rows that have no partner
    "select s.k from rows r right join s on r.k = s.k where nullif(r.k, 'd') is null": [],
    "select s.k from s left join rows r on r.k = s.k where nullif(r.k, 'd') is null": [],
    "from (select s.k, nullif(n, 5) as n from rows right join s using (k)) where n is null": [],
    # the query sees to it
    "select n, w from rows r left join s on lower(trim(r.k)) = s.k and w != 2": [],
    "select n, w from rows r join s on r.k = s.k where w != 2 and n in (0, 1, 3)": [],
    "select n, w from rows r asof join s on r.n >= s.w": [],
    # no join on a key
    "select k from rows union all select k from s": [],
    "select k, (select count(k) from s) as known from rows where k != 'd'": [],
    "select k, n / most as share from rows, (select max(w) as most from s)": [],
    "select k from rows, (select avg(w) as mean from s) where n > mean": [],
    "select n from rows positional join s where n > w": [],
    "select a.k from rows a join rows b using (k)": [],
}


@pytest.mark.parametrize("sql", QUERIES)
def test_each_way_to_join_in_a_query(warned, sql):
    assert warned(sql) == sorted(QUERIES[sql])


def test_only_the_field_of_the_join_is_blamed(warned):
    assert warned("select r.k, s.k as other from rows r join s on r.n = s.w") == [
        f'In 1 of 6 rows, "n" has no partner in "s", as with 5. {LOST}'
    ]


def test_rows_that_a_filter_takes_first_are_not_counted(warned):
    assert warned("select n, w from rows join s using (k) where n in (0, 5)") == [
        f'In 1 of 2 rows at the join, "k" has no partner in "s", as with "d". {LOST}'
    ]


@pytest.mark.parametrize("join", ["join s on", ", s where", "cross join s where"])
def test_a_join_on_a_range(warned, join):
    side = [{"low": 0, "high": 2}, {"low": 2, "high": 4}]

    assert warned(f"select n, low from rows {join} n between low and high", side=side) == [
        f'In 1 of 6 rows, "n" has no partner in "s", as with 5. {LOST}',
        f'In 1 of 6 rows, "n" has several partners in "s", as with 2. {REPEATED}',
    ]


@pytest.mark.parametrize(("sign", "lost", "key"), [(">=", 1, 0), (">", 2, 0), ("<=", 2, 4), ("<", 3, 3)])  # fmt: skip
def test_a_join_on_one_inequality(warned, sign, lost, key):
    assert warned(f"from rows asof join s on n {sign} w", side=[{"w": 1}, {"w": 3}]) == [
        f'In {lost} of 6 rows, "n" has no partner in "s", as with {key}. {LOST}'
    ]


@pytest.mark.parametrize("equality", ["", "r.g = s.g and"])
def test_a_large_asof_join_is_counted(warned, equality):
    rows = [{"g": n % 2, "t": n} for n in range(20_000)]

    (warning,) = warned(f"from rows r asof join s on {equality} r.t >= s.t", rows, rows[20:])
    assert warning.startswith("In 20 of 20,000 rows, ") and warning.endswith(LOST)


@pytest.mark.parametrize("tables", [
    "rows join s using (k) join t using (w)",
    "rows r, s, t where r.k = s.k and s.w = t.w",
    "rows r, t, s where r.k = s.k and s.w = t.w",
    "t, s, rows r where r.k = s.k and s.w = t.w",
    "rows r cross join t join s on r.k = s.k and s.w = t.w",
    "rows r, t, unnest([r.k]) u(k), s where u.k = s.k and s.w = t.w",
])  # fmt: skip
def test_each_of_two_joins_is_counted(check, tables):
    source = table_operator(f"select n from {tables}", "s='', t=''")
    files = {"s": save("s.jsonl", SIDE), "t": save("t.jsonl", [{"w": 0}, {"w": 1}, {"w": 2}])}
    second = f'In 1 of 4 rows at the join, "w" has no partner in "t", as with 3. {LOST}'

    assert about_joins(check(source, ROWS, files=files)) == sorted([*INNER, second])


def test_a_join_under_a_pivot_that_finds_its_own_columns(warned, monkeypatch):
    monkeypatch.setattr(joins, "_TRIAL_SECONDS", 60.0)

    assert NONE in warned("pivot (select n, w from rows join s using (k)) on w using count(*)")


BY_KEY, KEYS = "{t['k']: t['w'] for t in table}", "{t['k'] for t in table}"
LOOKUPS = [
    ("Map", BY_KEY, "return {'w': self.known.get(row['k'])}", [NEAR, ONE_USED]),
    ("Filter", KEYS, "return row['k'] in self.known", SEMI),
    ("Filter", KEYS, "return row['k'] not in self.known", [NEAR]),
    ("Expand", "table", "return [row | t for t in self.known if t['k'] == row['k']]", INNER),
    ("Stream", "table", "return [r | t for r in rows for t in self.known if t['k'] == r['k']]", INNER),
    # the code sees to it
    ("Filter", KEYS, "return row['k'].strip().lower() in self.known", [NONE]),
    ("Filter", KEYS, "return row['k'].replace('d', 'e').strip().lower() in self.known", []),
    ("Filter", KEYS, "return row['k'] in self.known and row['n'] in (0, 1, 3)", []),
    ("Filter", KEYS, "return row['n'] == 2 or row['k'] in self.known", [NONE]),
    ("Map", BY_KEY, "return {'w': 0 if row['n'] in (2, 3) else self.known.get(row['k'])}", []),
    ("Map", "{t['k']: t['w'] for t in table if t['w'] != 2}", "return {'w': self.known.get(row['k'])}", [NEAR]),
    ("Map", "table", "return {'w': [t['w'] for t in self.known if t['k'] == row['k']]}", [NEAR]),
    # no join on a key
    ("Filter", KEYS, "return any(word in row['k'] for word in self.known)", []),
    ("Filter", KEYS, "return row['k'] <= max(self.known) and row['k'] != 'd'", []),
    ("Map", KEYS, "return {'k': row['k'].upper(), 'known': sorted(self.known)}", []),
]  # fmt: skip


@pytest.mark.parametrize(("base", "prepare", "method", "expected"), LOOKUPS)
def test_each_way_to_join_in_python(warned, base, prepare, method, expected):
    assert warned(python_operator(base, prepare, method)) == sorted(expected)


def test_python_that_finds_no_partner_for_a_key_of_two_columns(warned):
    method = "return [r for r in rows if (r['a'], r['b']) in self.known]"
    source = python_operator("Stream", "{(t['a'], t['b']) for t in table}", method)
    rows = [{"a": n % 10, "b": n // 10} for n in range(100)]

    assert warned(source, rows, [{"a": n, "b": 50} for n in range(10)]) == [
        f'In 100 of 100 rows, "a" together with "b" has no partner in "s", as with [0, 0]. {LOST}'
    ]


def test_two_lookups_in_one_table_are_not_one_key(warned):
    prepare = "[{t['k'] for t in table}, {t['w'] for t in table}]"
    method = "return {'x': row['k'] in self.known[0], 'y': row['n'] in self.known[1]}"

    assert warned(python_operator("Map", prepare, method)) == [NEAR]


@pytest.mark.parametrize(("word", "lost", "fields"), [("and", 2, ["dst", "src"]), ("or", 1, ["src"])])  # fmt: skip
def test_two_fields_looked_up_in_one_column(warned, word, lost, fields):
    method = f"return row['src'] in self.known {word} row['dst'] in self.known"
    rows = [{"src": src, "dst": dst} for src, dst in ("az", "zb", "ab", "zz")]

    assert warned(python_operator("Filter", KEYS, method), rows) == [
        f'In {lost} of 4 rows, "{field}" has no partner in "s", as with "z". {LOST}'
        for field in fields
    ]


def test_python_that_converts_the_tables_keys(warned):
    source = python_operator(
        "Filter", "{int(t['k']) for t in table}", "return row['n'] in self.known"
    )

    assert warned(source, side=[{"k": str(n)} for n in range(5)]) == [
        f'In 1 of 6 rows, "n" has no partner in "s", as with 5. {LOST}'
    ]


def test_a_count_that_time_cut_short_says_so(warned, monkeypatch):
    monkeypatch.setattr(joins, "_TRIAL_SECONDS", 2.0)
    method = "import time\ntime.sleep(0.01)\nreturn [r for r in rows if r['id'] in self.known]"
    source = python_operator("Stream", "{t['id'] for t in table}", method)

    (warning,) = warned(source, HUNDRED, [{"id": "99"}])
    assert warning.startswith("In at least ") and warning.endswith(LOST)


def test_joins_that_could_not_be_examined_are_not_passed_over_in_silence(warned):
    method = "import os\nif len(self.known) == 1:\n    os._exit(3)\nreturn row['k'] in self.known"

    (warning,) = warned(python_operator("Filter", KEYS, method))
    assert warning.startswith("Its joins were not checked for lost or repeated rows.")


def test_the_examinations_own_fault_comes_with_no_advice_for_the_operator(warned):
    method = (
        "if len(self.known) == 1:\n    print('x' * (20 << 20))\n    __import__('time').sleep(9)"
    )
    source = python_operator("Filter", KEYS, f"{method}\nreturn row['k'] in self.known")

    assert warned(source) == [
        "Its joins were not checked for lost or repeated rows. It printed over 16 MB of output."
    ]


def test_review_and_trace_go_by_the_joins_own_keys(tmp_path):
    def links(sql):
        files = {"s": tmp_path / save(tmp_path / "s.jsonl", SIDE)}
        program = Program(table_operator(sql, "s=''"), files=files)
        return links_of(program, ROWS, resolve_limits(), lambda: False)

    (link,) = links("select n from rows r join s on r.k = s.k and r.n = s.w")
    assert [link.fit(row) for row in ROWS[1:4]] == [Fit.ONE, Fit.NONE, Fit.ONE]
    assert link.words(Fit.NONE) == 'together with "n" has no partner in "s"'
    assert links("select n from rows r join s on replace(r.k, 'd', 'e') = s.k") == []
