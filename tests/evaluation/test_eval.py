import asyncio
import json
import os
import shutil
from pathlib import Path

import pytest

import opwright
from opwright.blocking import wait_for
from opwright.evaluation import settings
from opwright.evaluation.one_task import run_task
from opwright.evaluation.results import read_results, totals_of
from opwright.evaluation.scoring import score
from opwright.evaluation.tasks import read_tasks
from opwright.sandbox.limits import Limits
from opwright.storage import home
from opwright.workflows.hooks import BaseHook
from tests.helpers import EXAMPLES, RIGHT, ROOT, WRONG, command, jsonl, operator, read_jsonl
from tests.scripted import completion, failure, fenced

SHIPPED = ROOT / "benchmarks" / "tasks.jsonl"
SOLUTION = operator("map", 'return {"n": len(row["text"].split())}  # the-known-answer')
# right on the example, and wrong where two spaces meet
SLOPPY = 'def map(self, row):\n    return {"n": len(row["text"].split(" "))}'
HIDDEN = [
    {"input": {"text": "unseen"}, "output": {"n": 1}},
    {"input": {"text": "unseen  twice"}, "output": {"n": 2}},
]


def task(id="a", **changes):
    fields = {"id": id, "task": "count the words of text in n", "examples": EXAMPLES}
    return fields | {"hidden": HIDDEN, "solution": SOLUTION} | changes


def task_file(*tasks):
    return jsonl(Path("tasks.jsonl"), tasks)


def figures(report, *names):
    return [report[name] for name in names]


def test_oracle_proves_every_shipped_task_without_litellm():
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = command("eval", SHIPPED, "--workflow", "oracle", "--json", env=environment)
    report = json.loads(done.stdout)
    assert [
        r["id"] for r in report["results"] if not r["solved"] or r["verdict"] != "verified"
    ] == []
    assert figures(report, "tasks", "solved", "overclaimed", "first_try") == [30, 30, 0, 30]
    assert (done.returncode, report["usage"]["calls"]) == (0, 0)
    assert "pydantic" in done.stderr and "litellm" not in done.stderr


def test_shipped_tasks_cover_the_bases_and_hide_their_hidden_rows():
    tasks = read_tasks(SHIPPED)
    assert len({each.hidden[0].base for each in tasks}) == 4
    for each in tasks:
        shown = {json.dumps(given) for given in each.samples + [e.input for e in each.examples]}
        assert not shown & {json.dumps(case.input) for case in each.hidden}, each.id


def test_oracle_catches_a_wrong_solution(cli):
    sloppy = operator("map", 'return {"n": len(row["text"].split(" "))}')
    tasks = task_file(task("right"), task("sloppy\x1b[2J", solution=sloppy))
    done = cli("eval", tasks, "--workflow", "oracle", "--out", "r.json")
    assert done.status == 1 and "Solved 1 of 2 tasks, 1 overclaimed" in done.out
    assert 'hidden case 2, {"text": "unseen  twice"}: "n": expected 2, got 3' in done.out
    assert done.out.split("\n")[1].split()[:5] == ["right", "solved", "verified", "passed", "2/2"]
    assert "\x1b" not in done.out + done.err
    wrong = read_results(Path("r.json")).results[1]
    assert (wrong.success, wrong.hidden_right, wrong.operator_code) == (True, 1, sloppy)
    assert wrong.first_wrong.got == [{"text": "unseen  twice", "n": 3}]


def test_figures_and_one_failure_does_not_end_the_run(cli, model):
    withheld = completion("no", "content_filter")
    model.replies = [fenced(RIGHT), withheld, *map(fenced, [WRONG, RIGHT, SLOPPY, WRONG, WRONG])]
    tasks = task_file(*map(task, ["first", "withheld", "repaired", "sloppy", "wrong"]))
    done = cli("eval", tasks, "--max-debug-rounds", 1, "--log", "log.jsonl", "--json")
    names = ("solved", "overclaimed", "success", "first_try", "aborted")
    assert [[name for name in names if r[name]] for r in done.json["results"]] == [
        ["solved", "success", "first_try"],
        ["aborted"],
        ["solved", "success"],
        ["overclaimed", "success", "first_try"],
        [],
    ]
    assert (done.status, figures(done.json, "tasks", *names)) == (0, [5, 2, 1, 3, 2, 1])
    assert "content filter" in done.json["results"][1]["error"]
    assert [r["usage"]["calls"] for r in done.json["results"]] == [1, 1, 2, 1, 2]
    assert figures(done.json["usage"], "calls", "input_tokens", "output_tokens") == [7, 70, 35]
    assert len(read_jsonl("log.jsonl")) == 7
    assert not (home() / "drafts").exists() and not (home() / "cache" / "write").exists()


