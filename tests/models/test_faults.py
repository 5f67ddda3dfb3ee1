"""What the model's service can do wrong. None of it spends a round or becomes a value."""

import socket
import time
from dataclasses import replace
from email.utils import formatdate
from pathlib import Path

import pytest

import opwright
from opwright.models import retrying, transport
from tests.helpers import ASKS, CRASHES, RIGHT, ROWS, jsonl, operator
from tests.scripted import ScriptedModel, completion, failure, fenced

SWALLOWS = """
    try:
        return {"mood": self.llm_serving.generate(str(row["text"]))}
    except BaseException:
        return {"mood": "error"}
"""


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT_SECONDS", 0)


def write(**options):
    return opwright.write("count the words", ROWS, **options)


@pytest.mark.parametrize("status", [408, 409, 429, 500, 502, 503])
def test_a_passing_fault_is_retried_and_spends_no_round(model, no_waiting, status):
    model.replies = [failure(status), failure(status), fenced(RIGHT)]
    result = write()

    assert (result.verdict, result.debug_rounds, result.usage.calls) == ("ran", 0, 1)
    assert len(model.requests) == 3


def test_a_request_that_may_have_been_billed_is_sent_twice_at_most(model, no_waiting):
    model.fallback = lambda _: time.sleep(2) or fenced(RIGHT)

    with pytest.raises(opwright.ModelError, match="may have billed"):
        write(model_options={"timeout": 0.5})
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    "how", [{"breaks_at": 50}, {"breaks_at": 0}, {"headers": {"Content-Encoding": "gzip"}}]
)
def test_a_reply_that_is_lost_on_the_way_may_have_been_billed(model, no_waiting, how):
    model.fallback = lambda _: replace(completion(fenced(RIGHT)), **how)
    with pytest.raises(opwright.ModelError, match="may have billed"):
        write()
    assert len(model.requests) == 2

    dear = {"input_cost_per_token": 0, "output_cost_per_token": 0.01, "max_tokens": 100}
    with pytest.raises(opwright.ModelError, match=r"\$1.00 is spent"):
        write(model_options=dear, max_cost=1.1)
    assert len(model.requests) == 3


def test_retry_after_is_honoured(model):
    times = []

    def answer(_):
        times.append(time.monotonic())
        return failure(429, retry_after="2") if len(times) == 1 else fenced(RIGHT)

    model.fallback = answer

    assert write().success
    assert times[1] - times[0] >= 2


@pytest.mark.parametrize("status, said", [(429, "limiting requests"), (503, "failing")])
@pytest.mark.parametrize("form", ["3600", "3600.5", "date"])
def test_a_wait_of_an_hour_is_reported_instead(model, status, said, form):
    wait = formatdate(time.time() + 3600, usegmt=True) if form == "date" else form
    model.replies = [failure(status, retry_after=wait)]

    with pytest.raises(opwright.ModelError, match=said):
        write()
    assert len(model.requests) == 1


@pytest.mark.parametrize("wait", ["soon", "nan", "-1", "Fri, 31 Dec 1999 23:59:59 GMT"])
def test_a_wait_that_makes_no_sense_is_ignored(model, no_waiting, wait):
    model.replies = [failure(429, retry_after=wait), fenced(RIGHT)]

    assert write().success


def test_retries_end(model, no_waiting):
    model.fallback = lambda _: failure(503)

    with pytest.raises(opwright.ModelError, match="unreachable or failing"):
        write()
    assert len(model.requests) == 1 + transport.RETRIES


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_key_stops_at_once_and_is_not_shown(model, cli, monkeypatch, tmp_path, status):
    monkeypatch.setenv("OPWRIGHT_API_KEY", "dummy-key-123")
    model.fallback = lambda _: failure(status, "bad key dummy-key-123")
    done = cli("write", "count the words", "--log", "log.jsonl")

    assert (done.status, len(model.requests), model.keys) == (3, 1, ["dummy-key-123"])
    assert "OPWRIGHT_API_KEY" in done.err
    assert "dummy-key-123" not in done.out + done.err + (tmp_path / "log.jsonl").read_text()


KEY, SITE = "made-up-key-AAAAAAAAAAAAAAAA", "https://example.test/our-own-site"


@pytest.mark.parametrize(
    "options",
    [
        {"extra_headers": {"X-Api-Key": KEY, "HTTP-Referer": SITE}},
        {"extra_headers": {"Authorization": f"Bearer {KEY}"}, "api_key": KEY[:12]},
        {"extra_body": {"token": KEY, "user": SITE}},
        {"azure_ad_token": KEY},
    ],
)
def test_a_key_in_an_option_reaches_no_file_when_the_service_quotes_it(model, options):
    said = f"{KEY} from {SITE}"
    model.fallback = lambda prompt: failure(400, said) if "Three" in prompt else said
    Path("op.py").write_text(operator("map", SWALLOWS))
    with pytest.warns(UserWarning, match="rejected"):
        opwright.apply("op.py", ROWS, "out.jsonl", model_options=options)

    for name in ("out.jsonl", "out.rejects.jsonl"):
        text = Path(name).read_text()
        assert f"[hidden] from {SITE}" in text and "AAAA" not in text


LABEL = "customer-support-tickets"


