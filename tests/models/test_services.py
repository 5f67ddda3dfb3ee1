"""Each service's address, key, errors and structured output, against a mock of it."""

import json
import os
import ssl
import time
from contextlib import closing

import pytest
import trustme

import opwright
from opwright.blocking import wait_for
from opwright.errors import ModelError, RefusedError, UnusableReplyError
from opwright.models import retrying, services
from opwright.models.chat import configured_chat
from opwright.models.importing import load_litellm
from opwright.models.slots import Slots
from tests.helpers import command, jsonl
from tests.models.services import SERVICES, Service, anthropic, ollama
from tests.scripted import Raw, completion, failure


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.delenv("OPWRIGHT_MODEL")
    started = []

    def start(name, *replies):
        started.append(service := Service(name))
        service.replies = list(replies)
        monkeypatch.setenv("AZURE_API_KEY", "azure-key")
        # some releases of litellm ask about a model at this address, whichever one the call has
        monkeypatch.setenv("OLLAMA_API_BASE", service.origin)
        return service

    yield start
    for service in started:
        service.close()


def chat_of(service, **options):
    return configured_chat(service.model, service.url, options, may_download=False)


def ask(service, prompt="hello", **options):
    return wait_for(chat_of(service, **options).answer(prompt))


def error(status, message, **more):
    return Raw({"error": {"message": message, **more}}, status)


@pytest.mark.parametrize("name", SERVICES)
def test_each_service_is_reached_at_its_path_with_our_key(serve, monkeypatch, name):
    monkeypatch.setenv("OPWRIGHT_API_KEY", "our-key")
    chat = chat_of(service := serve(name))

    assert wait_for(chat.answer("hello")) == "fine"
    assert service.seen[0].keys == {"our-key"}
    assert (chat.usage.input_tokens, chat.usage.output_tokens) == (10, 5)


@pytest.mark.parametrize("name", SERVICES)
def test_a_call_in_a_slot_sends_the_same_request(serve, name):
    async def in_a_slot():
        async with Slots(4).call():
            return await chat_of(service).answer("hello")

    service = serve(name)

    assert (wait_for(in_a_slot()), ask(service)) == ("fine", "fine")
    assert service.seen[0] == service.seen[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_certificate_must_be_signed_by_a_known_authority(name, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ours.pem")
    with closing(Service(name, tls)) as service:
        words = ["apply", "llm_summarise", "--data", jsonl(tmp_path / "in.jsonl", [{"text": "a"}])]
        words += ["--out", "out.jsonl", "--model", service.model, "--api-base", service.url]
        refused = command(*words)
        assert (refused.returncode, service.seen) == (3, [])
        assert "certificate" in refused.stderr and "SSL_CERT_FILE" in refused.stderr

        trusting = os.environ | {"SSL_CERT_FILE": str(tmp_path / "ours.pem")}
        assert (command(*words, env=trusting).returncode, len(service.seen)) == (0, 1)


@pytest.mark.parametrize("name", ["openai", "anthropic", "gemini", "openrouter"])
def test_a_providers_own_key_goes_to_no_other_address(serve, monkeypatch, name):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "their-key")
    ask(service := serve(name))
    monkeypatch.setenv(f"{name.upper()}_API_BASE", service.url)
    ask(service)

    assert [seen.keys for seen in service.seen] == [{"none"}, {"their-key"}]


@pytest.mark.parametrize("provider", ["cerebras", "nvidia_nim", "sambanova", "litellm_proxy"])
def test_a_provider_with_no_key_of_its_own_does_not_get_openais(serve, monkeypatch, provider):
    service = serve("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "openais-key")
    monkeypatch.setenv(f"{provider.upper()}_API_BASE", service.url)
    for address in (None, service.url):
        monkeypatch.delenv(f"{provider.upper()}_API_KEY", raising=False)
        wait_for(configured_chat(f"{provider}/m", address, None, False).answer("hello"))
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", "own-key")
        wait_for(configured_chat(f"{provider}/m", address, None, False).answer("hello"))

    assert [seen.keys for seen in service.seen] == [{"none"}, {"own-key"}] * 2


MODERATED = 'openai/gpt-5 requires moderation on OpenAI. Your input was flagged for "violence".'
NO_QUOTA = "You exceeded your current quota, please check your plan and billing details."
DAILY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}]
OVER_THE_MINUTE = (
    "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 38324."
)
ROW, RUN = UnusableReplyError, RefusedError


