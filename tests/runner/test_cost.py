"""What a run pays, and how fast it asks."""

import resource
import threading
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

import opwright
from opwright.models import spending
from opwright.models.importing import load_litellm
from opwright.models.prices import Price, price_of
from opwright.runner.cluster.task import NodeJob
from tests.helpers import ASKS, CRASHES, RIGHT, ROWS, jsonl, operator, read_jsonl
from tests.jobs.shop import job_file, step_file
from tests.scripted import ScriptedModel, completion, failure, fenced

ASK = 'return {"a": self.llm_serving.generate(f"q{row[\'n\']}")}'
# the scripted model counts 10 tokens in and 5 out, so a call costs 6 cents
PRICE = {"input_cost_per_token": 0.001, "output_cost_per_token": 0.01}
PRICED = [word for name, rate in PRICE.items() for word in ("--model-option", f"{name}={rate}")]


@pytest.fixture
def apply(cli, op, model, tmp_path):
    op("op", "map", ASK)
    model.fallback = str.upper

    def run(*flags, numbers=range(40)):
        jsonl(tmp_path / "in.jsonl", [{"n": n} for n in numbers])
        return cli("apply", "op.py", *flags, "--data", "in.jsonl", "--out", "out.jsonl", "--json")

    return run


@pytest.mark.parametrize("more", [[], ["--model-option", "max_tokens=5"]])
def test_the_cost_limit_is_never_passed_and_the_run_resumes(apply, model, more):
    stopped = apply(*PRICED, *more, "--max-cost", 1, "--concurrency", 16)
    paid = len(model.requests)

    assert (stopped.status, "cost limit of $1.00" in stopped.err) == (1, True)
    assert 0.8 < stopped.json["cost"] == pytest.approx(0.06 * paid) and 0.06 * paid <= 1
    assert all("input_cost_per_token" not in r and r["max_tokens"] for r in model.requests)

    resumed = apply(*PRICED, *more, "--resume")
    assert (resumed.status, len(model.requests), len(read_jsonl("out.jsonl"))) == (0, 40, 40)
    assert resumed.json["operators"][0]["cost"] == pytest.approx(0.06 * (40 - paid))


def test_the_limit_holds_when_every_reply_is_as_long_as_it_may_be(apply, model):
    def longest(_):
        counts = {"prompt_tokens": 10, "completion_tokens": model.requests[-1]["max_tokens"]}
        return completion("and so on", "length", usage=counts)

    model.fallback = longest
    stopped = apply(*PRICED, "--max-cost", 1)

    assert 0.9 < stopped.json["cost"] <= 1
    assert ("cost limit" in stopped.err, stopped.json["rejected"]) == (True, 0)


@pytest.mark.parametrize(
    "option, reasoning",
    [
        ("n=4", 0),
        ("best_of=4", 0),
        ('extra_body={"n": 4}', 0),
        ("max_completion_tokens=20", 0),
        ('extra_body={"max_tokens": 20}', 0),
        ("thinking_budget=15", 15),
    ],
)
def test_the_limit_holds_with_an_option_that_raises_the_bill(apply, model, option, reasoning):
    def dearest(_):
        asked = model.requests[-1]
        reply = asked.get("max_completion_tokens", asked["max_tokens"])
        output = reply * asked.get("n", asked.get("best_of", 1)) + reasoning
        return completion("ok", usage={"prompt_tokens": 10, "completion_tokens": output})

    model.fallback = dearest
    options = ["--model-option", "max_tokens=5", "--model-option", option]
    stopped = apply(*PRICED, *options, "--max-cost", 1)

    assert (stopped.status, len(model.requests)) == (1, 4)
    assert stopped.json["cost"] == pytest.approx(0.84)


@pytest.mark.parametrize(
    "options, dollars",
    [
        ({"service_tier": "auto"}, 3),
        ({"service_tier": "priority"}, 6),
        ({"extra_body": {"service_tier": "priority"}}, 6),
        ({"speed": "fast", "inference_geo": "us"}, 22.5),
        ({"enable_thinking": True}, 9),
        ({"service_tier": "unheard-of"}, None),
    ],
)
def test_a_dearer_kind_of_service_has_its_own_price(monkeypatch, options, dollars):
    rates = {"input_cost_per_token": 1, "output_cost_per_token": 2}
    entry = rates | {f"{name}_priority": 2 * rate for name, rate in rates.items()}
    entry["provider_specific_entry"] = {"fast": 5, "us": 1.5}
    entry["output_cost_per_reasoning_token"] = 8
    monkeypatch.setitem(load_litellm().model_cost, "openai/listed", entry)
    price = price_of({"model": "openai/listed", **options})

    assert (price and price.of(1, 1)) == dollars


