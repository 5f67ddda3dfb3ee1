import json
from pathlib import Path

import pytest

import opwright
from opwright.pipelines.job_file import read_job
from tests.helpers import CRASHES, RIGHT, ROWS, jsonl, read_jsonl
from tests.jobs.shop import CUSTOMERS, ORDERS, QUERY, TOTALS, edit, method, outline
from tests.scripted import failure, fenced

PLAN = ("plan", "Total the paid orders by customer", "--data", "orders.csv", "--out", "job.yaml")
FILES = ("--file", "customers=customers.csv")
STEPS = outline(
    {"name": "unique", "does": "Drop repeats", "use": "dedup_exact", "set": {"input_key": "order"}},
    {"name": "paid", "does": "Keep rows whose status is paid", "method": "keep"},
    {"name": "amount", "does": "Add amount: price as a number, or 0", "method": "map"},
    {"name": "total", "does": "name and total", "method": "query", "tables": ["customers"]},
)
PAID = method("keep(self, row)", 'return row["status"] == "paid"')
AMOUNT = method("map(self, row)", 'return {"amount": int(re.sub(r"\\D", "", row["price"]) or 0)}')
TOTAL = method("query(self)", f'return "{QUERY}"')
COUNT = {"name": "count", "does": "Add n, the number of words in text", "method": "map"}


@pytest.fixture
def tables():
    Path("orders.csv").write_text(ORDERS)
    Path("customers.csv").write_text(CUSTOMERS)


def test_it_uses_the_library_and_writes_the_rest_on_real_rows(cli, model, tables):
    model.replies = [STEPS, PAID, AMOUNT, TOTAL]
    done = cli(*PLAN, *FILES)
    assert done.status == 0 and len(model.requests) == 4
    assert "2. paid: ran, 5 rows in, 4 out" in done.out and "Keep rows whose status" in done.out
    assert "Ada" in model.prompt(0) and "customers.csv" in model.prompt(0)
    assert '"open"' not in model.prompt(2) and '"amount": 10' in model.prompt(3)
    assert read_job("job.yaml").steps[0].use == "dedup_exact"
    assert not list(Path().glob("*.draft.*"))
    assert str(Path.cwd()) not in "".join(
        p.read_text() for p in [*Path("steps").iterdir(), Path("job.yaml")]
    )
    cli("apply", "job.yaml", "--data", "orders.csv", "--out", "out.jsonl")
    assert read_jsonl("out.jsonl") == TOTALS and len(model.requests) == 4


def test_finished_steps_are_kept_and_the_same_command_goes_on(cli, model, tables):
    model.replies = [STEPS, PAID, failure(401)]
    stopped = cli(*PLAN, *FILES)
    assert stopped.status == 3 and "job.draft.yaml" in stopped.err and not Path("job.yaml").exists()
    assert "yet to be written" in cli("check", "job.draft.yaml").err
    model.replies = [fenced(CRASHES)]
    failed = cli(*PLAN, *FILES, "--max-debug-rounds", 0, "--json").json
    assert [step["verdict"] for step in failed["job_steps"]] == ["ran", "ran", "failed", "untested"]
    edit("job.draft.yaml", "steps:", "# agreed with sales\nsteps:")
    model.replies = [fenced(CRASHES), AMOUNT, TOTAL]
    result = cli(*PLAN, *FILES, "--json").json
    assert result["success"] and result["usage"]["calls"] == 3
    assert "# agreed with sales" in Path("job.yaml").read_text()
    assert Path("job.yaml").read_text().startswith("version: 1")


@pytest.mark.parametrize("case", ["table", "table that is gone", "draft without its comment"])
def test_a_draft_that_reads_another_table_is_not_gone_on_with(cli, model, tables, case):
    model.replies = [STEPS, failure(401)]
    cli(*PLAN, *FILES)
    Path("new.csv").write_text(CUSTOMERS.replace("Ada", "Eve"))
    if case == "table that is gone":
        Path("customers.csv").unlink()
    elif case == "draft without its comment":
        draft = Path("job.draft.yaml")
        draft.write_text(draft.read_text().partition("\n")[2])
    model.replies = [STEPS, PAID, AMOUNT, TOTAL]
    assert cli(*PLAN, "--file", "customers=new.csv").status == 0
    assert opwright.apply("job.yaml", "orders.csv")[1] == {"name": "Eve", "total": 17}


