import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from opwright.models.importing import load_litellm
from tests.helpers import edit_unseen, jsonl, read_jsonl
from tests.scripted import completion, failure

ASK = 'return {"a": self.llm_serving.generate(f"q{row[\'n\']}")}'
ANSWERED = [{"n": n, "a": f"Q{n}"} for n in range(1, 51)]


@pytest.fixture
def apply(cli, op, model, tmp_path, monkeypatch):
    monkeypatch.setattr("opwright.models.retrying.FIRST_WAIT_SECONDS", 0)
    jsonl(tmp_path / "in.jsonl", [{"n": n} for n in range(1, 51)])
    op("op", "map", ASK)
    model.fallback = str.upper
    return lambda *more: cli(
        "apply", "op.py", *more, "--data", "in.jsonl", "--out", "out.jsonl", "--json"
    )


def asked(model):
    return Counter(request["messages"][-1]["content"] for request in model.requests)


def test_so_many_calls_run_at_a_time_and_no_more(apply, model):
    together, busy, peak = threading.Barrier(5, timeout=60), [], []

    def answer(prompt):
        busy.append(prompt)
        together.wait()
        time.sleep(0.02)
        peak.append(len(busy))
        busy.remove(prompt)
        return prompt.upper()

    model.fallback = answer
    done = apply("--concurrency", 5)

    assert (max(peak), read_jsonl("out.jsonl")) == (5, ANSWERED)
    assert done.json["usage"] == {
        "calls": 50,
        "input_tokens": 500,
        "output_tokens": 250,
        "cached_tokens": 0,
    }
    assert done.json["operators"][0]["calls"] == 50


def test_max_calls_stops_and_resuming_pays_for_nothing_twice(apply, model):
    stopped = apply("--max-calls", 20)

    assert (stopped.status, len(model.requests), Path("out.jsonl").exists()) == (1, 20, False)
    assert "limit of 20 model calls" in stopped.err
    assert "answers so far are kept" in stopped.err
    assert "--resume" in stopped.err
    with Path(".out.jsonl.opwright/rows").open("ab") as spool:
        spool.write(b'{"n": 1, "half a li')

    assert [apply("--resume").status for _ in range(2)] == [0, 0]
    assert read_jsonl("out.jsonl") == ANSWERED
    assert set(asked(model).values()) == {1}


def test_starting_again_keeps_paid_answers_unless_the_model_is_another(apply, model):
    apply("--max-calls", 10)
    apply("--max-calls", 10)
    assert set(asked(model).values()) == {1}

    assert apply("--model", "another").json["usage"]["calls"] == 50


@pytest.mark.parametrize("file, what", [("op.py", "an operator"), ("in.jsonl", "the input")])
def test_resume_refuses_after_a_change(apply, model, file, what):
    apply("--max-calls", 5)
    Path(file).write_text(Path(file).read_text() + "\n")
    refused = apply("--resume")

    assert (refused.status, len(model.requests)) == (2, 5)
    assert f"Cannot resume: {what}" in refused.err
    assert apply().json["usage"]["calls"] == 50


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("opwright.runner.checkpoint._HASHED_BYTES", 0)


@pytest.mark.parametrize("file", ["in.jsonl", "side.txt"])
@pytest.mark.parametrize("had_time", [True, False], ids=["by checksum", "by change time"])
def test_resume_refuses_a_large_file_edited_unseen(apply, large, monkeypatch, file, had_time):
    if not had_time:
        monkeypatch.setattr("opwright.runner.large_inputs.LargeInputs.start", lambda self: None)
    Path("op.py").write_text(Path("op.py").read_text() + "    def __init__(self, side=''): pass\n")
    Path("side.txt").write_text("1")
    apply("--file", "side=side.txt", "--max-calls", 5)
    edit_unseen(file, b"1", b"7")
    refused = apply("--file", "side=side.txt", "--resume")

    assert refused.status == 2 and "Cannot resume: the input" in refused.err


def test_a_large_input_that_was_only_copied_resumes_and_a_finished_run_notices_edits(apply, large):
    apply("--max-calls", 45)
    edit_unseen("in.jsonl", b"1", b"1")
    assert apply("--resume").json["usage"]["calls"] == 5
    assert "finished already" in apply("--resume").err

    edit_unseen("in.jsonl", b"1", b"7")
    apply("--resume")
    assert read_jsonl("out.jsonl")[0] == {"n": 7, "a": "Q7"}


def test_answers_of_two_models_are_not_taken_for_one_models(apply, model):
    apply("--max-calls", 3)
    apply("--max-calls", 3, "--resume", "--model", "another")

    assert apply("--limit", 6, "--model", "another").json["usage"]["calls"] == 6


