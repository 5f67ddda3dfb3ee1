"""What must hold on both hosts. Where they differ, the stand-in is wrong."""

import socket

import pytest

from tests.helpers import ASKS, CRASHES, EXAMPLES, RIGHT, ROWS, WRONG, jsonl
from tests.host.hosts import BLOCKS, KEY, PACK, RefusedError, configured
from tests.scripted import completion, failure, fenced

SEED = {"target": "count the words", "samples": ROWS}


def probes(*acts):
    return [{"type": "Probe", "config": {"act": act}} for act in acts]


def test_both_hosts_describe_the_blocks_alike(real, stand_in):
    for name in (*PACK, "Probe"):
        ours, theirs = stand_in.schemas()[name], real.schemas()[name]
        assert ours | {"description": ""} == theirs | {"description": ""}


@pytest.mark.parametrize(
    "blocks, message",
    [
        (probes("undeclared"), "'other'"),
        (probes("usage object"), "Block 'Probe' failed at step 1"),
        (probes("count", "raise"), "Block 'Probe' failed at step 2: on purpose"),
        ([{"type": "Nothing"}], "Block 'Nothing' not found"),
        ([{"type": "Probe", "config": {"old": 1}}], "unexpected keyword argument 'old'"),
    ],
)
def test_what_a_host_refuses(host, blocks, message):
    with pytest.raises(RefusedError, match=message):
        host.execute({}, blocks)


def test_what_a_block_sees_and_what_is_kept_of_it(host):
    seed = {"trace_id": "../x", "a": 1}
    done = host.execute(seed, probes("count", "count", "usage", "usage", "context", "first input"))

    assert [step["output"] for step in done["trace"]] == [
        *[{"seen": 1}, {"seen": 1}, {}, {}],
        *[{"seen": ["../x", 0, 4]}, {"seen": seed}],
    ]
    assert (done["usage"]["input_tokens"], done["usage"]["cached_tokens"]) == (6, 4)


def test_a_repaired_operator_is_shown_with_its_verdict(host, model):
    model.replies = [fenced(WRONG), fenced(RIGHT, "It counts letters.")]
    done = host.execute(SEED | {"examples": EXAMPLES})
    result = done["result"]

    assert (result["verdict"], result["debug_rounds"]) == ("verified", 1)
    assert result["assistant"].startswith(f"VERIFIED: count the words\n{result['proof']}")
    assert result["assistant"].endswith(result["operator_code"].rstrip())
    assert (done["usage"]["input_tokens"], done["usage"]["output_tokens"]) == (20, 10)
    for state in (step["accumulated_state"] for step in done["trace"]):
        assert state["assistant"].startswith(state["verdict"].upper())


def test_a_fault_in_a_repair_keeps_the_best_draft_and_the_tokens(host, model):
    model.replies = [fenced(WRONG.replace('len(row["text"])', "3")), fenced(CRASHES)]
    model.fallback = lambda _: failure(401, "the key has expired")
    examples = [*EXAMPLES, {"input": {"text": "x"}, "output": {"n": 1}}]
    done = host.execute(SEED | {"examples": examples})
    result = done["result"]

    assert (result["verdict"], '"n": 3' in result["operator_code"]) == ("failed", True)
    assert "stopped early" in result["warnings"][-1]
    assert "the key has expired" in result["assistant"]
    assert "Add pairs" not in result["assistant"]
    assert (len(model.requests), done["usage"]["input_tokens"]) == (3, 20)


def test_a_fault_in_the_operators_own_calls_leaves_it_untested(host, model):
    model.replies = [fenced(ASKS)]
    model.fallback = lambda _: failure(401)
    done = host.execute(SEED)

    assert (done["result"]["verdict"], done["usage"]["input_tokens"]) == ("untested", 10)
    assert "under Settings" in done["result"]["assistant"]
    assert "llm_serving" in done["result"]["operator_code"]


def test_empty_replies_are_paid_for_and_so_are_counted(host, model):
    model.fallback = lambda _: completion("")
    done = host.execute(SEED)

    assert (done["result"]["verdict"], done["usage"]["input_tokens"]) == ("untested", 20)
    assert "empty reply twice" in done["result"]["assistant"]


def test_an_unreachable_model_says_what_to_set(real):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        real.use_model("scripted-7b", f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
        with pytest.raises(RefusedError, match="(?s)unreachable.*endpoint and API key under Sett"):
            real.execute(SEED)
    assert KEY not in real.log.read_text()


@pytest.mark.parametrize(
    "position, config, message",
    [
        (4, {"temperature": "warm"}, "temperature must be a number"),
        (3, {"timeout": -1}, "timeout must be a number"),
        (1, {"model": "deleted"}, "no such model.*under Settings"),
        (1, {"user_prompt": "{{ target.__class__.__mro__ }}"}, "unsafe"),
    ],
)
def test_a_bad_option_costs_no_token(host, model, position, config, message):
    with pytest.raises(RefusedError, match=message):
        host.execute(SEED, configured(position, **config))
    assert model.requests == []


def test_options_as_the_form_sends_them(host, model):
    model.replies = [fenced(RIGHT)]
    config = {"model": None, "temperature": 1, "max_tokens": 99.5, "system_prompt": ""}
    host.execute(SEED, configured(1, **config, user_prompt="Do: {{ target }}"))

    assert (model.requests[0]["temperature"], model.requests[0]["max_tokens"]) == (1, 99)
    assert model.requests[0]["messages"][-1]["content"] == "Do: count the words"


@pytest.mark.parametrize(
    "positions, missing",
    [([1, 0], "OperatorMatcher"), ([0, 3], "OperatorWriter"), ([0, 1, 4], "OperatorExecutor")],
)
def test_a_missing_block_is_named(host, model, positions, missing):
    model.replies = [fenced(RIGHT)]

    with pytest.raises(RefusedError, match=f"Add an {missing} block"):
        host.execute(SEED, [BLOCKS[position] for position in positions])


@pytest.mark.parametrize("length, missing", [(1, "OperatorWriter"), (3, "OperatorExecutor")])
def test_a_pipeline_that_ends_too_soon_names_the_next_block(host, model, length, missing):
    model.replies = [fenced(RIGHT)]

    assert f"add an {missing} block" in host.execute(SEED, BLOCKS[:length])["result"]["assistant"]


def test_a_result_field_in_the_seed_is_pointed_out(host, model):
    model.replies = [fenced(RIGHT)]

    assert "Remove verdict." in host.execute(SEED | {"verdict": "good"})["result"]["assistant"]


def test_paths_stay_under_the_data_folder(host, model):
    jsonl(host.data / "rows.jsonl", ROWS)
    (host.data / "link.jsonl").symlink_to(jsonl(host.data.parent / "outside.jsonl", ROWS))
    (host.data / "up").symlink_to(host.data.parent)
    seed = {"target": "count", "json_file": "rows.jsonl", "output_path": "ops/op.py"}
    for escape in (
        {"json_file": "../outside.jsonl"},
        {"json_file": "link.jsonl"},
        {"examples": str(host.data.parent / "outside.jsonl")},
        {"output_path": "up/op.py"},
    ):
        with pytest.raises(RefusedError, match="must lie under OPWRIGHT_DATA_DIR"):
            host.execute(seed | escape)
    with pytest.raises(RefusedError, match="json_file is too long"):
        host.execute(seed | {"json_file": "a" * 5000})
    model.replies = [fenced(RIGHT)]

    assert host.execute(seed)["result"]["operator_code"] == (host.data / "ops/op.py").read_text()
