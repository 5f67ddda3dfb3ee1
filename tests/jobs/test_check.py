import json
from pathlib import Path

import pytest

import opwright
from opwright.pipelines.job_file import read_job
from opwright.store.notes import Notes, save_operator
from tests.helpers import ROWS, jsonl, operator
from tests.jobs.shop import PAID, TOTALS, edit, job_file, method, step_file

EXPECTED = "name,total\nBo,4\nAda,17\n"


def test_the_verdict_is_that_of_the_weakest_step(shop):
    result = opwright.check("job.yaml")
    assert [(s.verdict, s.rows_in, s.rows_out) for s in result.job_steps] == [
        ("ran", 6, 5),
        ("ran", 5, 4),
        ("ran", 4, 3),
        ("ran", 3, 2),
    ]
    assert result.verdict == "ran" and result.success
    edit("steps/paid.py", 'row.get("status") == self.wanted', "True")
    result = opwright.check("job.yaml")
    assert result.verdict == "inconclusive" and "paid" in result.proof and not result.success


def test_a_step_that_fails_on_one_row_outside_its_sample_fails_the_job():
    rows = [{"n": n + 1000} for n in range(500)]
    odd = step_file("odd.py", "map", 'return {"x": 1 / (row["n"] - 1237)}')
    result = opwright.check(job_file(odd, "lower_text"), rows)
    assert [step.verdict for step in result.job_steps] == ["failed", "untested"]
    assert "1237" in result.error


def test_a_stream_that_gives_rows_only_on_more_than_the_sample_has_run():
    pairs = "rows = list(rows)\nreturn [a for a, b in zip(rows, rows[299:])]"
    assert opwright.check(
        step_file("p.py", "transform", pairs), [{"n": n} for n in range(400)]
    ).success


def test_an_expected_file_proves_more_or_less(cli, shop):
    Path("e.csv").write_text(EXPECTED)
    assert opwright.check("job.yaml", expect="e.csv").verdict == "verified"
    assert opwright.check("job.yaml", expect="e.csv", ordered=True).verdict == "failed"
    edit("job.yaml", "steps:", "expect: e.csv\nsteps:")
    edit("steps/paid.py", "== self.wanted", '== self.wanted and row["amount"] > 4')
    done = cli("check", "job.yaml")
    assert done.status == 1 and '"Bo"' in done.out and "Look first at the step paid" in done.out
    # it says nothing about other data
    Path("next.csv").write_text(Path("orders.csv").read_text())
    assert opwright.check("job.yaml", "next.csv").verdict == "ran"


def test_examples_are_about_the_whole_job_unless_they_name_a_step():
    count = step_file("count.py", "map", 'return {"n": len(row["text"].split())}')
    job = job_file(count, step_file("long.py", "keep", 'return row["n"] > 1'))
    whole = [
        {"input": {"text": "a b"}, "output": {"n": 2}},
        {"input": {"text": "a"}, "output": False},
    ]
    assert opwright.check(job, ROWS, examples=whole).verdict == "verified"
    missed = opwright.check(job, ROWS, examples=[{"input": {"text": "a"}, "output": {"n": 1}}])
    assert missed.verdict == "failed" and "long" in missed.next_step
    own = opwright.check(job, ROWS, examples=[{"step": "long", "input": {"n": 1}, "output": False}])
    assert [step.verdict for step in own.job_steps] == ["ran", "verified"]


def test_a_question_names_its_step_and_its_line_and_an_answer_repairs_that_step(cli, model):
    rows = [{"id": n, "text": "a b"} for n in range(8)] + [{"id": 8, "text": "a-b"}]
    jsonl(Path("rows.jsonl"), rows)
    skip = step_file("skip.py", "keep", 'return row["id"] > 2')
    count = step_file("count.py", "map", 'return {"n": len(row["text"].split())}')
    job, before = job_file(skip, count, data="rows.jsonl"), Path(skip).read_text()
    questions = cli("review", job, "--step", "count", "--json").json["questions"]
    (question,) = (q for q in questions if q["input"]["text"] == "a-b")
    assert (question["step"], question["line"]) == ("count", 9)

    jsonl(Path("answers.jsonl"), [question | {"output": {"n": 2}}])
    model.replies = [method("map(self, row)", 'return {"n": len(re.split("[ -]", row["text"]))}')]
    result = cli("fix", job, "--examples", "answers.jsonl", "--json").json
    assert result["success"] and result["diff"]["changed"] == 1 and len(model.requests) == 1
    assert Path(skip).read_text() == before and opwright.apply(job, rows)[-1]["n"] == 2
    notes = json.loads(Path("count.opwright.json").read_text())
    assert len(notes["examples"]) == 1 and notes["data"] is None


