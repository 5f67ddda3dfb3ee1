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
