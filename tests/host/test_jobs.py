"""What only the real host can show: jobs, records, exports, and a server that others are using."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import CRASHES, RIGHT, ROWS, jsonl, workers
from tests.host.hosts import KEY, PACK, RefusedError, configured, until
from tests.scripted import failure, fenced

SEED = {"target": "count the words", "samples": ROWS}
SPINS = "def map(self, row):\n    while True:\n        pass"


def last_state(record):
    return record["trace"][-1]["accumulated_state"]


def inside(real):
    return real.execute({}, [{"type": "InsideProbe"}])["result"]


def test_the_scan_finds_the_blocks_and_nothing_stray(real):
    scanned = [*real.home.glob("lib/blocks/*/*.py"), *real.home.glob("user_blocks/*.py")]
    source = "".join(file.read_text() for file in scanned)

    assert set(PACK) <= set(real.schemas())
    assert [name for name in real.schemas() if f"class {name}(" not in source] == []
    assert "failed to load block module" not in real.log.read_text()


def test_a_failed_operator_is_a_record_and_the_next_job_works(real, model):
    model.replies = [fenced(CRASHES.replace("txt", f"t{n}")) for n in range(4)] + [fenced(RIGHT)]
    first, second = real.job(SEED), real.job(SEED)
    states = [last_state(real.records(job["id"])[0]) for job in (first, second)]

    assert [state["verdict"] for state in states] == ["failed", "ran"]
    assert (first["records_failed"], first["usage"]["input_tokens"]) == (0, 40)
    assert (second["records_failed"], second["usage"]["input_tokens"]) == (0, 10)
    until(lambda: inside(real)["jobs"] == 0, 20)


def test_the_second_template_saves_only_what_its_reviewer_approves(real, model):
    no, yes = (f'{{"reason": "So it is.", "approved": {word}}}' for word in ("false", "true"))
    repaired = RIGHT.replace("split()", "split(None)")
    model.replies = [fenced(RIGHT), no, fenced(repaired), yes, fenced(RIGHT), no]
    pipeline = real.api("POST", "/pipelines/from_template/operator_review")["id"]
    seeds = [SEED | {"output_path": "yes.py"}, SEED | {"output_path": "no.py", "max_reviews": 1}]
    job = real.start_job(*seeds, pipeline=pipeline)
    until(lambda: real.api("GET", f"/jobs/{job}")["status"] != "running")
    states = {state["verdict"]: state for state in map(last_state, real.records(job))}

    assert "Editor: approved: So it is." in states["ran"]["assistant"]
    assert "The editor sent it back: So it is." in states["inconclusive"]["assistant"]
    assert "split(None)" in (real.data / "yes.py").read_text()
    assert not (real.data / "no.py").exists()
    assert real.api("GET", f"/jobs/{job}")["usage"]["input_tokens"] == 60


def test_the_server_answers_while_an_operator_runs_on_its_loop(real, model):
    model.replies = [fenced(SPINS)]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(real.execute, SEED | {"need_debug": False}, configured(3, timeout=99))
        until(lambda: model.requests)
        [worker] = until(lambda: [w for w in workers(real.process.pid) if w.cpu_times().user > 1])
        assert real.api("GET", "/templates")
        assert worker.is_running()

    assert "Timed out after 4 s" in running.result()["result"]["error"]


def test_cancelling_while_the_model_writes_leaves_an_untested_record(real, model):
    cancelled = threading.Event()
    model.fallback = lambda _: cancelled.wait(60) and fenced(RIGHT)
    job = real.start_job(SEED)
    until(lambda: model.requests)
    real.api("DELETE", f"/jobs/{job}")
    cancelled.set()
    state = last_state(until(lambda: real.records(job))[0])

    assert (state["verdict"], state["success"]) == ("untested", False)
    assert "def map" in state["assistant"]


def test_cancelling_while_an_operator_runs_leaves_no_process(real, model):
    model.replies = [fenced(SPINS)]
    job = real.start_job(SEED)
    until(lambda: model.requests and workers(real.process.pid))
    real.api("DELETE", f"/jobs/{job}")
    state = last_state(until(lambda: real.records(job))[0])

    assert (state["verdict"], len(model.requests)) == ("failed", 1)
    assert workers(real.process.pid) == []


def test_a_record_stays_small_with_a_100_mb_file(real, model):
    rows = ({"id": n, "text": f"word{n} " * 1000} for n in range(11_000))
    assert jsonl(real.data / "large.jsonl", rows).stat().st_size > 95e6
    model.replies = [fenced(CRASHES.replace("txt", f"t{n}")) for n in range(3)] + [fenced(RIGHT)]
    job = real.job({"target": "count the words", "json_file": "large.jsonl"})
    (real.data / "large.jsonl").unlink()
    reply = real.http.get("/api/records", params={"job_id": job["id"]})

    assert last_state(reply.json()[0])["verdict"] == "ran"
    assert len(reply.content) < 300_000


def test_a_record_holds_no_key_nan_or_lone_surrogate(real, model):
    jsonl(real.data / "odd.jsonl", [{"text": "a \ud800", "x\udc00": float("nan")}, *ROWS])
    noisy = "import os\ndef map(self, row):\n    print(os.environ, ascii(row))\n"
    model.replies = [
        fenced(noisy + "    raise ValueError(row['text'])", f"{KEY} \ud800"),
        fenced(noisy + "    return {'n': float('nan'), 's': '\\ud800'}", f"{KEY} \ud800"),
    ]
    model.fallback = lambda _: failure(401, f"{KEY} is wrong \ud800")
    job = real.job({"target": "count", "json_file": "odd.jsonl"})

    assert (job["records_generated"], job["records_failed"]) == (1, 0)
    for path in ("/api/records", "/api/export"):
        reply = real.http.get(path, params={"job_id": job["id"]}).raise_for_status()
        value = json.loads(reply.text, parse_constant=pytest.fail)
        assert KEY.encode() not in json.dumps(value, ensure_ascii=False).encode()
    assert KEY not in real.log.read_text()


def test_an_unexpected_exception_leaves_no_key_in_the_log(real):
    blocks = [{"type": "FaultProbe"}]
    job = real.job(SEED, blocks=blocks)
    with pytest.raises(RefusedError, match="unexpected KeyError in a model call") as refusal:
        real.execute(SEED, blocks)

    assert "unexpected KeyError" in job["error"]
    assert KEY not in real.log.read_text() + job["error"] + str(refusal.value)


@pytest.mark.parametrize("value", ["\ud800", float("nan")], ids=["surrogate", "nan"])
def test_a_seed_that_would_break_review_is_refused(real, value):
    job = real.job(SEED | {"samples": [{"text": value}]})

    assert "give such rows in a json_file" in job["error"]
    assert real.records(job["id"]) == []


@pytest.mark.parametrize("name", ["anthropic/claude-x", "Qwen/Qwen3-8B", "gpt-5"])
def test_any_name_reaches_an_openai_compatible_endpoint(real, model, name):
    real.use_model(name, model.url)
    model.replies = [fenced(RIGHT)]

    assert real.execute(SEED, configured(1, temperature=0.2))["result"]["success"]
    assert (model.requests[0]["model"], model.keys) == (name, [KEY])


def test_over_500_executions_caches_are_bounded_and_nothing_leaks(real, model):
    model.fallback = lambda _: fenced(RIGHT)
    seeds = [
        {"target": "count the words", "trace_id": "same", "samples": [{"text": f"only{n}x"}]}
        for n in range(500)
    ]
    job = real.job(*seeds, seconds=900)
    records = real.records(job["id"])

    assert len(records) == len(model.requests) == 500
    for record in records:
        [row] = record["metadata"]["samples"]
        [change] = last_state(record)["preview"]
        assert (change["before"], change["after"]) == (row, [row | {"n": 1}])
        assert json.dumps(record).count("only") == json.dumps(record).count(row["text"])
    assert all(model.prompt(n).count(f"only{n}x") for n in range(500))
    assert max(inside(real)["cached"]) == 64


def test_a_job_lays_out_review_unless_the_user_has(real, model):
    model.fallback = lambda _: fenced(RIGHT)
    pipeline = real.job(SEED)["pipeline_id"]
    order = real.api("GET", f"/pipelines/{pipeline}")["validation_config"]["field_order"]
    assert order["primary"] == ["assistant"]
    assert sorted(sum(order.values(), [])) == sorted(real.schemas()["OperatorMatcher"]["outputs"])

    own = {"field_order": {"primary": ["verdict"], "secondary": [], "hidden": []}}
    real.api("PUT", f"/pipelines/{pipeline}/validation_config", json=own)
    job = real.start_job(SEED, pipeline=pipeline)
    until(lambda: real.api("GET", f"/jobs/{job}")["status"] == "completed")
    assert real.api("GET", f"/pipelines/{pipeline}")["validation_config"] == own


def test_a_local_name_goes_to_the_embedded_model_whatever_the_form_was_given(real, model):
    real.use_model("local//no/such/folder", model.url)

    assert re.search("is neither a folder|needs the `local` extra", real.job(SEED)["error"])
    assert model.requests == []