def test_fix_takes_a_jobs_rejects(cli, model):
    jsonl(Path("rows.jsonl"), [*ROWS, {"id": 4, "text": None}])
    count = step_file("count.py", "map", 'return {"n": len(row["text"].split())}')
    job = job_file("lower_text", count)
    assert cli("apply", job, "--data", "rows.jsonl", "--out", "o.jsonl").status == 1
    again = cli("apply", job, "--data", "o.rejects.jsonl", "--out", "p.jsonl")
    assert again.status == 2 and "changed already" in again.err
    model.replies = [method("map(self, row)", 'return {"n": len((row["text"] or "").split())}')]
    assert cli("fix", job, "--data", "o.rejects.jsonl").status == 0
    assert cli("apply", job, "--data", "rows.jsonl", "--out", "o.jsonl").status == 0


def test_fix_repairs_the_first_step_that_loses_a_wanted_row(shop, model):
    Path("e.csv").write_text(EXPECTED)
    edit("steps/paid.py", "== self.wanted", '== self.wanted and row["amount"] > 4')
    total = Path("steps/total.py").read_text()
    model.replies = [f"It lost small orders.\n```python\n{PAID}```"]
    result = opwright.fix("job.yaml", expect="e.csv")
    assert result.verdict == "verified" and "class Paid" in model.prompt(0)
    assert "amount" not in Path("steps/paid.py").read_text()
    assert Path("steps/total.py").read_text() == total


def test_feedback_on_a_library_step_makes_it_the_jobs_own(model):
    Path("job.yaml").write_text(
        "version: 1\nsteps:\n  - use: lower_text  # first\n  - use: dedup_exact\n"
    )
    rows = [{"text": "A b"}, {"text": "A b"}, {"text": "C"}]
    with pytest.raises(opwright.InputError, match="--step"):
        opwright.fix("job.yaml", rows, feedback="also strip spaces")
    model.replies = [
        method("map(self, row)", 'return {"text": row["text"].lower().replace(" ", "")}')
    ]
    assert opwright.fix("job.yaml", rows, feedback="remove the spaces of text", step="1").success
    assert read_job("job.yaml").steps[0].use == Path("steps/lower_text.py")
    assert "# first" in Path("job.yaml").read_text()
    assert opwright.apply("job.yaml", rows) == [{"text": "ab"}, {"text": "c"}]


def test_diff_groups_the_rows_that_two_jobs_treat_differently(shop):
    old = job_file("steps/amount.py", "steps/paid.py", name="old.yaml")
    double = step_file("d.py", "map", 'return {"amount": 14} if row["amount"] == 7 else {}')
    big = step_file("big.py", "keep", 'return row["amount"] > 4')
    new = job_file("steps/amount.py", "steps/paid.py", double, big, name="new.yaml")
    found = opwright.diff(old, new, "orders.csv")
    assert (found.rows, found.changed) == (6, 2)
    changed, gone = sorted(found.kinds, key=lambda kind: kind.line)
    assert (changed.line, changed.old, changed.new) == (4, {"amount": 7}, {"amount": 14})
    assert (gone.line, gone.input["price"], gone.new) == (7, "$4", False)
    assert opwright.diff(old, old, "orders.csv").changed == 0


def test_check_takes_a_folder(cli, shop):
    wrong = [{"input": {"status": "open"}, "output": True}]
    save_operator(Path("lone.py"), PAID, Notes(examples=wrong))
    Path("other.yaml").write_text("on: push\n")
    Path("broken.yaml").write_text("version: 1\nsteps:\n  - use: nope\n")
    Path("typo.yaml").write_text("version: 1\nsteps:\n  - uses: lower_text\n")
    done = cli("check", ".", "--json")
    verdicts = {result["path"]: result["verdict"] for result in done.json}
    assert verdicts.pop("typo.yaml") == "untested"
    assert verdicts == {"broken.yaml": "untested", "job.yaml": "ran", "lone.py": "failed"}
    assert done.status == 1