def test_other_data_is_planned_afresh_and_mended_data_is_not(cli, model, tables):
    def first_prompt(*flags):
        model.replies, before = [STEPS, failure(401)], len(model.requests)
        cli(*PLAN, *FILES, *flags)
        return model.prompt(before)

    assert "customers.csv" in first_prompt()
    Path("other.csv").write_text(ORDERS)
    assert "other.csv" in first_prompt("--data", "other.csv")
    assert "other.csv" in first_prompt("--data", "other.csv", "--type", "order=text")
    edit("other.csv", "free", "$1")
    model.replies = [PAID, AMOUNT, TOTAL]
    assert cli(*PLAN, *FILES, "--data", "other.csv", "--type", "order=text").status == 0


def test_a_wanted_row_is_sought_in_the_step_that_lost_it(cli, model, tables):
    Path("e.csv").write_text("name,total\nBo,4\nAda,17\n")
    too_strict = method(
        "keep(self, row)", 'return row["status"] == "paid" and row["customer"] == "c1"'
    )
    model.replies = [STEPS, too_strict, AMOUNT, TOTAL, PAID]
    result = cli(*PLAN, *FILES, "--expect", "e.csv", "--json").json
    assert result["verdict"] == "verified" and "def keep" in model.prompt(4)
    assert all('"17"' not in model.prompt(n) for n in range(5))
    assert opwright.check("job.yaml").verdict == "verified"
    assert len(list(Path("steps").glob("*.py"))) == 3


def test_a_library_operator_that_does_not_fit_is_written_instead(model):
    for use in ({"use": "no_such"}, {"use": "lower_text", "set": {"input_key": "txt"}}):
        model.replies = [outline(COUNT | use), fenced(RIGHT)]
        assert opwright.plan("Count the words", ROWS, out="job.yaml").success
        assert read_job("job.yaml").steps[0].use == Path("steps/count.py")


def test_with_no_usable_plan_a_short_request_is_one_step(model):
    model.replies = ["Sure!", outline({"does": "x", "tables": ["nope"]}), fenced(RIGHT)]
    assert opwright.plan("Add n, the number of words", ROWS, out="job.yaml").success
    assert "could not be used" in model.prompt(1)


def test_a_file_of_the_same_name_is_left_alone(model):
    Path("steps").mkdir()
    Path("steps/count.py").write_text("mine")
    model.replies = [outline(COUNT), fenced(RIGHT)]
    opwright.plan("Count the words. " * 1000, ROWS, out="job.yaml")
    assert Path("steps/count.py").read_text() == "mine"
    assert [row["n"] for row in opwright.apply("job.yaml", ROWS)] == [2, 1, 4]


def test_a_request_past_the_limit_is_refused_before_any_call(model):
    with pytest.raises(opwright.InputError, match="20,000"):
        opwright.plan("x" * 20_001, ROWS, out="job.yaml")
    assert not model.requests


def test_eval_scores_a_whole_job_without_showing_its_result(cli, model):
    jsonl(Path("rows.jsonl"), ROWS)
    for name, counts in (("right", [2, 1, 4]), ("wrong", [2, 1, 7171])):
        jsonl(Path(f"{name}.jsonl"), [row | {"n": n} for row, n in zip(ROWS, counts, strict=True)])
    task = {"task": "Count the words", "data": "rows.jsonl"}
    jsonl(
        Path("tasks.jsonl"), [task | {"id": n, "expect": f"{n}.jsonl"} for n in ("right", "wrong")]
    )
    model.replies = [outline(COUNT), fenced(RIGHT)] * 2
    totals = cli("eval", "tasks.jsonl", "--json").json
    assert (totals["solved"], totals["overclaimed"], totals["usage"]["calls"]) == (1, 1, 4)
    assert "7171" not in json.dumps(model.requests)


def test_a_plan_that_would_lose_the_data_is_sent_back(shop, model):
    lost = {"name": "join", "does": "Join", "from": "customers", "tables": ["data"]}
    unique = {"name": "unique", "does": "x", "use": "dedup_exact", "set": {"input_key": "order"}}
    model.replies = [outline(lost), outline(unique)]
    files = {"customers": "customers.csv"}

    assert opwright.plan("Join them", "orders.csv", out="new.yaml", files=files).success
    assert '"tables" cannot hold data' in model.prompt(1)
