"""The blocks for jobs: their templates on both hosts, and the exports of the real one."""

import json

import pytest

from tests.helpers import jsonl
from tests.host.hosts import RefusedError, shipped, until
from tests.jobs.shop import method, outline

PLANNER, RUNNER = ({"type": name, "config": {}} for name in ("JobPlanner", "JobRunner"))
RAW = "Write to ann@example.com"
MASK = {"steps": [{"use": "mask_contacts"}]}
MASK_PLAN = outline({"name": "mask", "does": "Mask the contacts in text", "use": "mask_contacts"})
ORDERS_PLAN = outline(
    {"name": "unique", "does": "Drop repeats", "use": "dedup_exact", "set": {"input_key": "order"}},
    {"name": "paid", "does": "Keep rows whose status is paid", "method": "keep"},
    {"name": "amount", "does": "Read price as a number", "use": "parse_number"},
)
PAID = method("keep(self, row)", 'return row["status"] == "paid"')


def exported(real, job):
    return real.http.get("/api/export", params={"job_id": job["id"]}).raise_for_status().text


def test_the_templates_run_on_their_seeds_as_shipped(host, model):
    model.replies = [ORDERS_PLAN, PAID]
    planned, ran = host.execute(*shipped("job_plan")), host.execute(*shipped("job_run"))

    assert planned["result"]["assistant"].startswith("RAN: Drop repeated orders")
    assert [step["rows_out"] for step in planned["result"]["job_steps"]] == [3, 2, 2]
    assert (planned["usage"]["input_tokens"], ran["usage"]["input_tokens"]) == (20, 0)
    assert (ran["result"]["amount"], ran["result"]["date"]) == (1200.5, "2026-03-07")


def test_a_planned_job_is_saved_and_run_on_its_file(host, model):
    model.replies = [MASK_PLAN]
    jsonl(host.data / "letters.jsonl", [{"text": RAW}])
    seed = {"target": "Mask the contacts", "json_file": "letters.jsonl", "output_path": "mask.yaml"}
    result = host.execute(seed, [PLANNER, RUNNER])["result"]

    assert result["job_rows"] == [{"text": "Write to [EMAIL]"}] and "ann@" not in json.dumps(result)
    assert "mask_contacts" in (host.data / result["job_path"]).read_text()
    with pytest.raises(RefusedError, match="would export that as it came"):
        host.execute({"job": result["job_path"], "text": RAW}, [RUNNER])


def test_a_steps_calls_go_to_the_hosts_model(host, model):
    model.fallback = lambda _: "short"
    done = host.execute({"job": {"steps": [{"use": "llm_summarise"}]}, "text": RAW}, [RUNNER])

    assert (done["result"]["summary"], done["usage"]["input_tokens"]) == ("short", 10)


def test_both_hosts_describe_the_blocks_alike(real, stand_in):
    for name in ("JobPlanner", "JobRunner"):
        ours, theirs = stand_in.schemas()[name], real.schemas()[name]
        assert ours | {"description": ""} == theirs | {"description": ""}


def test_an_export_holds_the_result_and_no_raw_value(real, model):
    model.replies = [MASK_PLAN]
    jsonl(real.data / "mail.jsonl", [{"text": RAW}])
    seed = {"target": "Mask the contacts", "json_file": "mail.jsonl", "output_path": "mail.yaml"}
    from_a_file = exported(real, real.job(seed, blocks=[PLANNER, RUNNER]))
    refused = real.job({"job": MASK, "text": RAW}, blocks=[RUNNER])

    assert json.loads(from_a_file)["accumulated_state"]["job_rows"] == [
        {"text": "Write to [EMAIL]"}
    ]
    assert "ann@" not in from_a_file + exported(real, refused)
    assert refused["records_failed"] == 1 and "json_file" in refused["error"]


def test_a_template_makes_a_record_that_review_can_show(real):
    pipeline = real.api("POST", "/pipelines/from_template/job_run")["id"]
    job = real.start_job(shipped("job_run")[0], pipeline=pipeline)
    until(lambda: real.api("GET", f"/jobs/{job}")["status"] != "running")
    order = real.api("GET", f"/pipelines/{pipeline}")["validation_config"]["field_order"]

    assert order["primary"] == ["amount", "date"]
    assert json.loads(exported(real, {"id": job}))["accumulated_state"]["amount"] == 1200.5
