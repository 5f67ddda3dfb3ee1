import json
import shutil
from pathlib import Path

import jsonschema
import pytest
import yaml

import opwright
from opwright.pipelines.job_file import SCHEMA, read_job
from tests.helpers import ROOT, read_jsonl
from tests.jobs.shop import PAID, TOTALS, edit

pytestmark = pytest.mark.usefixtures("shop")


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("use: dedup_exact", "use: dedup_exakt", 7, "dedup_exact"),
        ("input_key:", "input_kye:", 8, "Did you mean input_key?"),
        ("    set:", "    sett:", 8, "Did you mean set?"),
        ("steps:", "step:", 4, "Did you mean steps?"),
        ("use: steps/paid.py", "uses: steps/paid.py", 6, "Did you mean use?"),
        ("steps/paid.py", "steps/payd.py", 6, "Did you mean steps/paid.py?"),
        ("{input_key: order}", "order", 8, "names with values"),
        ("version: 1\n", "", 1, "needs `version`"),
        ("    set:", "    from: amout\n    set:", 8, "Did you mean amount?"),
        ("    set:", "    from: total\n    set:", 8, "No step before this"),
        ("    set:", "    name: paid\n    set:", 8, "is taken"),
        ("data: orders.csv", "outputs: {all: totl}", 3, "Did you mean total?"),
        ("data: orders.csv", "read: {encoding: klingon}", 3, "not a text encoding"),
        ("customers.csv", ".env", 10, "hidden"),
        ("customers.csv", "/etc/passwd", 10, "outside this project"),
        ("customers.csv", "/etc/*.conf", 10, "outside this project"),
        ("data: orders.csv", "data: 7", 3, "must be text or a list"),
        ("data: orders.csv", "data: .env", 3, "is hidden"),
        ("data: orders.csv", "data:\n  - orders.csv\n  - .env", 5, "is hidden"),
        ("data: orders.csv", "expect: orders.csv", 3, "wanted of `data`"),
        ("{input_key: order}", "{1: order}", 8, "takes no 1"),
        ("customers.csv", "custmers.csv", 10, "Did you mean customers.csv?"),
    ],
)
def test_a_mistake_is_reported_with_its_line(cli, old, new, line, said):
    edit("job.yaml", old, new)
    done = cli("apply", "job.yaml", "--data", "orders.csv", "--out", "out.jsonl")
    assert done.status == 2
    assert f"job.yaml, line {line}: " in done.err and said in done.err
    assert not Path("out.jsonl").exists()


def test_a_later_version_and_broken_yaml_are_refused():
    edit("job.yaml", "version: 1", "version: 2")
    with pytest.raises(opwright.InputError, match="newer Opwright"):
        read_job("job.yaml")
    edit("job.yaml", "{input_key: order}", "{input_key: order")
    with pytest.raises(opwright.InputError, match="not valid YAML.*line 8"):
        read_job("job.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_saved_on_windows_reads_the_same(encoding):
    clean = read_job("job.yaml")
    Path("job.yaml").write_text(Path("job.yaml").read_text(), encoding, newline="\r\n")
    assert read_job("job.yaml") == clean


def test_a_saved_job_runs_from_another_place_with_no_model(cli, monkeypatch, tmp_path):
    own = tmp_path / "opwright-home" / "library"
    own.mkdir(parents=True)
    (own / "my_paid.py").write_text(PAID)
    steps = ("steps/amount.py", "my_paid", "dedup_exact", "steps/total.py")
    given = ("--set", "input_key=order", "--file", "customers=customers.csv")
    assert cli("apply", *steps, *given, "--save-job", "new.yaml").status == 0
    fields = yaml.safe_load(Path("new.yaml").read_text())
    jsonschema.validate(fields, json.loads(SCHEMA.read_text()))
    assert fields["steps"][2] == {"use": "dedup_exact", "set": {"input_key": "order"}}

    shutil.rmtree(own)
    Path("moved").mkdir()
    for name in ("new.yaml", "steps", "customers.csv"):
        shutil.move(name, "moved")
    cli("apply", "moved/new.yaml", "--data", "orders.csv", "--out", "out.jsonl")
    assert read_jsonl("out.jsonl") == TOTALS


@pytest.mark.parametrize("value", ["no", "00420", "12:30", "2024-01-02", "1e5", "a\nb ", "~", 1e-7])
def test_an_option_comes_back_as_it_was_given(cli, value):
    cli("apply", "steps/paid.py", "--set", f"wanted={json.dumps(value)}", "--save-job", "new.yaml")
    assert read_job("new.yaml").steps[0].options == {"wanted": value}


def test_saving_over_its_own_file_keeps_the_comments(cli):
    before = Path("job.yaml").read_text()
    cli("apply", "job.yaml", "--set", "wanted=open", "--save-job", "job.yaml")
    after = Path("job.yaml").read_text()
    assert read_job("job.yaml").step("paid").options == {"wanted": "open"}
    assert set(before.splitlines()) <= set(after.splitlines())


def test_how_the_data_is_read_is_saved_with_the_job(cli):
    Path("n.csv").write_text("n;status\n1;paid\n2;open\n")
    cli("apply", "steps/paid.py", "--data", "n.csv", "--type", "n=int", "--save-job", "new.yaml")
    assert opwright.apply("new.yaml", "n.csv") == [{"n": 1, "status": "paid"}]


def test_the_stored_sample_opens():
    job = read_job(ROOT / "tests/formats/job.yaml")
    assert [step.name for step in job.steps] == ["tidy_whitespace", "counts", "labelled"]
    assert job.outputs == {"rows": "labelled", "counts": "counts"}
