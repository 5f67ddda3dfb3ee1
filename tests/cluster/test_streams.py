"""Streams in the Ray engine, with its tasks and its shuffle run here, one after another."""

import pickle
from collections import defaultdict
from itertools import islice
from pathlib import Path

import pytest

from opwright.runner.cluster import engine
from opwright.runner.cluster.stages import run_stages
from tests.cluster.test_parts import RAY, divided
from tests.helpers import jsonl, read_jsonl
from tests.tables.making import table_operator

TEXTS = [f"{word} " * 9 for word in ("alpha", "bravo", "charlie", "delta", "echo")]


class Here:
    """Backwards, since a cluster keeps no order."""

    def __init__(self):
        self.gathered = []

    def each(self, work, items):
        return (work(None, pickle.loads(pickle.dumps(item))) for item in items[::-1])

    def shuffle(self, split, items, gather):
        groups = defaultdict(list)
        for shares in self.each(lambda _, item: split(item), items):
            for key, share in shares.items():
                groups[key].append(share)
        self.gathered.append(len(groups))
        return (gather(None, key, shares) for key, shares in groups.items())


@pytest.fixture
def here(monkeypatch):
    cluster = Here()

    def run_driver(request, cancel):
        files = request.node_job.files
        if not (parts := request.parts):
            yield (parts := divided(files, files[0].path.stat().st_size // 3 + 1))
        todo = [pair for pair in enumerate(parts) if pair[0] not in request.finished]
        yield from run_stages(cluster, request.node_job, todo)

    monkeypatch.setattr(engine, "run_driver", run_driver)
    rows = [{"text": TEXTS[n * 2 % 5] + "!" * (n % 2), "value": n * 7 % 12} for n in range(12)]
    rows += [{"text": "like no other one", "value": 12}, {"value": 13}]
    with jsonl(Path("in.jsonl"), rows).open("a") as file:
        file.write("{broken\n")
    return cluster


def joined(suffix=""):
    return b"".join(p.read_bytes() for p in sorted(Path("out").glob(f"part-?????{suffix}.jsonl")))


def assert_as_local(cli, *chain):
    flags = ["apply", *chain, "--json", "--dropped"]
    local = cli(*flags, "local.d.jsonl", "--data", "in.jsonl", "--out", "local.jsonl")
    on_ray = cli(*flags, "d.jsonl", *RAY)

    assert on_ray.json["operators"] == local.json["operators"], on_ray.err
    assert joined() == Path("local.jsonl").read_bytes()
    for ours, theirs in (
        (joined(".rejects"), "local.rejects.jsonl"),
        (Path("d.jsonl").read_bytes(), "local.d.jsonl"),
    ):
        assert sorted(ours.splitlines()) == sorted(Path(theirs).read_bytes().splitlines())
    return on_ray.err


def test_an_exact_dedup_is_shuffled_between_row_operators(cli, op, here):
    before = op("before", "keep", "return row['value'] != 2")
    after = op("after", "map", "return {'n': len(row['text'])}")

    assert "one node" not in assert_as_local(cli, before, "dedup_exact", after)
    assert here.gathered == [3]


def test_a_near_dedup_is_shuffled_by_its_links(cli, here):
    assert "one node" not in assert_as_local(cli, "dedup_similar")
    assert len(read_jsonl("local.jsonl")) == 7 and here.gathered[1] > 1


def test_what_cannot_be_split_runs_on_one_node_and_says_so(cli, here):
    said = assert_as_local(cli, "sort_rows", "dedup_exact")

    assert "sort_rows does not say how its rows can be split" in said and len(here.gathered) == 1


def test_a_query_in_partitions_gives_the_same_rows(cli, here):
    sql = "select text, sum(value) as total from rows group by text"
    Path("op.py").write_text(table_operator(sql) + "\n    partition_by = 'text'\n")
    cli("apply", "op.py", "--data", "in.jsonl", "--out", "local.jsonl")
    cli("apply", "op.py", *RAY)

    assert sorted(joined().splitlines()) == sorted(Path("local.jsonl").read_bytes().splitlines())
    assert here.gathered == [3]


def test_a_stream_that_fails_names_its_row_and_leaves_no_part(cli, op, here):
    done = cli("apply", op("bad", "transform", "for row in rows: yield {'t': row['text']}"), *RAY)

    assert done.status == 1 and "line 14 of in.jsonl" in done.err and not joined()


def test_a_resumed_stream_does_not_mix_the_parts_of_two_runs(cli, op, here, monkeypatch):
    body = "import os\nrun = os.urandom(8).hex()\nfor row in rows: yield {'run': run}"
    name, whole = op("stamp", "transform", body), engine.run_driver
    with monkeypatch.context() as patch:
        patch.setattr(engine, "run_driver", lambda *given: (e for e in islice(whole(*given), 3)))
        cli("apply", name, *RAY)
    assert 0 < len(joined().splitlines()) < 14

    cli("apply", name, *RAY, "--resume")
    assert len(joined().splitlines()) == 14 and len(set(joined().splitlines())) == 1


def test_a_stream_sets_the_same_rows_aside(cli, here):
    with Path("in.jsonl").open("a") as file:
        file.write('{"value": "high"}\n')

    assert_as_local(cli, "top_rows", "--set", "input_key=value")
    assert b"'high' is not a number" in joined(".rejects")