@pytest.mark.parametrize(
    "options, kept",
    [
        ({"prompt_cache_key": LABEL}, True),
        ({"extra_body": {"prompt_cache_key": LABEL, "author": LABEL}}, True),
        ({"extra_headers": {"X-Project": LABEL, "Idempotency-Key": LABEL}}, True),
        ({"extra_headers": {"X-Gateway-Key": LABEL}}, False),
    ],
)
def test_a_label_in_an_option_stays_in_a_reply(model, options, kept):
    model.fallback = lambda _: LABEL
    Path("op.py").write_text(operator("map", 'return {"a": self.llm_serving.generate("q")}'))
    opwright.apply("op.py", [{"n": 1}], "out.jsonl", model_options=options)

    assert f'"{LABEL if kept else "[hidden]"}"' in Path("out.jsonl").read_text()


def test_a_server_that_is_down_says_what_to_set(cli, no_waiting):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        base = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        done = cli("write", "count the words", "--model", "m", "--api-base", base)

    assert done.status == 3
    assert f"m at {base} is unreachable" in done.err
    assert "--api-base" in done.err


def test_a_fault_during_repair_keeps_the_draft(model, cli, tmp_path):
    model.replies = [fenced(CRASHES), failure(401)]
    done = cli("write", "count", "--data", jsonl(tmp_path / "d.jsonl", ROWS), "--out", "op.py")

    assert done.status == 3
    assert "op.draft.py" in done.err
    assert 'row["txt"]' in (tmp_path / "op.draft.py").read_text()


@pytest.mark.parametrize("reply", [completion(None, "length"), completion("", choices=[]), " "])
def test_an_empty_reply_names_the_token_limit(model, no_waiting, reply):
    model.fallback = lambda _: reply

    with pytest.raises(opwright.ModelError, match="token limit"):
        write()


def test_missing_usage_counts_as_none(model):
    model.replies = [completion(fenced(RIGHT), usage=None)]
    result = write()

    assert (result.success, result.usage.calls, result.usage.input_tokens) == (True, 1, 0)


def test_cached_tokens_are_counted_once(model):
    usage = {
        "prompt_tokens": 10,
        "completion_tokens": 5,
        "prompt_tokens_details": {"cached_tokens": 4},
    }
    model.replies = [completion(fenced(RIGHT), usage=usage)]
    usage = write().usage

    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (6, 4, 5)


@pytest.mark.parametrize("name", ["unheard-of-7b", "Some-Org/model", "openai/model"])
def test_only_messages_go_to_an_unknown_server_unless_options_are_given(model, monkeypatch, name):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-for-another-service")
    model.replies = [fenced(CRASHES), fenced(CRASHES), fenced(RIGHT), fenced(RIGHT)]
    write(model=name)
    write(model=name, model_options={"temperature": 0.1})

    assert [sorted(request) for request in model.requests[:3]] == [["messages", "model"]] * 3
    assert model.requests[3]["temperature"] == 0.1
    assert set(model.keys) == {"none"}


def test_an_operator_cannot_make_a_value_of_a_refused_key(model, check):
    model.fallback = lambda _: failure(401)

    with pytest.raises(opwright.ModelError, match="401"):
        check(operator("map", SWALLOWS))


def test_a_filtered_answer_is_no_value(model, check):
    model.fallback = lambda _: completion("The mood is", "content_filter")

    with pytest.raises(opwright.ModelError, match="content filter"):
        check(operator("map", SWALLOWS))


def test_a_refusal_is_not_blamed_on_the_token_limit(model):
    model.replies = [completion(None)]
    model.replies[0].body["choices"][0]["message"]["refusal"] = "I cannot help with that."

    with pytest.raises(opwright.ModelError, match="withheld"):
        write()


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource"])
def test_a_reply_that_the_service_broke_off_is_no_value(model, reason):
    model.replies = [completion("The mood", reason), "happy", *[completion("The", reason)] * 2]
    serving = opwright.ModelServing()

    assert serving.generate("a") == "happy"
    with pytest.raises(opwright.RejectRow, match="broke off"):
        serving.generate("b")


@pytest.mark.parametrize("reply", [completion(None, "length"), completion("half an ans", "length")])
def test_a_row_with_no_whole_answer_gets_no_value(model, check, reply):
    model.fallback = lambda prompt: reply if prompt == "Three" else "maybe sad</think>happy"
    result = check(operator("map", SWALLOWS))

    assert [change.after[0]["mood"] for change in result.preview] == ["happy", "happy"]
    assert "1 row left unchecked, first row 2" in "".join(result.warnings)
    assert "token limit" in "".join(result.warnings)


def test_no_answer_for_any_row_is_the_models_fault_and_not_repaired(model):
    model.replies = [fenced(ASKS)]
    model.fallback = lambda _: completion(None, "length")

    with pytest.raises(opwright.ModelError, match="token limit"):
        write()
    assert not any("It failed" in model.prompt(i) for i in range(len(model.requests)))


def test_an_operator_calls_the_model_of_whoever_runs_it(model, monkeypatch, tmp_path):
    monkeypatch.setenv("OPWRIGHT_API_KEY", "dummy-key-123")
    model.replies, model.fallback = [fenced(ASKS)], lambda _: "from A"
    write(out="op.py")
    calls_to_a, other = len(model.requests), ScriptedModel()
    other.fallback = lambda _: "from B"
    result = opwright.check("op.py", ROWS, model="b", api_base=other.url)
    other.close()

    assert result.preview[0].after[0]["mood"] == "from B"
    assert len(model.requests) == calls_to_a
    for file in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert not any(s in file.read_text() for s in ("127.0.0.1", "dummy-key", "scripted-7b"))
