"""Which key goes with which model and address. Nothing here makes a request."""

import os
from pathlib import Path

import pytest

from opwright import InputError
from opwright.models.config import resolve_model
from opwright.models.importing import load_litellm
from opwright.models.prices import price_of
from opwright.models.services import addressed
from opwright.models.settings import CallSettings

A, B = "http://a.test/v1", "http://b.test/v1"
AZURE = "https://r.openai.azure.com"
SHORT = {"M": "OPWRIGHT_MODEL", "B": "OPWRIGHT_API_BASE", "K": "OPWRIGHT_API_KEY"}


@pytest.fixture
def given(monkeypatch):
    def set_up(exported, in_file=None):
        for name in [*filter(lambda n: n.endswith(("_API_KEY", "_API_BASE")), os.environ)]:
            monkeypatch.delenv(name)
        monkeypatch.delenv("OPWRIGHT_MODEL")
        for name, value in exported.items():
            monkeypatch.setenv(SHORT.get(name, name), value)
        if in_file:
            Path(".env").write_text("".join(f"{SHORT.get(n, n)}={v}\n" for n, v in in_file.items()))

    return set_up


@pytest.mark.parametrize(
    "variables, flags, is_sent",
    [
        ({"M": "openai/a"}, ("gpt-4o",), True),
        ({"M": "openai/a"}, ("anthropic/b",), False),
        ({"M": "gpt-4o"}, ("claude-sonnet-4-5",), False),
        ({"M": "gpt-4o"}, (None, B), False),
        ({"M": "gpt-4o"}, (None, "https://api.openai.com/v1"), True),
        ({"M": "gpt-4o"}, (None, "https://api.openai.com.b.test/v1"), False),
        ({"M": "m", "B": A}, ("other",), True),
        ({"M": "m", "B": A}, (None, A + "/chat/completions"), True),
        ({"M": "m", "B": A}, (None, B), False),
        ({"B": "http://a.test/openai"}, ("m", "http://a.test/anthropic"), False),
        ({"B": AZURE}, ("m", f"{AZURE}/openai/deployments/d/chat/completions?api-version=1"), True),
        ({"M": "azure/d"}, (None, AZURE), True),
        ({"M": "gpt-4o"}, (None, None, {"api_base": B}), False),
        ({"M": "m", "B": A}, (None, None, {"base_url": B}), False),
        ({}, ("anthropic/b",), True),
        ({}, ("m", B), True),
        ({"K": "sk-proj-1"}, ("anthropic/b",), False),
        ({"K": "sk-or-1"}, ("m", "https://openrouter.ai/api/v1"), True),
    ],
)
def test_a_key_goes_only_to_the_service_that_it_was_set_for(given, variables, flags, is_sent):
    given({"K": "key"} | variables)

    assert bool(resolve_model(*flags).api_key) == is_sent


@pytest.mark.parametrize(
    "exported, in_file, flags, expected",
    [
        ({}, {"M": "m", "B": A, "K": "filed"}, (), ("m", A, "filed")),
        ({"M": "m", "B": A}, {"K": "filed"}, (), ("m", A, "filed")),
        ({"M": "m", "B": A}, {"K": "filed"}, (None, B), ("m", B, "")),
        ({"M": "gpt-4o"}, {"M": "m", "B": A, "K": "filed"}, (), ("gpt-4o", "", "")),
        ({"K": "shell"}, {"M": "m", "B": A}, (), ("m", A, "")),
        ({"AZURE_API_KEY": "shell"}, {"M": "azure/d", "B": A}, (), ("azure/d", A, "none")),
        ({"AZURE_OPENAI_API_KEY": "shell"}, {"M": "azure/d", "B": A}, (), ("azure/d", A, "none")),
        ({}, {"M": "azure/d", "B": A, "AZURE_API_KEY": "filed"}, (), ("azure/d", A, "filed")),
        ({}, {"M": "azure/d", "B": A, "AZURE_API_KEY": "filed", "AZURE_API_BASE": B}, (),
         ("azure/d", A, "none")),
        ({"X": "shell"}, {"M": "m", "B": A, "K": "${X}"}, (), ("m", A, "${X}")),
        ({}, {"OPENAI_API_KEY": "filed"}, ("gpt-4o",), ("gpt-4o", "", "filed")),
        ({}, {"OPENAI_API_KEY": "filed"}, ("gpt-4o", A), ("gpt-4o", A, "")),
        ({}, {"OPENAI_API_KEY": "filed", "OPENAI_BASE_URL": A}, ("gpt-4o",), ("gpt-4o", A, "filed")),
        ({"OPENAI_API_KEY": "shell"}, {"OPENAI_API_BASE": A}, ("gpt-4o",), ("gpt-4o", "", "")),
    ],
)  # fmt: skip
def test_the_folders_env_file_is_read_but_draws_no_exported_key(
    given, exported, in_file, flags, expected
):
    given(exported, in_file)
    before, config = dict(os.environ), resolve_model(*flags)

    assert (config.name, config.api_base, config.api_key) == expected
    assert dict(os.environ) == before