@pytest.mark.parametrize(
    "reply", [completion("and so", "length"), completion("", "content_filter")]
)
def test_replies_of_no_use_are_paid_once_until_the_run_has_ended(apply, model, reply):
    model.fallback = lambda prompt: reply if int(prompt[1:]) < 20 else prompt
    flags = [*PRICED, "--model-option", "max_tokens=5", "--max-cost", 1, "--keep-going", "--resume"]
    runs = [apply(*flags).json for _ in range(3)]

    assert [run["finished"] for run in runs] == [False, False, True]
    assert (len(model.requests), runs[-1]["rows_out"], runs[-1]["rejected"]) == (40, 20, 20)
    model.fallback = str.upper
    assert [apply(*flags).status for _ in range(2)] == [1, 0] and len(model.requests) == 60


@pytest.mark.parametrize("room", [["--model-option", "max_tokens=5000", "--max-cost", 999], []])
def test_cut_off_replies_are_asked_again_once_they_have_more_room(apply, model, room):
    model.fallback = lambda _: completion("and so", "length")
    apply(*PRICED, "--max-cost", 999, "--max-calls", 5)
    model.fallback = str.upper

    assert (apply(*PRICED, *room, "--resume").json["rows_out"], len(model.requests)) == (40, 45)


def test_a_step_does_not_spend_the_next_steps_allowance_on_replies_of_no_use(model, cli):
    model.fallback = lambda p: completion("and so", "length") if p in ("q0", "q1", "q2") else p
    steps = step_file("a.py", "map", ASK), step_file("b.py", "map", ASK.replace('"q', '"r'))
    data = jsonl(Path("in.jsonl"), [{"n": n} for n in range(9)])
    words = ["apply", job_file(*steps), "--data", data, "--out", "out.jsonl", "--max-calls", 3]
    for _ in range(5):
        cli(*words)

    assert (len(model.requests), len(read_jsonl("out.jsonl"))) == (15, 6)
    model.fallback = str.upper
    for _ in range(2):
        cli(*words)
    assert (len(model.requests), len(read_jsonl("out.jsonl"))) == (21, 9)


@pytest.mark.parametrize("limit", [[], ["--max-calls", 9999]])
@pytest.mark.parametrize("is_job", [False, True])
def test_a_spell_of_empty_replies_that_stops_a_run_is_not_remembered(model, cli, is_job, limit):
    step = step_file("a.py", "map", ASK)
    data = jsonl(Path("in.jsonl"), [{"n": n} for n in range(150)])
    name = job_file(step) if is_job else "a.py"
    words = ["apply", name, "--data", data, "--out", "out.jsonl", "--resume", *limit]
    model.fallback = lambda _: ""
    assert cli(*words).status == 1 and not Path("out.jsonl").exists()

    model.fallback = str.upper
    assert (cli(*words).status, len(read_jsonl("out.jsonl"))) == (0, 150)


def test_a_claim_that_is_never_settled_counts_in_full_but_is_not_waited_for(monkeypatch):
    account, price, bounds = spending.Spending(1), Price(PRICE), spending.Bounds(10, 59)
    account.claim(bounds, price)
    assert account.claim(bounds, price) is None

    monkeypatch.setattr(spending, "_PATIENCE_SECONDS", 0)
    assert account.claim(bounds, price).reply_tokens == 39


