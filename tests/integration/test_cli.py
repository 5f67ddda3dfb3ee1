import json

import pytest

from tests.helpers import CRASHES, EXAMPLES, RIGHT, ROOT, ROWS, command, jsonl, operator
from tests.scripted import fenced

RESULT_FIELDS = {
    *("success", "verdict", "operator_code", "matched_operators", "input_key", "available_keys"),
    *("debug_rounds", "debug_reason", "error", "stdout", "stderr", "warnings", "preview"),
    *("isolation", "usage", "steps"),
}


@pytest.fixture(autouse=True)
def files(tmp_path, clean_environment):
    jsonl(tmp_path / "rows.jsonl", ROWS)
    jsonl(tmp_path / "examples.jsonl", EXAMPLES)
    (tmp_path / "empty.jsonl").write_text("\n")
    (tmp_path / "broken.jsonl").write_text('{"a": 1}\n{"a": \n')


def test_write_shows_the_stages_the_code_the_verdict_the_rows_and_the_tokens(model, cli, tmp_path):
    model.replies = [fenced(CRASHES), fenced(RIGHT, "Wrong field.")]
    done = cli(
        "write",
        "count words",
        "--data",
        "rows.jsonl",
        "--examples",
        "examples.jsonl",
        "--out",
        "op.py",
    )

    assert done.status == 0
    assert [line.split()[0] for line in done.err.splitlines()] == [
        *("match", "Your", "write", "inject", "execute", "rewrite", "execute")
    ]
    assert f"rows go to scripted-7b at {model.url}" in done.err
    code = (tmp_path / "op.py").read_text()
    for part in ("measure_text", code, "Verdict: verified", "not proved", "+ n  ", "20 in, 10 out"):
        assert part in done.out


def test_json_is_alone_on_stdout_and_the_log_has_every_exchange(model, tmp_path):
    model.replies = [fenced(CRASHES), fenced(RIGHT)]
    done = command("write", "count words", "--data", "rows.jsonl", "--json", "--log", "log.jsonl")
    log = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]

    assert done.returncode == 0
    assert set(json.loads(done.stdout)) >= RESULT_FIELDS
    assert [entry["messages"] for entry in log] == [
        request["messages"] for request in model.requests
    ]
    assert [entry["reply"] for entry in log] == [fenced(CRASHES), fenced(RIGHT)]
    assert len(done.stderr.splitlines()) == 7


@pytest.mark.parametrize("out", [("--out", "op.py"), ()])
def test_a_failed_draft_is_shown_and_kept(model, cli, tmp_path, out):
    model.replies = [fenced(CRASHES)]
    done = cli("write", "count words", "--data", "rows.jsonl", "--no-debug", *out)
    (draft,) = tmp_path.rglob("*.py")

    assert done.status == 1
    assert draft.name == "op.draft.py" or not out
    assert draft.name in done.out
    assert 'row["txt"]' in done.out
    assert 'row["txt"]' in draft.read_text()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (("x", "--data", "nowhere.jsonl"), "Cannot read nowhere.jsonl"),
        (("x", "--data", "empty.jsonl"), "empty.jsonl is empty"),
        (("x", "--data", "broken.jsonl"), "broken.jsonl, line 2"),
        (("x", "--examples", "rows.jsonl"), "Example 1 in rows.jsonl"),
        (("  ",), "request (target) is empty"),
        (("x" * 5000,), "over 4,000 characters"),
        (("x", "--category", "fliter"), "Default, filter, mapper, aggregator"),
        (("x", "--max-debug-rounds", "-1"), "max_debug_rounds cannot be -1"),
        (("x", "--timeout", "soon"), "timeout must be"),
        (("x", "--memory", "2"), "memory limit"),
        (("x", "--memory", "99999999999999GB"), "memory limit"),
        (("x", "--api-base", "http://[::1"), "API base must"),
        (("x", "--file", "words=nowhere.txt"), "not a readable file"),
        (("x", "--out", "."), "is a folder"),
        (("x", "--out", "rows.jsonl"), "must end in .py"),
        (("x", "--out", "rows.jsonl/op.py"), "not a writable folder"),
        (("x", "--data", "rows.jsonl", "--log", "rows.jsonl"), "already used"),
    ],
)
def test_bad_input_is_one_message_before_any_model_call(model, cli, arguments, message):
    done = cli("write", *arguments, "--json")

    assert (done.status, done.out, model.requests) == (2, "", [])
    assert message in done.err
    assert done.err.count("\n") == 1


def test_check_takes_options_and_exits_1_unless_it_passes(cli):
    arguments = ("check", "keep_by_length", "--data", "rows.jsonl", "--json")

    assert cli(*arguments).status == 1
    assert cli(*arguments, "--set", "min_length=6").status == 0
    assert "Its arguments are: input_key" in cli(*arguments, "--set", "least=6").err


def test_rows_prints_and_errors_cannot_drive_the_terminal(cli, tmp_path):
    text = "\x1b]0;title\x07\x1b[2J[bold red]x[/nothing]\x9b\r"
    jsonl(tmp_path / "rows.jsonl", [{text: text}, {"raise": text}])
    body = "print(*row)\nif 'raise' in row:\n    raise ValueError(row['raise'])\nreturn {'k': 1}"
    (tmp_path / "op.py").write_text(operator("map", body))
    done = cli("check", "op.py", "--data", "rows.jsonl")

    assert not set(done.out + done.err) & set("\x1b\x07\x9b\r")
    assert "[bold red]x[/nothing]" in done.out


def test_run_gives_one_result_for_each_execution_beside_a_foreign_lib(model, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/__init__.py").write_text("raise SystemExit('the wrong lib')")
    (tmp_path / "app.py").write_text("raise SystemExit('the wrong app')")
    seeds = json.loads((ROOT / "lib/templates/seeds/seed_operator_write.json").read_text())
    own = {
        "target": "count",
        "json_file": "rows.jsonl",
        "output_path": "op.py",
        "need_debug": False,
    }
    (tmp_path / "seeds.json").write_text(json.dumps([*seeds, {"repetitions": 2, "metadata": own}]))
    domain = "def map(self, row):\n    e = row['email']\n"
    domain += "    return {'domain': e and e.split('@')[1].lower()}"
    model.replies = [fenced(domain), fenced(RIGHT), fenced(CRASHES)]
    done = command("run", "operator_write", "--seeds", "seeds.json", "--json", "--log", "log")
    results = json.loads(done.stdout)

    assert done.returncode == 1
    assert [result["verdict"] for result in results] == ["verified", "ran", "failed"]
    assert set(results[0]) >= RESULT_FIELDS
    assert [result["usage"]["calls"] for result in results] == [1, 1, 1]
    assert (tmp_path / "op.py").read_text() == results[1]["operator_code"]
    assert len((tmp_path / "log").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    "template, seeds, message",
    [
        (
            "operator_write",
            [{"metadata": {"target": "x"}}, {"metadata": {}}],
            "Seed 2: The request",
        ),
        ("operator_write", [{"target": "x"}], "seed 1: metadata"),
        ("nothing", [], "Give a path, or operator_write"),
    ],
)
def test_run_refuses_bad_input_before_any_model_call(model, tmp_path, template, seeds, message):
    (tmp_path / "seeds.json").write_text(json.dumps(seeds))
    done = command("run", template, "--seeds", "seeds.json")

    assert (done.returncode, model.requests) == (2, [])
    assert message in done.stderr