def test_a_row_model_at_the_env_files_address_draws_no_exported_key(given):
    in_file = {"M": "hosted_vllm/m", "B": A, "OPWRIGHT_ROW_MODEL": "hosted_vllm/r"}
    given({"HOSTED_VLLM_API_KEY": "shell"}, in_file)
    call = addressed(CallSettings().model_in_a_run(None, None, {}).parameters())

    assert (call["model"], call["api_base"], call["api_key"]) == ("hosted_vllm/r", A, "none")


def test_an_env_file_as_people_save_it(given):
    given({})
    Path(".env").write_bytes(b'\xef\xbb\xbf# caf\xe9\r\nexport OPWRIGHT_MODEL="gpt-4o" \r\n')
    assert resolve_model().name == "gpt-4o"

    Path(".env").write_text("OPWRIGHT_MODEL=gpt-4o", encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        resolve_model()


@pytest.mark.parametrize(
    "variables, row, expected",
    [
        ({"M": "m", "B": A}, ("cheap", None), (A, "writers")),
        ({"M": "m", "B": A}, ("cheap", B), (B, "")),
        ({"M": "m", "B": A}, ("ollama_chat/cheap", None), ("", "")),
        ({"M": "m", "B": A, "OPWRIGHT_ROW_API_KEY": "rows"}, ("cheap", B), (B, "rows")),
        ({"M": "gpt-4o"}, ("gpt-4o-mini", None), ("", "writers")),
        ({"M": "gpt-4o"}, ("anthropic/cheap", None), ("", "")),
    ],
)
def test_the_row_model_has_its_own_address_and_key(given, variables, row, expected):
    given({"K": "writers"} | variables)
    config = CallSettings(row_model=row[0], row_api_base=row[1]).model_for_rows(None, None)

    assert (config.api_base, config.api_key) == expected


def test_a_key_among_the_writers_options_is_not_the_row_models(given):
    given({})
    plain = {"max_tokens": 5, "input_cost_per_token": 1}
    options = plain | {"api_key": "k", "extra_headers": {"x": "k"}, "azure_ad_token": "k"}
    settings = CallSettings(row_model="cheap", row_api_base=B)

    assert settings.model_in_a_run("m", A, options).options == plain


@pytest.mark.parametrize("provider", ["hosted_vllm", "litellm_proxy", "lm_studio"])
def test_a_server_of_ones_own_is_not_looked_for_at_openai(given, provider):
    given({})
    with pytest.raises(InputError, match="--api-base"):
        addressed({"model": f"{provider}/m", "api_key": "key"})


def test_a_providers_key_follows_its_own_address_and_not_the_models_prefix(given):
    given({"DEEPSEEK_API_KEY": "deep", "OPENROUTER_API_KEY": "router"})
    call = {"model": "deepseek/deepseek-chat", "api_base": "https://openrouter.ai/api/v1"}

    assert addressed(call)["api_key"] == "router"


def test_a_price_is_that_of_the_provider_which_serves_the_model(monkeypatch):
    rates = {"m": ("openai", 1), "groq/m": ("groq", 2), "openrouter/openai/m": ("openrouter", 3)}
    for name, (provider, rate) in rates.items():
        entry = {"litellm_provider": provider, "input_cost_per_token": rate}
        entry["input_cost_per_token_above_200k_tokens"] = 10
        monkeypatch.setitem(load_litellm().model_cost, name, entry)

    def price(model, tokens=1, **more):
        found = price_of({"model": model, **more})
        return found and found.of(tokens, 0) / tokens

    assert [price(name) for name in ("openai/m", "groq/m", "openrouter/openai/m")] == [1, 2, 3]
    assert price("m", api_base="https://api.groq.com/openai/v1") == 2
    assert price("openai/m", 200_001) == 10
    assert [price(name) for name in ("mistral/m", "ollama/m", "ollama/m-cloud")] == [None, 0, None]
