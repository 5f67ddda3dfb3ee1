"""A stream that says how its rows can be split up: on this machine, and in the check."""

from pathlib import Path

import pytest

import opwright
from opwright.operators.partitions import connected, key_hash
from opwright.runner import streams
from tests.helpers import operator
from tests.tables.making import rows_in, save, table_operator

ROWS = [{"k": f"k{n * n % 11}", "n": n} for n in range(60)]
RUNNING = """
totals = {}
for row in rows:
    totals[row["k"]] = totals.get(row["k"], 0) + row["n"]
    yield row | {"total": totals[row["k"]]}
"""


def claiming(source, fields):
    return f"{source}\n    partition_by = {fields!r}\n"


@pytest.fixture
def small_partitions(monkeypatch):
    monkeypatch.setattr(streams, "_PARTITION_BYTES", 300)


def test_keys_that_code_may_take_as_equal_stay_together():
    assert len({key_hash([value]) for value in (1, 1.0, True, "1", " 1 ")}) == 1
    assert key_hash([{"a": 1, "b": 2}]) == key_hash([{"b": 2, "a": 1}]) != key_hash([None])


def test_numbers_are_connected_through_others():
    assert connected([(5, 6), (7, 8), (1, 2), (8, 6)]) == {5: 5, 6: 5, 7: 5, 8: 5, 1: 1, 2: 1}


def test_each_partition_runs_apart_and_the_order_does_not_depend_on_the_workers(small_partitions):
    source = claiming(operator("transform", "yield {'keys': [row['k'] for row in rows]}"), "k")
    save("op.py", source), save("in.jsonl", ROWS)
    found = opwright.apply("op.py", "in.jsonl", workers=2)
    keys = [key for row in found for key in set(row["keys"])]

    assert len(found) > 1 and sorted(keys) == sorted({row["k"] for row in ROWS})
    assert opwright.apply("op.py", "in.jsonl", workers=1) == found


def test_a_dedup_in_partitions_gives_the_same_files(monkeypatch):
    odd = '{"k": NaN, "n": 1.50}\n\n{broken\n{"k": NaN}\n{"k": "\\ud800"}\n'
    save("in.jsonl", Path(save("in.jsonl", ROWS)).read_text() + odd)

    def files(name):
        with pytest.warns(UserWarning, match="rejected"):
            out, dropped, options = f"{name}.jsonl", f"{name}.d.jsonl", {"input_key": "k"}
            opwright.apply("dedup_exact", "in.jsonl", out, dropped=dropped, options=options)
        return [Path(f"{name}{end}.jsonl").read_bytes() for end in ("", ".d", ".rejects")]

    whole = files("whole")
    monkeypatch.setattr(streams, "_PARTITION_BYTES", 300)
    assert files("split") == whole and len(rows_in("split.jsonl")) == 8


def test_a_failure_in_a_partition_names_its_line(small_partitions):
    save("op.py", claiming(operator("transform", RUNNING), ["k"]))

    with pytest.raises(opwright.ApplyError, match="after reading line 41 of in.jsonl"):
        opwright.apply("op.py", save("in.jsonl", [*ROWS[:40], {"k": "k1"}, *ROWS[40:]]))


def test_a_query_finds_the_same_columns_in_every_partition(small_partitions):
    sql = "select k, sum(n) as n, max(rare) as rare, (select count(*) from rows) as seen from rows"
    save("op.py", claiming(table_operator(f"{sql} group by k"), "k"))
    found = opwright.apply("op.py", save("in.jsonl", [*ROWS, {"k": "z", "n": 0.5, "rare": "x"}]))

    assert {type(row["n"]) for row in found} == {float} and len(found) == 7
    assert max(row["seen"] for row in found) < len(ROWS)


def test_a_true_claim_passes_its_check(check):
    result = check(claiming(operator("transform", RUNNING), "k"), ROWS)

    assert result.verdict == "ran" and not any("partition" in w for w in result.warnings)


def test_a_false_claim_fails_its_check(check):
    result = check(claiming(operator("transform", RUNNING), "n"), ROWS)

    assert result.verdict == "failed" and 'partition_by = ["n"] does not hold' in result.error


def test_a_false_claim_that_gives_as_many_rows_names_the_value_that_differs(check):
    sql = "select k, count(*) as n, (select count(*) from rows) as seen from rows group by k"
    rows = [{"k": "a"}, {"k": "b"}, {"k": "b"}]
    error = check(claiming(table_operator(f"{sql} order by k"), "k"), rows).error

    assert "it changes 2 of its 2 rows" in error
    assert '{"k": "a", "n": 1, "seen": 3} it gives one in which "seen" is 1 instead of 3.' in error


def test_a_false_claim_is_found_where_no_two_rows_meet(check):
    body = "seen = set()\nfor row in rows:\n    if row['k'] not in seen: yield row\n"
    source = claiming(operator("transform", f"{body}    seen.add(row['k'])"), "n")

    assert "differ only in 'n'" in check(source, [{"k": "a", "n": 1}, {"k": "b", "n": 2}]).error


def test_false_links_fail_the_check(check):
    links = "\n    def linked_by(self, row):\n        return [row[{!r}]]\n"

    assert check(operator("transform", RUNNING) + links.format("k"), ROWS).verdict == "ran"
    assert "linked_by" in check(operator("transform", RUNNING) + links.format("n"), ROWS).error


def test_an_order_that_partitions_would_lose_gets_a_warning(check):
    sql = "select k, count(*) as n from rows group by k order by k"
    result = check(claiming(table_operator(sql), "k"), ROWS[:4])

    assert result.verdict == "ran" and any("If their order matters" in w for w in result.warnings)


def test_a_stream_may_give_many_megabytes_on_its_sample(check):
    body = "for row in rows: yield row | {'long': row['k'] * 200_000}"

    assert check(operator("transform", body), ROWS).verdict == "ran"
