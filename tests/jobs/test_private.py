"""Private data and the limit on cost hold for a whole job."""

import json
from pathlib import Path

import pytest

import opwright
from tests.helpers import CRASHES, jsonl
from tests.jobs.shop import job_file, method, outline, step_file
from tests.scripted import fenced

ROWS = [{"text": f"qxalice wyqx {n}", "city": "Qxville"} for n in range(6)]
ASKS = 'return {"m": self.llm_serving.generate(row["text"])}'


def test_a_private_plan_sends_no_value_of_the_data_its_tables_or_the_expected_file(model):
    cities = jsonl(Path("cities.jsonl"), [{"city": "Qxville", "mayor": "Qxbob"}])
    wanted = [row | {"n": 3, "tag": "QXALICE"} for row in ROWS]
    count = {"name": "count", "does": "Add n and tag", "method": "map", "tables": ["cities"]}
    body = 'return {"n": 3, "tag": row["text"].split()[0]%s}'
    drafts = [method("map(self, row)", body % ending) for ending in ("", ".upper()")]
    model.replies = [outline(count), fenced(CRASHES), *drafts]
    result = opwright.plan(
        "Add n and tag", ROWS, out="job.yaml", files={"cities": cities}, expect=wanted, private=True
    )
    assert result.verdict == "verified" and len(model.requests) == 4
    assert "mayor" in model.prompt(0) and "qx" not in json.dumps(model.requests).lower()


@pytest.mark.parametrize("role", ["side table", "data"])
def test_a_plan_sends_no_first_row_of_a_file_with_no_header(model, role):
    Path("t.csv").write_text("Qxville,Qxbob\nLeeds,Ann\nYork,Cy\n")
    rows = jsonl(Path("rows.jsonl"), ROWS)
    data, side = ("t.csv", rows) if role == "data" else (rows, "t.csv")
    steps = [{"does": "Add n", "method": "map", "tables": tables} for tables in ([], ["side"])]
    model.replies = [outline(*steps)]
    model.fallback = lambda _: method("map(self, row)", 'return {"n": len(row)}')
    opwright.plan("Add n twice", data, out="job.yaml", files={"side": side}, private=True)

    assert len(model.requests) == 3 and '"city"' in model.prompt(2)
    assert "qx" not in json.dumps(model.requests).lower()


@pytest.mark.parametrize("command", [opwright.apply, opwright.check])
def test_a_step_may_not_send_private_rows_to_the_writer(model, command):
    with pytest.raises(opwright.InputError, match="private"):
        command(job_file(step_file("asks.py", "map", ASKS)), ROWS, private=True)
    assert not model.requests


def test_one_limit_on_cost_covers_all_the_steps(model):
    model.fallback = lambda prompt: "fine"
    prices = {"input_cost_per_token": 0.001, "output_cost_per_token": 0.001, "max_tokens": 5}
    again = step_file("again.py", "map", ASKS.replace('"text"]', '"text"] + "?"'))
    job = job_file(step_file("asks.py", "map", ASKS), again)
    rows = opwright.apply(job, ROWS, model_options=prices)
    assert [step.cost for step in rows.summary.operators] == pytest.approx([0.09, 0.09])
    with pytest.raises(opwright.OpwrightError, match="cost"):
        opwright.apply(job, ROWS, model_options=prices, max_cost=0.15, fresh=True, concurrency=1)
    assert 12 + 6 <= len(model.requests) <= 12 + 10


@pytest.mark.parametrize("command", ["plan", "write", "fix"])
def test_fields_that_a_step_has_made_of_values_are_values_too(model, cli, command):
    data = jsonl(Path("rows.jsonl"), [{"id": n, "city": "Qxville", "paid": n} for n in range(3)])
    pivot = step_file(
        "pivot.py",
        "map",
        'return {row["city"] + "_total": row["id"], "by_town": {row["city"]: row["id"]}}',
    )
    drafts = [fenced(CRASHES), method("map(self, row)", 'return {"n": row["id"]}')]
    if command == "plan":
        steps = [{"does": "Spread it", "method": "map"}, {"does": "Add n", "method": "map"}]
        model.replies = [outline(*steps), fenced(Path(pivot).read_text()), *drafts]
        assert opwright.plan("Spread and count", data, out="job.yaml", private=True).success
    elif command == "write":
        model.replies, job = drafts, job_file(pivot, private=True)
        assert cli("write", "Add n", "--job", job, "--data", data).status == 0
    else:
        model.replies = drafts
        job = job_file(pivot, step_file("n.py", "map", "return {'n': 1 / 0}"), private=True)
        assert opwright.fix(job, data).success

    assert all(f'- "{name}"' in model.prompt(-1) for name in ("paid", "by_town"))
    assert "qx" not in json.dumps(model.requests).lower()


@pytest.mark.parametrize("job", [{"data": "rows.jsonl"}, {}, {"misspelt": True}])
def test_a_step_that_is_fixed_alone_is_as_private_as_in_its_job(model, job):
    jsonl(Path("rows.jsonl"), [{"id": n, "city": "Qxville", "paid": n} for n in range(3)])
    pivot = step_file("pivot.py", "map", 'return {row["city"] + "_total": row["id"]}')
    Path("steps").mkdir()
    step = step_file("steps/n.py", "map", "return {'n': row['id'] / 0}")
    job_file(pivot, step, private=True, **job)
    opwright.apply(pivot, "rows.jsonl", "wide.jsonl")
    model.replies = [method("map(self, row)", 'return {"n": row["id"]}')]

    assert opwright.fix(step, "wide.jsonl").success
    assert '- "id"' in model.prompt(-1) and ('- "paid"' in model.prompt(-1)) == ("data" in job)
    assert "qx" not in json.dumps(model.requests).lower()


@pytest.mark.parametrize("command", ["check", "fix", "diff", "diff jobs"])
def test_a_private_operator_sends_no_rows_when_it_is_compared(model, command):
    # only a row that no sample holds makes it ask
    rows = [{"text": f"qx {n}"} for n in range(100, 999)]
    asks = f'if row["text"][3:] == "777":\n    {ASKS}\nreturn {{"m": row["text"]}}'
    old, new = step_file("old.py", "map", asks), step_file("new.py", "map", 'return {"m": "a"}')
    Path("old.opwright.json").write_text('{"version": 2, "private": true}')
    model.fallback = lambda _: "fine"
    if command.startswith("diff"):
        with pytest.raises(opwright.OpwrightError, match="the data is private"):
            opwright.diff(old, job_file(new) if "jobs" in command else new, rows[670:680])
    else:
        wanted = [row | {"m": row["text"]} for row in rows]
        assert "the data is private" in getattr(opwright, command)(old, rows, expect=wanted).error
    assert "qx" not in json.dumps(model.requests)
