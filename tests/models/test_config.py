import subprocess
import sys

import pytest

from opwright import InputError
from opwright.models.config import DEFAULT_MODEL, api_root, describe_model, resolve_model
from opwright.models.importing import load_litellm

OURS = {"OPWRIGHT_MODEL": "ours", "OPWRIGHT_API_BASE": "http://a.test/v1", "OPWRIGHT_API_KEY": "ka"}
THEIRS = {"DF_MODEL": "df", "DF_API_URL": "http://b.test/v1/chat/completions", "DF_API_KEY": "kb"}


@pytest.fixture
def resolve(monkeypatch):
    def resolved(variables, *flags):
        monkeypatch.delenv("OPWRIGHT_MODEL")
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        config = resolve_model(*flags)
        return config.name, config.api_base, config.api_key

    return resolved


@pytest.mark.parametrize(
    "variables, flags, expected",
    [
        ({}, (), (DEFAULT_MODEL, "", "")),
        (THEIRS, (), ("df", "http://b.test/v1", "kb")),
        (OURS | THEIRS, (), ("ours", "http://a.test/v1", "ka")),
        (OURS, ("flag", "http://c.test/v1/"), ("flag", "http://c.test/v1", "")),
        (THEIRS, ("flag", "http://c.test/v1"), ("flag", "http://c.test/v1", "")),
        ({"OPWRIGHT_MODEL": "ours"} | THEIRS, (), ("ours", "", "")),
        (OURS, ("local/some/model",), ("local/some/model", "", "")),
    ],
)
def test_flags_then_our_variables_then_dataflows(resolve, variables, flags, expected):
    assert resolve(variables, *flags) == expected


@pytest.mark.parametrize(
    "variables, flags, message",
    [
        ({"OPWRIGHT_API_KEY": "k"}, (), "OPWRIGHT_API_KEY is set.*set OPWRIGHT_MODEL"),
        ({"DF_API_URL": "http://b.test"}, (), "set DF_MODEL"),
        ({}, (None, "http://c.test"), "--api-base is set.*--model"),
        ({}, ("m", "c.test/v1"), "must start with http"),
    ],
)
def test_half_a_configuration_says_what_to_set(resolve, variables, flags, message):
    with pytest.raises(InputError, match=message):
        resolve(variables, *flags)


def test_an_address_is_shown_without_its_secrets():
    parameters = {"model": "m", "api_base": "https://me:pass@a.test/v1?key=k"}

    assert describe_model(parameters) == "m at https://a.test/v1"


@pytest.mark.parametrize("end", ["", "/", "/chat/completions", "/chat/completions/", "/embeddings"])
def test_a_whole_endpoint_is_cut_to_its_root(end):
    assert api_root("http://a.test/v1" + end) == "http://a.test/v1"


def test_importing_litellm_exports_nothing_from_the_env_file(tmp_path, monkeypatch):
    monkeypatch.delenv("LITELLM_MODE")
    monkeypatch.setenv("OPWRIGHT_MEMORY", "1")
    names = ["OPWRIGHT_MEMORY", "OPWRIGHT_TIMEOUT", "OPENAI_API_BASE", "LITELLM_MODE"]
    (tmp_path / ".env").write_text("".join(f"{name}=2\n" for name in names))
    code = "import os; from opwright.models.importing import load_litellm; load_litellm(); "
    line = [sys.executable, "-c", f"{code}print(*map(os.getenv, {names}))"]

    assert subprocess.check_output(line, text=True).split() == ["1", "None", "None", "None"]


def test_where_a_key_goes_does_not_change_once_the_embedded_model_has_run(resolve, monkeypatch):
    litellm = load_litellm()
    monkeypatch.setattr(litellm, "provider_list", [*litellm.provider_list, "local"])
    variables = {"OPWRIGHT_MODEL": DEFAULT_MODEL, "OPWRIGHT_API_KEY": "k"}

    assert resolve(variables, "openai/a") == ("openai/a", "", "k")