@pytest.mark.parametrize(
    "flags, said",
    [
        (["--max-cost", 1], "needs the price of scripted-7b"),
        ([*PRICED, "--max-cost", 1, "--model-option", 'fallbacks=["b"]'], "option fallbacks"),
        ([*PRICED, "--max-cost", 1, "--model-option", "web_search_options={}"], "option web_s"),
        (["--max-cost", -1], "max_cost must be"),
        (["--max-cost", "nan"], "max_cost must be"),
        (["--rpm", 0], "rpm must be"),
        (PRICED[:2], "A price is both"),
        (["--row-api-base", "http://localhost/v1"], "no row model is named"),
    ],
)
def test_what_cannot_be_kept_to_is_refused_before_any_call(apply, model, flags, said):
    done = apply(*flags)

    assert (done.status, said in done.err, model.requests) == (2, True, [])


@pytest.mark.parametrize(
    "flags, advice, advised",
    [
        (["--editor-model", "second"], "leave out --editor-model", []),
        (["--editor-model", "second"], "one that is listed", ["--editor-model", "gpt-4o-mini"]),
        (["--embedding-model", "second"], '--embedding-model ""', ["--embedding-model", ""]),
    ],
)
def test_a_second_model_with_no_price_is_refused_before_the_writer_is_paid(
    model, cli, tmp_path, flags, advice, advised
):
    model.replies = [fenced(RIGHT), '{"reason": "Fine.", "approved": true}']
    words = ["write", "count", "--data", jsonl(tmp_path / "d.jsonl", ROWS), "--workflow", "editor"]
    words += [*PRICED, "--max-cost", 100]
    refused = cli(*words, *flags)

    assert (refused.status, model.requests) == (2, [])
    assert "price of second" in refused.err and advice in " ".join(refused.err.split())
    assert (cli(*words, *advised).status, len(model.requests)) == (0, 2)


def test_a_row_model_with_no_price_is_refused_only_once_an_operator_calls_it(model, cli):
    words = ["write", "count", "--data", jsonl(Path("d.jsonl"), ROWS), "--no-cache", *PRICED]
    words += ["--max-cost", 100, "--row-model", "second", "--out", "op.py"]
    model.replies = [fenced(RIGHT), fenced(ASKS)]
    assert (cli(*words).status, len(model.requests)) == (0, 1)

    refused = cli(*words[:-1], "asks.py")
    assert (refused.status, len(model.requests), Path("asks.draft.py").exists()) == (2, 2, True)
    assert "--row-model-option input_cost_per_token" in " ".join(refused.err.split())


def test_write_says_its_cost_and_keeps_its_draft_at_the_limit(model, cli, tmp_path):
    counts = {"prompt_tokens": 4000, "completion_tokens": 100}
    model.fallback = lambda _: completion(fenced(CRASHES), usage=counts)
    words = ["write", "count", "--data", jsonl(tmp_path / "d.jsonl", ROWS), *PRICED]

    assert "in 1 model call; $5.00" in cli(*words, "--no-debug", "--report", "r.html").out
    assert "<dt>Cost</dt><dd>$5.00" in Path("r.html").read_text()
    stopped = cli(*words, "--max-cost", 8, "--out", "op.py")
    assert (stopped.status, len(model.requests), Path("op.draft.py").exists()) == (1, 2, True)
    assert "$5.00 is spent" in stopped.err


def test_equal_prompts_are_paid_once_unless_chance_is_asked_for(apply, model):
    numbers = [n % 4 for n in range(40)]

    assert apply(numbers=numbers).json["usage"]["calls"] == 4
    assert read_jsonl("out.jsonl") == [{"n": n, "a": f"Q{n}"} for n in numbers]
    assert apply("--model-option", "temperature=1", numbers=numbers).json["usage"]["calls"] == 40


