import importlib.util
import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

import opwright
from opwright.models.activity import Listener, listening
from opwright.models.local import provider, waiting, weights
from tests.helpers import ROWS, command, jsonl

SMALL_MODEL = os.environ.get("TEST_LOCAL_MODEL")
needs_extra = pytest.mark.skipif(
    not importlib.util.find_spec("mistralrs"), reason="the local extra is not installed"
)


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)

    with pytest.raises(opwright.ModelError, match=r"pip install '.\[local\]'"):
        weights.find_weights("any/model", may_download=True)


@needs_extra
def test_check_never_downloads(tmp_path, monkeypatch):
    monkeypatch.delenv("OPWRIGHT_MODEL")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = command("check", "llm_label", "--data", jsonl(tmp_path / "d.jsonl", ROWS))

    assert done.returncode == 3
    assert "is not downloaded" in done.stderr
    assert not (tmp_path / "hub").exists()


@needs_extra
def test_too_little_memory_names_the_smaller_model_before_downloading(monkeypatch):
    import huggingface_hub

    listing = [SimpleNamespace(path="model.safetensors", size=6_000_000_000)]
    monkeypatch.setattr(huggingface_hub.HfApi, "list_repo_tree", lambda *_: listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_: pytest.fail("fetched"))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=8e9, available=8e9))

    with pytest.raises(opwright.ModelError, match="9.6 GB of memory.*SmolLM2-1.7B"):
        weights.find_weights("not/cached", may_download=True)


@pytest.fixture
def runtime(monkeypatch):
    """All between a caller and the model's process is real."""
    script = SimpleNamespace(requests=[], start=lambda *_: None)
    script.complete = lambda name, request, _: script.requests.append(request) or script.reply
    monkeypatch.setattr(provider, "_runtime", script)
    return script


def test_sampling_options_reach_the_runtime(runtime):
    counts = {"prompt_tokens": 3, "completion_tokens": 1}
    runtime.reply = {"text": "hi", "finish_reason": "stop", **counts}
    options = dict.fromkeys(provider._OPTIONS, 1) | {"frequency_penalty": 0.5}

    assert opwright.ModelServing("local/a/b", model_options=options).generate("a") == "hi"
    assert runtime.requests == [options | {"messages": [{"role": "user", "content": "a"}]}]


def test_a_draft_ends_at_its_closing_fence_and_is_not_taken_for_cut_off(runtime):
    code = '```python\ndef map(self, row):\n    return {"n": 1}'
    runtime.reply = {
        "text": code,
        "finish_reason": "stop",
        "prompt_tokens": 3,
        "completion_tokens": 1,
    }

    assert opwright.write("add n", [{"a": 1}], model="local/a/b").verdict == "ran"
    assert runtime.requests[0]["stop_seqs"] == ["\n```\n"]


def test_a_prompt_beyond_the_models_context_costs_only_its_row(runtime):
    runtime.reply = {"error": "Prompt sequence length is greater than 8192, perhaps consider..."}

    with pytest.raises(opwright.RejectRow, match="longer than the model's context"):
        opwright.ModelServing("local/a/b").generate("a")


@needs_extra
def test_an_option_out_of_range_does_not_end_the_models_process():
    # the runtime refuses the request as it is built, so no model need be loaded
    code = "from opwright.models.local import server; from unittest.mock import Mock; "
    line = [sys.executable, "-c", code + "server._load = Mock(); server.serve('')"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print('{"messages": "a", "max_tokens": -1}', file=server.stdin, flush=True)

        assert server.stdout.readline() == "{}\n"
        assert "negative" in server.stdout.readline()


@pytest.mark.skipif(
    not SMALL_MODEL, reason="set TEST_LOCAL_MODEL to a hub name to run a real model"
)
def test_a_real_model_answers_an_operator():
    serving = opwright.ModelServing(f"local/{SMALL_MODEL}")
    answers = serving.generate_from_input(
        ["What is the capital of France? Answer in one sentence.", "Say hello.<|im_end|>"]
    )

    assert "Paris" in answers[0]
    assert answers[1]


def test_loading_says_how_far_it_is_and_gives_up_on_a_runtime_that_is_stuck(monkeypatch):
    monkeypatch.setattr(waiting, "_STUCK_SECONDS", 1)
    line, heard = [sys.executable, "-c", "import time; time.sleep(60)"], []
    with (
        subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process,
        listening(Listener(status=heard.append)),
        pytest.raises(opwright.ModelError, match="stuck while loading"),
    ):
        waiting.wait_for_a_line(process, "loading", peak=1e9, share=1)

    assert heard[0].startswith("loading, ") and heard[0].endswith(" s left")