@pytest.mark.parametrize("fault", [failure(500), failure(400), completion(None, "length")])
def test_a_row_that_the_service_failed_is_retried_alone(apply, model, fault):
    model.fallback = lambda prompt: fault if prompt == "q2" else prompt.upper()
    first = apply()

    assert (first.status, first.json["retryable"], len(read_jsonl("out.jsonl"))) == (1, 1, 49)
    assert [(r["line"], r["kind"]) for r in read_jsonl("out.rejects.jsonl")] == [(2, "model")]
    model.fallback, model.requests = str.upper, []

    assert apply("--resume").status == 0
    assert (read_jsonl("out.jsonl"), asked(model)) == (ANSWERED, {"q2": 1})
    assert not list(Path().glob("*rejects*")) + list(Path().glob(".out*"))


@pytest.mark.parametrize("status, most", [(401, 2), (503, 22 * 4)])
def test_a_service_that_refuses_or_stays_down_stops_the_run(apply, model, status, most):
    model.fallback = lambda _: failure(status)
    done = apply("--concurrency", 2)

    assert (done.status, Path("out.jsonl").exists()) == (3, False)
    assert len(model.requests) <= most


def test_repeated_asking_gets_different_answers_also_after_a_resume(apply, model, op):
    op("op", "map", "return {'a': [self.llm_serving.generate('roll') for _ in range(5)]}")
    numbers = iter(range(1000))
    model.fallback = lambda _: str(next(numbers))
    apply("--limit", 4, "--max-calls", 9)
    apply("--limit", 4, "--resume")

    firsts, *later = zip(*(row["a"] for row in read_jsonl("out.jsonl")), strict=True)

    assert (len(set(firsts)), len({*firsts, *sum(later, ())}), len(model.requests)) == (1, 17, 17)


def test_a_stream_is_replayed_from_the_journal(apply, model, op):
    op(
        "op",
        "transform",
        "for r in rows:\n    yield {**r, 'a': self.llm_serving.generate(f\"q{r['n']}\")}",
    )
    apply("--max-calls", 30)
    apply("--resume")

    assert (read_jsonl("out.jsonl"), set(asked(model).values())) == (ANSWERED, {1})


def test_a_row_that_kills_a_threaded_worker_costs_its_neighbours_nothing(apply, model, op):
    body = ASK.replace("return", "out =") + "\nif row['n'] == 7:\n    os._exit(1)\nreturn out"
    op("op", "map", body, "import os")
    apply()

    assert read_jsonl("out.jsonl") == ANSWERED[:6] + ANSWERED[7:]
    assert set(asked(model).values()) == {1}


def test_an_estimate_projects_from_a_sample_and_writes_nothing(apply, model, tmp_path):
    jsonl(tmp_path / "in.jsonl", [{"n": n} for n in range(2000)])
    unknown, priced = apply("--estimate").json, apply("--estimate", "--model", "gpt-4o-mini").json
    prices = load_litellm().model_cost["gpt-4o-mini"]

    assert (len(model.requests), Path("out.jsonl").exists()) == (40, False)
    assert [unknown[k] for k in ("rows", "calls", "input_tokens", "cost")] == [
        2000,
        2000,
        20000,
        None,
    ]
    assert unknown["seconds"] > 0
    assert priced["cost"] == pytest.approx(
        20000 * prices["input_cost_per_token"] + 10000 * prices["output_cost_per_token"]
    )


def test_many_rows_that_always_fail_do_not_block_a_resume(apply, model):
    model.fallback = lambda prompt: failure(400) if int(prompt[1:]) % 2 else prompt.upper()
    apply("--max-calls", 46, "--concurrency", 1, "--workers", 1)
    done = apply("--resume")

    assert (done.status, done.json["rows_out"], done.json["rejected"]) == (1, 25, 25)


def test_a_trial_of_the_first_rows_keeps_a_longer_runs_answers(apply, model):
    apply("--max-calls", 25)
    apply("--limit", 2)
    apply("--resume")

    assert (read_jsonl("out.jsonl"), set(asked(model).values())) == (ANSWERED, {1})


def test_a_call_from_the_operators_own_thread_belongs_to_its_row(apply, model, op):
    body = "return {'a': pool.submit(self.llm_serving.generate, f\"q{row['n']}\").result()}"
    op(
        "op",
        "map",
        body,
        "import concurrent.futures\npool = concurrent.futures.ThreadPoolExecutor()",
    )
    model.fallback = lambda prompt: failure(400) if prompt == "q2" else prompt.upper()
    apply()
    assert len(read_jsonl("out.jsonl")) == 49

    model.fallback, model.requests = str.upper, []
    apply("--resume", "--concurrency", 3)
    assert (read_jsonl("out.jsonl"), asked(model)) == (ANSWERED, {"q2": 1})


def test_threads_that_ask_at_once_in_a_new_process_get_one_loop():
    code = """if True:
        import asyncio, concurrent.futures, time
        from opwright.blocking import background_loop
        new = asyncio.new_event_loop
        asyncio.new_event_loop = lambda: time.sleep(0.1) or new()
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            print(len(set(pool.map(lambda _: background_loop(), range(4)))))
    """

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"