@pytest.mark.parametrize(
    "name, reply, kind, said",
    [
        ("openrouter", error(403, MODERATED, metadata={"flagged_input": "x"}), ROW, "filter"),
        ("openai", error(403, MODERATED, metadata={"flagged_input": "x"}), ROW, "filter"),
        ("azure", error(400, "The response was filtered", code="content_filter"), ROW, "filter"),
        ("openai", error(429, NO_QUOTA, code="insufficient_quota"), RUN, "Add credit"),
        ("gemini", error(429, NO_QUOTA, details=DAILY), RUN, "Add credit"),
        ("anthropic", error(400, "Your credit balance is too low to access"), RUN, "Add credit"),
        ("openrouter", error(402, "Insufficient credits"), RUN, "Add credit"),
        ("gemini", error(400, "Not valid", details=[{"reason": "API_KEY_INVALID"}]), RUN, "the key"),
        ("openai", error(400, "Too many", code="context_length_exceeded"), ROW, "too long"),
        ("openai", error(429, OVER_THE_MINUTE, code="rate_limit_exceeded"), ROW, "too long"),
        ("anthropic", error(400, "prompt is too long: 210000 tokens > 200000"), ROW, "too long"),
        ("gemini", error(400, "count exceeds the maximum number of tokens allowed"), ROW, "too long"),
        ("vllm", error(400, "prompt is longer than the maximum model length of 8"), ROW, "too long"),
        ("ollama", Raw({"error": "the prompt is longer than the context length"}, 400), ROW, "num_ctx"),
        ("openai", error(400, "'temperature' is not 0", code="unsupported_value"), RUN, "Leave that"),
    ],
)  # fmt: skip
def test_a_fault_that_no_retry_cures_is_named_at_once(serve, name, reply, kind, said):
    service = serve(name, reply)

    with pytest.raises(kind, match=said):
        ask(service)
    assert len(service.seen) == 1


@pytest.mark.parametrize("name", SERVICES)
def test_a_reply_that_is_no_json_is_asked_for_once_more(serve, name):
    service = serve(name, *[Raw(b"<html>Please sign in</html>")] * 3)

    with pytest.raises(ModelError, match="no reply"):
        ask(service)
    assert len(service.seen) == 2


@pytest.mark.parametrize(
    "name, reply",
    [
        ("gemini", error(429, NO_QUOTA, details=[{"retryDelay": "0.4s"}])),
        ("openai", error(429, "Rate limit reached. Please try again in 400ms.")),
        ("azure", Raw({"error": {"message": "Slow down"}}, 429, {"retry-after-ms": "400"})),
    ],
)
def test_the_wait_is_read_from_where_the_service_puts_it(serve, name, reply):
    ask(service := serve(name))
    service.replies, started = [reply], time.monotonic()

    assert ask(service) == "fine"
    assert time.monotonic() - started >= 0.4


def test_a_limit_with_no_wait_is_outlasted_but_not_for_ever(serve, monkeypatch):
    assert ask(serve("openai", *[failure(429)] * 12)) == "fine"

    monkeypatch.setattr(retrying, "PATIENCE_SECONDS", 0.05)
    with pytest.raises(RefusedError, match="limiting requests"):
        ask(serve("openai", *[failure(429)] * 1000))


def test_an_option_that_gpt_5_refuses_is_named_before_any_request(serve):
    service = serve("openai")
    service.model = "gpt-5"

    with pytest.raises(RefusedError, match="(?s)temperature.*Leave that option out"):
        ask(service, temperature=0)
    assert not service.seen


def test_ollama_is_given_room_and_told_not_to_cut(serve):
    service = serve("ollama")
    ask(service), ask(service, "word " * 6000), ask(service, num_ctx=999)

    assert [seen.body["options"]["num_ctx"] for seen in service.seen] == [8192, 16384, 999]
    assert service.seen[0].body["truncate"] is service.seen[0].body["shift"] is False


