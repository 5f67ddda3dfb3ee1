"""Exported blocks in the real DataGenFlow, through its registry and HTTP API, without Opwright."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from tests.export.cases import COUNTED, ROWS, WRITTEN, Case
from tests.helpers import operator
from tests.scripted import failure

CHECKOUT = os.environ.get("DATAGENFLOW_DIR") and Path(os.environ["DATAGENFLOW_DIR"]).resolve()
pytestmark = pytest.mark.skipif(
    not CHECKOUT,
    reason="needs the real DataGenFlow: set DATAGENFLOW_DIR to a checkout with its .venv",
)

# the scan goes by the alphabet, and on Python 3.10 it would stumble over `Row` before these
BLOCKS = {
    "TheMap": WRITTEN["no constructor"],
    "TheFilter": Case("keep_by_length", [], options={"min_length": 6}),
    "TheExpand": WRITTEN["future, docstring and helper"],
    "TheStream": Case("dedup_exact", []),
    "TheModel": Case("llm_label", [], options={"labels": ["calm", "cross"], "output_key": "mood"}),
    "TheMask": Case("mask_contacts", []),
    "TheLetter": Case(operator("map", 'return {"text": row["name"] + "@example.com"}'), []),
    "TheClashes": WRITTEN["our names"],
}


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports-host")
    home, log = folder / "host", folder / "log"
    private = shutil.ignore_patterns(".*", "venv", "frontend", "data", "user_blocks")
    shutil.copytree(CHECKOUT, home, ignore=private)
    (home / "user_blocks").mkdir()
    # in case the host's environment has Opwright
    (home / "opwright.py").write_text("raise ImportError('an export must not need Opwright')")
    for name, case in BLOCKS.items():
        case.export("datagenflow", folder, name)[0].rename(home / f"user_blocks/{name}.py")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    environment = {
        "HOME": str(folder),
        "LLM_MODEL": "",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "RAGAS_DO_NOT_TRACK": "true",
    }
    python = CHECKOUT / ".venv/bin/python"
    line = [python, "-m", "uvicorn", "app:app", "--host=127.0.0.1", f"--port={port}"]
    with log.open("w") as stream:
        process = subprocess.Popen(line, cwd=home, env=environment, stdout=stream, stderr=stream)
    try:
        until(lambda: process.poll() is not None or "Uvicorn running" in log.read_text())
        assert process.poll() is None, log.read_text()
        assert "failed to load block module user_blocks" not in log.read_text()
        url, headers = f"http://127.0.0.1:{port}/api", {"Connection": "close"}
        with httpx.Client(base_url=url, timeout=120, trust_env=False, headers=headers) as client:
            yield client
    finally:
        process.kill()
        process.wait()


def pipeline(http, *blocks):
    steps = [{"type": name, "config": config} for name, config in blocks]
    return http.post("/pipelines", json={"name": "test", "blocks": steps}).json()["id"]


def execute(http, state, *blocks):
    return http.post(f"/pipelines/{pipeline(http, *blocks)}/execute", json=state)


def job_of(http, number, *seeds):
    file = json.dumps([{"repetitions": 1, "metadata": seed} for seed in seeds])
    form = {"files": {"file": ("seeds.json", file)}, "data": {"pipeline_id": number}}
    job_id = http.post("/generate", **form).json()["job_id"]
    until(lambda: http.get(f"/jobs/{job_id}").json()["status"] != "running")
    return http.get(f"/jobs/{job_id}").json()


def test_an_export_holds_the_masked_text_and_never_the_raw(http):
    refused = job_of(http, pipeline(http, ("TheMask", {})), {"text": "ann@example.com"})
    number = pipeline(http, ("TheLetter", {}), ("TheMask", {}), ("TheMap", {}))
    made = job_of(http, number, {"name": "ann"}, {"name": "bo"})
    export = http.get("/export", params={"job_id": made["id"]}).text
    order = http.get(f"/pipelines/{number}").json()["validation_config"]["field_order"]

    assert (refused["records_generated"], "Job Runner" in refused["error"]) == (0, True)
    assert (export.count('"text": "[EMAIL]"'), "@" in export) == (2, False)
    assert order["primary"] == ["name", "text", "n"]


def test_each_is_in_the_palette_with_a_form_that_can_be_saved(http):
    schemas = {schema["type"]: schema for schema in http.get("/blocks").json()}

    assert [schemas[name]["config_schema"]["required"] for name in BLOCKS] == [[]] * len(BLOCKS)
    length = schemas["TheFilter"]["config_schema"]["properties"]["min_length"]
    assert (length["type"], length["default"]) == ("integer", 6)
    assert (schemas["TheFilter"]["category"], schemas["TheMap"]["outputs"]) == ("validators", ["n"])


def test_every_base_runs_on_a_record(http):
    blocks = [
        ("TheMap", {}),
        ("TheFilter", {"min_length": None, "result_field": ""}),
        ("TheExpand", {"result_field": "rows"}),
        ("TheStream", {"input_key": "word"}),
        ("TheClashes", {"result_field": "x", "rows_field": "nested"}),
    ]
    seed = {"text": "to be to", "nested": WRITTEN["our names"].rows}

    result = execute(http, seed, *blocks).json()["result"]

    assert (result["n"], result["the_filter_kept"]) == (3, True)
    assert result["the_stream_rows"] == [{"word": "to"}, {"word": "be"}]
    assert result["x"] == WRITTEN["our names"].expected


def test_row_operators_run_on_a_list_field(http):
    first = ("TheMap", {"rows_field": "rows", "result_field": "counted"})
    second = ("TheFilter", {"rows_field": "counted", "result_field": "long"})

    assert execute(http, {"rows": ROWS}, first, second).json()["result"]["long"] == COUNTED[:1]


def test_a_job_asks_the_hosts_model_and_fails_the_record_that_gets_no_answer(http, model):
    fields = {"provider": "openai", "endpoint": f"{model.url}/chat/completions", "api_key": ""}
    http.post("/llm-models", json={"name": "ours", "model_name": "my-7b", **fields})
    model.fallback = lambda prompt: failure(400) if "Three" in prompt else '"calm"'
    number = pipeline(http, ("TheModel", {"model": "ours"}))

    job = job_of(http, number, *ROWS)

    assert (job["records_generated"], job["records_failed"]) == (1, 1)
    assert "the model call failed" in job["error"]
    [record] = http.get("/records", params={"job_id": job["id"]}).json()
    assert record["trace"][-1]["accumulated_state"]["mood"] == "calm"
    reply = http.post(f"/pipelines/{number}/execute", json=ROWS[0]).json()
    assert (reply["result"]["mood"], reply["usage"]["input_tokens"]) == ("calm", 10)