@pytest.mark.parametrize("how", ["repair", "candidates", "fix"])
@pytest.mark.parametrize(
    "asks, options, calls", [(1, {}, 3), (2, {}, 3 + 6), (1, {"temperature": 1}, 6)]
)
def test_drafts_share_their_answers_as_rows_do_in_apply(model, how, asks, options, calls):
    answers = f"[self.llm_serving.generate(str(row['n'])) for _ in range({asks})]"
    body = f"a = {answers}\nreturn {{'a': a, 'b': %s}}"
    wrong, right = (operator("map", body % value) for value in ("1 / row['n']", "row['n']"))
    rows, numbers = [{"id": n, "n": n % 3} for n in range(6)], count()
    with closing(ScriptedModel()) as cheap:
        cheap.fallback = lambda _: str(next(numbers))
        flags = {"row_model": "cheap", "row_api_base": cheap.url, "row_model_options": options}
        model.replies = [fenced(right)] if how == "fix" else [fenced(wrong), fenced(right)]
        if how == "fix":
            Path("op.py").write_text(wrong)
            result = opwright.fix("op.py", rows, **flags)
        else:
            result = opwright.write("ask", rows, candidates=1 + (how == "candidates"), **flags)

    # the probes ask other things
    paid = [request for request in cheap.requests if request["messages"][0]["content"] in [*"012"]]
    assert (result.success, model.replies, len(paid)) == (True, [], calls)
    assert all(len(set(change.after[0]["a"])) == asks for change in result.preview)


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        ("for row in rows:\n    yield {'a': ask(str(row['n']))}", 2),
        ("yield {'a': ask_all([str(row['n']) for row in rows])}", 2),
        # a second try, and several samples of one row, each want an answer of their own
        ("for row in rows:\n    yield {'a': [ask(str(row['n'])), ask(str(row['n']))]}", 8),
        ("for row in rows:\n    yield {'a': ask_all([str(row['n'])] * 2)}", 12),
        ("yield {'a': ask_all([str(list(rows)[0])] * 3)}", 3),
    ],
)
def test_a_stream_pays_once_for_rows_that_ask_the_same(model, body, calls):
    model.fallback = lambda prompt: prompt
    names = "ask, ask_all = self.llm_serving.generate, self.llm_serving.generate_from_input\n"
    Path("op.py").write_text(operator("transform", names + body))

    assert opwright.apply("op.py", [{"n": n % 2} for n in range(6)]).summary.usage["calls"] == calls


@pytest.mark.parametrize("flags", [("--rpm", 1200), ("--tpm", 1200 * 15)])
def test_all_workers_keep_to_one_pace(apply, model, flags):
    arrivals = []
    model.fallback = lambda prompt: arrivals.append(time.monotonic()) or prompt
    apply(*flags, "--workers", 2, "--concurrency", 4)

    assert arrivals[-1] - arrivals[10] > 0.8 * 29 / 20


def test_rays_workers_each_get_a_share_of_the_pace():
    others = dict.fromkeys(NodeJob.__dataclass_fields__)
    share = NodeJob(**others | {"concurrency": 8, "rpm": 600}).shared_among(4)

    assert (share.concurrency, share.rpm, share.tpm) == (2, 150, None)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_slow_call_holds_up_no_other(apply, model, workers):
    others_done, waited = threading.Event(), []

    def answer(prompt):
        if prompt == "q10":
            waited.append(others_done.wait(60))
        elif len(model.requests) >= 150:
            others_done.set()
        return prompt

    model.fallback = answer
    apply("--concurrency", 2, "--workers", workers, numbers=range(200))

    assert waited == [True]
    assert [row["n"] for row in read_jsonl("out.jsonl")] == list(range(200))


def test_a_moderated_row_costs_only_itself(apply, model):
    flagged = failure(403, "m requires moderation on OpenAI. Your input was flagged.")
    model.fallback = lambda prompt: flagged if prompt == "q2" else prompt
    done = apply().json

    assert (done["finished"], done["rows_out"], done["rejected"]) == (True, 39, 1)


def test_the_row_model_gets_the_rows_and_its_key_and_the_writer_neither(model, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_KEY", "writers")
    monkeypatch.setenv("OPWRIGHT_ROW_API_KEY", "rows")
    cheap, model.replies = ScriptedModel(), [fenced(ASKS)]
    cheap.fallback = str.upper
    flags = {"row_model": "cheap", "row_api_base": cheap.url, "row_model_options": PRICE}
    result = opwright.write("the mood of text", ROWS, out="mood.py", **flags)
    rows = opwright.apply("mood.py", ROWS, **flags)
    cheap.close()

    assert (model.keys, set(cheap.keys), result.cost) == (["writers"], {"rows"}, None)
    assert result.usage.calls + 3 == 1 + len(cheap.requests)
    assert (rows[1]["mood"], rows.summary.cost) == ("MOOD: THREE", pytest.approx(0.18))


def test_a_macs_limit_on_open_files_is_raised(apply):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))
    try:
        assert apply("--concurrency", 256).status == 0
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] >= min(1024, hard)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