def test_write_adds_a_step_on_the_rows_at_that_point(cli, shop, model):
    model.replies = [
        method("keep(self, row)", 'return row["amount"] > 4').replace(
            "def", "# name: Large\ndef", 1
        )
    ]
    done = cli("write", "Keep amount over 4", "--job", "job.yaml", "--after", "amount")
    assert done.status == 0 and '"amount": 10' in model.prompt(0)
    assert [step.name for step in read_job("job.yaml").steps][:3] == ["amount", "large", "paid"]
    assert "# refunds come later" in Path("job.yaml").read_text()
    with pytest.warns(UserWarning):
        assert opwright.apply("job.yaml", "orders.csv") == TOTALS[:1]


def test_a_new_steps_questions_have_the_lines_of_the_file(cli, shop, model):
    model.replies = [method("keep(self, row)", 'return row["amount"] > 4')]
    done = cli("write", "Keep amount over 4", "--job", "job.yaml", "--after", "paid", "--json")

    assert {q["input"]["order"]: q["line"] for q in done.json["questions"]}["a5"] == 7


def test_fix_repairs_a_step_that_misses_its_own_examples(model):
    count = operator("map", 'return {"n": len(row["text"].split())}')
    example = {"input": {"text": "a-b"}, "output": {"n": 2}}
    save_operator(Path("count.py"), count, Notes(target="Add n: words in text", examples=[example]))
    model.replies = [method("map(self, row)", 'return {"n": len(re.split("[ -]", row["text"]))}')]
    assert opwright.fix(job_file("count.py"), ROWS).verdict == "verified"


def test_fix_goes_by_the_rejects_once_their_data_is_gone(cli, model):
    jsonl(Path("old.jsonl"), ROWS)
    jsonl(Path("new.jsonl"), [*ROWS, {"id": 4, "text": None}])
    count = step_file("count.py", "map", 'return {"n": len(row["text"].split())}')
    job = job_file(count, data="old.jsonl")
    cli("apply", job, "--data", "new.jsonl", "--out", "o.jsonl")
    Path("new.jsonl").unlink()
    model.replies = [method("map(self, row)", 'return {"n": len((row["text"] or "").split())}')]
    assert cli("fix", job, "--data", "o.rejects.jsonl").status == 0
    assert opwright.apply(job, [*ROWS, {"text": None}])[-1]["n"] == 0


def test_an_example_in_the_jobs_file_may_name_its_step(shop):
    example = {"step": "paid", "input": {"status": "open"}, "output": False}
    job = job_file("steps/paid.py", "steps/amount.py", examples=[example])
    result = opwright.check(job, "orders.csv")
    assert [step.verdict for step in result.job_steps] == ["verified", "ran"]
    assert result.verdict == "ran"


@pytest.mark.parametrize("first", ["check", "apply"])
def test_checks_and_runs_share_a_steps_answers(cli, model, first):
    model.fallback = lambda prompt: str(len(prompt))
    jsonl(Path("rows.jsonl"), [{"text": "x" * n} for n in range(1, 31)])
    asks = step_file("asks.py", "map", 'return {"n": int(self.llm_serving.generate(row["text"]))}')
    job = job_file(asks, data="rows.jsonl")
    flags = {"check": (), "apply": ("--data", "rows.jsonl", "--out", "o.jsonl")}
    for command in (first, "check", "apply"):
        assert cli(command, job, *flags[command]).status == 0
    prompts = [model.prompt(n) for n in range(len(model.requests))]
    assert len(prompts) == len(set(prompts))

    result = opwright.check(job_file({"use": asks, "name": "renamed"}, data="rows.jsonl"))
    assert result.verdict == "ran" and len(model.requests) == len(prompts)
    assert [row["n"] for row in opwright.apply(job, "rows.jsonl")] == [*range(1, 31)]
