"""`load` and an export give the rows that `apply` does, however a job branches."""

import importlib
import pickle
import shutil
import sys
from pathlib import Path

import pytest

import opwright
from opwright.export import rendering
from tests.helpers import jsonl, read_jsonl
from tests.jobs.shop import SALES, branching_job, job_file, step_file

pytestmark = pytest.mark.filterwarnings("ignore:.*(rejected|set aside)")

PLAIN = """{% import "_shared.j2" as shared with context %}
{% set title, usage, public, distributions = "Python", "", [name], {} %}
{{ shared.runner(shape.extras) }}
def {{ name }}(rows):
    runner = Runner({})
    return list(runner.many(rows)), runner.rejects
"""


@pytest.fixture
def exported(monkeypatch, tmp_path):
    """What all the targets stand on, with no framework around it."""
    templates = shutil.copytree(rendering._TEMPLATES, tmp_path / "templates")
    (templates / "plain.j2").write_text(PLAIN)
    monkeypatch.setattr(rendering, "_TEMPLATES", templates)
    monkeypatch.setattr(rendering, "_environment", rendering._environment.__wrapped__)
    monkeypatch.syspath_prepend(tmp_path)

    def run(job, rows, output=None):
        out = Path(f"exported_{output}.py")
        rendering.export(job, "plain", out, {}, {}, "run", output)
        assert "import opwright" not in out.read_text() and "from opwright" not in out.read_text()
        importlib.invalidate_caches()
        function = importlib.import_module(out.stem).run
        del sys.modules[out.stem]
        return function(rows)

    return run


def test_named_outputs_side_tables_and_other_data(exported):
    job = branching_job()
    opwright.apply(job, SALES, "o.jsonl")
    wanted = {name: read_jsonl(f"o.{name}.jsonl") for name in ("large", "shops", "staff")}
    assert [len(rows) for rows in wanted.values()] == [8, 3, 2]

    loaded = pickle.loads(pickle.dumps(opwright.load(job)))(iter(SALES))
    assert loaded.outputs == wanted
    assert [entry["reason"] for entry in loaded.rejects] == ["unlucky"]
    for name, rows in wanted.items():
        given, rejects = exported(job, iter(SALES), name)
        assert given == rows and len(rejects) == (name == "large")


def test_a_job_with_one_output_is_an_operator_like_any_other(exported):
    job = branching_job(outputs={}, length=4)
    wanted = opwright.apply(job, SALES)
    loaded = opwright.load(job)

    assert list(loaded(SALES)) == wanted == exported(job, SALES)[0]
    assert list((loaded >> opwright.load("lower_text", input_key="shop"))(SALES[:1])) == [
        {"id": 0, "shop": "a", "amount": 1, "share": 1.0}
    ]


def test_an_output_must_be_chosen(cli):
    job = branching_job()
    with pytest.raises(opwright.InputError, match=r"\.outputs\[NAME\]"):
        list(opwright.load(job)(SALES))
    export = ("export", job, "--to", "awel", "--out", "e.py")
    assert "once for each, with --output" in cli(*export).err
    assert "Did you mean large?" in cli(*export, "--output", "larg").err
    assert cli(*export, "--output", "large").status == 0


def test_a_piece_that_is_set_aside_does_not_take_the_rest_of_its_row(exported):
    split = step_file("split.py", "expand", 'return [{"w": w} for w in row["text"].split()]')
    picky = step_file(
        "picky.py", "map", 'if row["w"] == "b":\n    raise RejectRow("no")\nreturn {}'
    )
    rows, rejects = exported(job_file(split, picky), [{"text": "a b c"}])
    assert rows == [{"w": "a"}, {"w": "c"}] and rejects[0]["row"] == {"w": "b"}


def test_a_straight_job_whose_step_prepares_its_table_is_exported(exported):
    branching_job()
    jsonl(Path("totals.jsonl"), [{"shop": "A", "total": 2}])
    job = job_file({"use": "share.py", "files": {"totals": "totals.jsonl"}})
    assert exported(job, SALES[:1])[0] == [SALES[0] | {"share": 0.5}]