def test_the_writer_gets_only_what_a_user_would_give(cli, model):
    samples = [{"text": "a sample row"}]
    model.replies = [fenced(WRONG), fenced(RIGHT)] * 2
    opwright.write(task()["task"], samples, examples=EXAMPLES, save="my_word_count")
    assert "my_word_count" in cli("match", task()["task"]).out
    tasks = task_file(task(samples=samples, kind="filter"))
    assert cli("eval", tasks, "--json").json["solved"] == 1
    # neither the cache nor the library, which both hold the answer by now, changed a word
    assert len(model.requests) == 4 and model.requests[2:] == model.requests[:2]
    sent = json.dumps(model.requests)
    assert "a sample row" in sent and "unseen" not in sent and "the-known-answer" not in sent
    assert "my_word_count" in cli("match", task()["task"]).out


def test_hidden_rows_reach_a_draft_only_when_it_is_scored(cli, model, monkeypatch):
    # enough for the check, but fewer than the hidden cases
    monkeypatch.setenv("OPWRIGHT_MAX_CALLS", "3")
    asks = 'def map(self, row):\n    return {"n": int(self.llm_serving.generate(row["text"]))}'
    model.replies, model.fallback = [fenced(asks)], lambda text: str(len(text.split()))
    hidden = [{"input": {"text": "unseen " * n}, "output": {"n": n}} for n in range(1, 5)]
    report = cli("eval", task_file(task(hidden=hidden)), "--json").json
    seen = ["unseen" in model.prompt(index) for index in range(len(model.requests))]
    assert report["solved"] == 1 and seen == [False] * report["usage"]["calls"] + [True] * 4


def test_candidates(cli, model):
    model.replies = [fenced(WRONG), fenced(RIGHT)]
    report = cli("eval", task_file(task()), "--candidates", 2, "--no-debug", "--json").json
    assert figures(report, "solved", "first_try") == [1, 0] and report["usage"]["calls"] == 2


def test_an_editor_of_its_own(cli, model):
    model.replies = [fenced(SLOPPY), '{"reason": "Two spaces.", "approved": false}']
    flags = ["--workflow", "editor", "--editor-model", "second", "--max-reviews", 1, "--json"]
    report = cli("eval", task_file(task()), *flags).json
    assert [request["model"] for request in model.requests] == ["scripted-7b", "second"]
    assert figures(report, "success", "overclaimed") == [0, 0] and report["usage"]["calls"] == 2


def test_an_outage_in_a_second_candidate_is_no_result(cli, model):
    model.replies = [fenced(RIGHT), failure(401)]
    tasks = task_file(task(samples=[{"text": "a b"}]))
    assert cli("eval", tasks, "--candidates", 2, "--out", "r.json").status == 3
    assert len(model.requests) == 2 and not Path("r.json").exists()


def test_an_outage_ends_the_run_and_resume_goes_on(cli, model):
    tasks = task_file(task("a"), task("b"))
    model.replies = [fenced(SLOPPY), failure(401), fenced(RIGHT)]
    stopped = cli("eval", tasks, "--json")
    assert (stopped.status, stopped.out) == (3, "") and "--resume" in stopped.err
    report = cli("eval", tasks, "--resume", "--json").json
    assert figures(report, "tasks", "solved", "overclaimed") == [2, 1, 1]
    assert len(model.requests) == 3 and len(read_results(Path(report["path"])).results) == 2


def test_resume_never_mixes(cli, model, monkeypatch):
    model.fallback = lambda _: fenced(RIGHT)
    monkeypatch.setenv("OPWRIGHT_API_KEY", "sk-not-for-files")
    line = ["eval", task_file(task("a"), task("b")), "--out", "r.json", "--json"]
    assert cli(*line, "--task", "b").json["tasks"] == 1
    before = Path("r.json").read_text()

    def refused(*flags):
        done = cli(*line, *flags)
        assert (done.status, Path("r.json").read_text(), len(model.requests)) == (2, before, 1)
        return done.err

    assert "exists" in refused() and "sk-not" not in before
    assert "model was" in refused("--resume", "--model", "other")
    assert "model options" in refused("--resume", "--model-option", "temperature=1")
    assert "candidates" in refused("--resume", "--candidates", 2)
    assert "max_debug_rounds was 3 and is now 0" in refused("--resume", "--no-debug")
    assert "timeout" in refused("--resume", "--timeout", 1)
    with monkeypatch.context() as patched:
        patched.setattr(settings, "engine_digest", lambda: "another")
        assert "prompts" in refused("--resume")
    task_file(task("a"))
    assert "lacks" in refused("--resume")

    task_file(task("a"), task("b", hidden=[{"input": {"text": "x"}, "output": {"n": 9}}]))
    done = cli(*line, "--resume")
    assert 'start anew: ["b"]' in done.err and figures(done.json, "solved", "overclaimed") == [1, 1]


def test_a_new_run_keeps_the_last(cli):
    line = ["eval", task_file(task()), "--workflow", "oracle", "--json"]
    first, second = cli(*line).json["path"], cli(*line).json["path"]
    assert first != second == cli(*line, "--resume").json["path"] and Path(first).exists()