def test_ollamas_openai_address_is_turned_to_its_chat_route():
    given = services.addressed({"model": "small", "api_base": "http://localhost:11434/v1"})
    routed = services.for_chat(given, [{"role": "user", "content": "a"}])

    assert (routed["model"], routed["api_base"]) == ("ollama_chat/small", "http://localhost:11434")


@pytest.mark.parametrize(
    "reply, said", [(ollama("The", "length"), "token limit"), (ollama("ok", read=8192), "cut this")]
)
def test_what_ollama_has_cut_is_no_value(serve, reply, said):
    with pytest.raises(UnusableReplyError, match=said):
        ask(serve("ollama", reply))


def test_litellm_is_told_to_fetch_none_of_its_lists():
    load_litellm()

    assert os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] == "True"


@pytest.mark.parametrize("row", ["a</think>b", "<think>\nhm\n</think>\nyes", "one\n</think>\ntwo"])
def test_a_tag_that_came_with_the_row_stays_in_its_answer(serve, row):
    assert ask(serve("openai", row), f"Repeat this: {row}") == row


@pytest.mark.parametrize("name", SERVICES)
def test_each_service_is_given_the_labels_in_its_own_way(serve, name):
    service = serve(name, '{"answer": "sad"}')
    serving = opwright.ModelServing(service.model, service.url)
    label = serving.generate_json("The row", {"enum": ["glad", "sad"]})
    [body] = [seen.body for seen in service.seen]
    prompt = json.dumps(body.pop("messages", None) or body.pop("contents"))

    assert (label, '"enum": ["glad", "sad"]' in json.dumps(body)) == ("sad", True)
    assert prompt.index("glad") < prompt.index("The row")


def test_a_server_without_structured_output_is_asked_without_from_then_on(serve):
    service = serve("vllm", error(400, "unknown field"), "sad", '"glad"')
    serving = opwright.ModelServing(service.model, service.url)
    labels = [serving.generate_json(row, {"enum": ["glad", "sad"]}) for row in "ab"]

    assert labels == ["sad", "glad"]
    assert ["response_format" in seen.body for seen in service.seen] == [True, False, False]


@pytest.mark.parametrize(
    "schema, reply, value, is_sent",
    [
        ({"n": {"type": "integer"}}, '{"answer": {"n": 1}}', {"n": 1}, True),
        ({"answer": {"type": "integer"}}, '{"answer": {"answer": 1}}', {"answer": 1}, True),
        ({"answer": {"type": "integer"}}, '{"answer": 1}', {"answer": 1}, True),
        ({"type": "object", "properties": {"n": {"type": "integer"}}}, "{}", {}, False),
    ],
)
def test_a_schema_is_sent_only_where_that_keeps_its_meaning(serve, schema, reply, value, is_sent):
    service = serve("openai", reply)

    assert opwright.ModelServing(service.model, service.url).generate_json("a", schema) == value
    assert ("response_format" in service.seen[0].body) == is_sent


def test_anthropic_is_asked_to_cache_a_long_system_prompt_and_that_is_priced(serve):
    counts = {"cache_creation_input_tokens": 2000, "cache_read_input_tokens": 1000}
    chat = chat_of(service := serve("anthropic", anthropic("fine", **counts)))
    wait_for(chat.answer("a row", "rules " * 1000))
    rates = load_litellm().model_cost["claude-sonnet-4-5"]
    names = ("input_cost_per_token", "output_cost_per_token", *(f"{n[:-1]}_cost" for n in counts))

    assert "cache_control" in json.dumps(service.seen[0].body["system"])
    assert chat.usage.cost == pytest.approx(
        sum(rates[name] * n for name, n in zip(names, (10, 5, 2000, 1000), strict=True))
    )


def test_a_deployment_is_priced_as_its_model_and_a_reply_with_no_counts_is_not(serve):
    chat = chat_of(serve("azure", "fine", completion("fine", usage=None)))
    rates = load_litellm().model_cost["azure/gpt-4o"]
    wait_for(chat.answer("a"))
    expected = 10 * rates["input_cost_per_token"] + 5 * rates["output_cost_per_token"]
    assert chat.usage.cost == pytest.approx(expected)

    wait_for(chat.answer("a"))
    assert chat.usage.cost is None
