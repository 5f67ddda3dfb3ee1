import platform
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.scripted import failure

KEY = "dummy-key-123456"


def found(done):
    return {finding["name"]: finding for finding in done.json["findings"]}


def test_it_says_where_each_setting_came_from_and_makes_one_call(model, cli):
    Path(".env").write_text(f"OPWRIGHT_API_KEY={KEY}\n")
    model.replies = ["OK"]
    done = cli("doctor", "--model", "gpt-4o-mini")

    assert (done.status, model.keys, KEY in done.out + done.err) == (0, [KEY], False)
    for said in ("name is from --model", "from OPWRIGHT_API_BASE", "KEY in .env", "$0.15 in"):
        assert said in done.out


def test_a_key_that_was_withheld_explains_the_refusal(model, cli, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_BASE", "http://elsewhere.test/v1")
    monkeypatch.setenv("OPWRIGHT_API_KEY", KEY)
    model.fallback = lambda _: failure(401)
    done = cli("doctor", "--api-base", model.url, "--json")
    call = found(done)["model call"]

    assert (done.status, model.keys, call["status"]) == (1, ["none"], "problem")
    assert "OPWRIGHT_API_KEY is not sent" in found(done)["model"]["detail"]
    assert "OPWRIGHT_API_KEY" in call["remedy"]


def test_one_problem_hides_no_other(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("OPWRIGHT_ALLOW_UNCONFINED", raising=False)
    monkeypatch.setattr("opwright.commands.doctor.confinement_problem", lambda: "no Landlock")
    monkeypatch.setattr("opwright.commands.doctor.find_spec", lambda name: name != "pyarrow")
    (file := tmp_path / "a file").touch()
    monkeypatch.setenv("OPWRIGHT_HOME", str(file))
    findings = found(cli("doctor", "--model", "m", "--api-base", "no address", "--json"))

    assert {findings[name]["status"] for name in ("confinement", "model", "home")} == {"problem"}
    assert "opwright[parquet]" in findings["extra parquet"]["remedy"]


@pytest.mark.skipif(not find_spec("mistralrs"), reason="needs the local extra")
def test_a_machine_too_small_for_the_embedded_model_is_told_so(cli, monkeypatch):
    small = SimpleNamespace(total=4e9, available=1e9, free=1e9)
    monkeypatch.delenv("OPWRIGHT_MODEL")
    monkeypatch.setattr("opwright.models.local.weights._cached", lambda name: None)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: small)
    monkeypatch.setattr("shutil.disk_usage", lambda _: small)
    findings = found(cli("doctor", "--json"))

    assert [findings[name]["status"] for name in ("disk", "memory")] == ["problem"] * 2
    assert "6.2 GB" in findings["disk"]["detail"] and "4.0 GB" in findings["memory"]["detail"]


def test_an_intel_mac_is_told_what_to_use_instead(cli, monkeypatch):
    monkeypatch.setattr("opwright.models.local.weights.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")

    assert "ollama_chat/" in found(cli("doctor", "--json"))["embedded model"]["detail"]