def test_the_engine_digest_follows_the_prompts(tmp_path):
    for name in ("same", "edited"):
        shutil.copytree(ROOT / "opwright" / "authoring", tmp_path / name / "authoring")
    shutil.copytree(tmp_path / "same", tmp_path / "moved")
    next((tmp_path / "edited").rglob("write.j2")).write_text("Try harder.")
    same, moved, edited = (
        settings.engine_digest(tmp_path / n) for n in ("same", "moved", "edited")
    )
    assert same == moved != edited


def test_version_1_results_stay_readable(cli):
    saved = read_results(ROOT / "tests" / "formats" / "evaluation.json")
    assert figures(totals_of(saved.results), "tasks", "solved", "overclaimed") == [2, 1, 1]
    assert saved.results[1].first_wrong.expected == {"n": 2}
    for text, said in (('{"version": 2}', "later Opwright"), ("[", "holds no results")):
        Path("r.json").write_text(text)
        done = cli("eval", task_file(task()), "--out", "r.json", "--resume")
        assert done.status == 2 and said in done.err


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ("{oops", "not valid JSON"),
        ({"id": "b"}, 'lacks ["task", "examples", "hidden"]'),
        (task("a"), "is taken by tasks.jsonl, line 1"),
        (task(None), '"id" is null'),
        (task("b", task=" "), "not blank"),
        (task("b", task="x" * 5000), "4,000 characters"),
        (task("b", hidden=[]), '"hidden" is empty'),
        (task("b", hidden=[{"input": {}, "output": 3}]), 'in "hidden": Example 1'),
        (task("b", examples=EXAMPLES[0]), "Give a list of objects"),
        (task("b", samples=["text"]), "Give a list of objects"),
        (task("b", sample=[]), 'Call that "samples"'),
    ],
)
def test_a_bad_task_is_refused_before_any_call(cli, model, bad, said):
    line = bad if isinstance(bad, str) else json.dumps(bad)
    Path("tasks.jsonl").write_text(f"{json.dumps(task('a'))}\n\n{line}\n")
    done = cli("eval", "tasks.jsonl")
    assert (done.status, model.requests) == (2, [])
    assert "tasks.jsonl, line 3" in done.err and said in done.err


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--workflow", "interactive"], "the person at the terminal"),
        (["--workflow", "best"], "no workflow 'best'"),
        (["--workflow", "oracle"], 'line 2: "beta" has no "solution"'),
        (["--task", "bet"], 'The nearest: ["beta"'),
        (["--editor-model", "second"], "Add --workflow editor"),
        (["--candidates", 0], "candidates cannot be 0"),
        (["--max-debug-rounds", 99], "max_debug_rounds cannot be 99"),
        (["--out", "tasks.jsonl"], "already used"),
        (["--log", "."], "Cannot write the log"),
    ],
)
def test_bad_settings_are_refused_before_any_call(cli, model, flags, said):
    done = cli("eval", task_file(task("a"), task("beta", solution=None)), *flags)
    assert (done.status, model.requests) == (2, []) and said in done.err


def test_a_task_file_as_an_editor_saves_it():
    [clean] = read_tasks(task_file(task("7")))
    Path("tasks.json").write_text(json.dumps([task(7, note="mine")], indent=2), "utf-16")
    [saved] = read_tasks("tasks.json")
    assert (saved.id, saved.digest, saved.place) == ("7", clean.digest, "tasks.json, item 1")


@pytest.mark.parametrize(
    ("code", "right", "said"),
    [
        (operator("map", 'return {"n": str(len(row["text"].split()))}'), 0, '"1" (text)'),
        (operator("map", 'return {"n": 2 // row["text"].count("twice")}'), 1, "ZeroDivision"),
        (operator("map", 'while "twice" in row["text"]: pass\nreturn {"n": 1}'), 1, "Timed out"),
        (operator("map", "raise RejectRow()"), 0, ""),
        (operator("transform", 'return [{"n": 2 // r["text"].count("tw")} for r in rows]'), 1, "Z"),
        ("def broken(", 0, "SyntaxError"),
    ],
)
def test_scoring(code, right, said):
    [only] = read_tasks(task_file(task()))
    scored = asyncio.run(score(code, only, Limits(timeout=0.5 if "while" in code else 10)))
    assert (scored.right, scored.solved) == (right, False) and said in scored.first_wrong.problem


def test_a_hook_can_score_every_draft(model):
    [only], scores = read_tasks(task_file(task())), []

    class Scorer(BaseHook):
        async def after_node(self, run, node, step):
            if node.name == "execute":
                scores.append((await score(run.state.operator_code, only)).right)

    model.replies = [fenced(WRONG), fenced(RIGHT)]
    assert wait_for(run_task(only, settings.Settings(), [Scorer()])).solved
    assert scores == [0, 2]
