import json
from pathlib import Path

import pytest

import opwright
from tests.helpers import command, jsonl, operator
from tests.review.prices import EXAMPLE, FORGETFUL, MENDED, NAIVE, ROWS, SETS_ASIDE, TARGET, saved
from tests.scripted import failure, fenced

CORRECTED = {"input": ROWS[16], "output": {"amount": 1299.0}}
MOOD = operator("map", 'return {"mood": self.llm_serving.generate("Mood: " + row["text"])}')


def notes():
    return json.loads(Path("op.opwright.json").read_text())


def files():
    return {path: path.read_bytes() for path in Path().glob("*.*")}


def test_review_lists_the_odd_row_and_changes_nothing(cli):
    saved()
    before = files()
    done = cli("review", "op.py", "--json")

    assert done.status == 0 and files() == before
    [question] = done.json["questions"]
    assert question.pop("why")
    assert question == {"input": ROWS[16], "output": {"amount": 1.299}, "line": 17, "rows": 2}
    counts = {"rows": 40, "kinds": 2, "confirmed_kinds": 1, "confirmed_rows": 38}
    assert {name: value for name, value in done.json.items() if name != "questions"} == counts


def test_without_a_terminal_it_only_lists_and_may_read_a_pipe():
    saved()
    done = command("review", "op.py", "--data", "-", input=Path("rows.jsonl").read_text())

    assert done.returncode == 0
    assert "1 of 2 kinds confirmed, 95%" in done.stdout and "Line 17" in done.stdout


def test_a_verdict_gives_its_reach_a_question_and_a_command_that_works(cli):
    saved()
    Path("rows.jsonl").rename("my rows.jsonl")
    done = cli("check", "op.py", "--data", "my rows.jsonl")

    assert done.status == 0 and "1 of 2 kinds confirmed, 95%" in done.out
    assert "1.299,00" in done.out.partition("Is this right?")[2]
    assert "Go on with: opwright review op.py --data 'my rows.jsonl'" in done.out


def test_examples_alone_have_no_reach():
    saved()
    result = opwright.check("op.py")

    assert (result.verdict, result.coverage, result.questions) == ("verified", None, [])


def test_a_written_operator_has_its_reach_and_assumptions_for_one_call(model):
    model.replies = [fenced(NAIVE.replace("class Op", "# assumes: a dot is decimal\nclass Op"))]
    result = opwright.write(TARGET, ROWS, examples=[EXAMPLE], out="op.py")

    assert (result.verdict, result.usage.calls) == ("verified", 1)
    assert (result.coverage.kinds, result.questions[0].line) == (2, 17)
    assert result.assumptions == opwright.check("op.py").assumptions == ["a dot is decimal"]


def test_the_reach_of_an_operator_that_calls_a_model_costs_no_further_call(model, check):
    model.fallback = lambda prompt: "sad" if "rain" in prompt else "glad"
    result = check(MOOD, [{"text": word} for word in ("sun", "fun", "run", "rain")])

    assert {question.output["mood"] for question in result.questions} == {"sad", "glad"}
    asked = [request["messages"][-1]["content"] for request in model.requests]
    assert asked.count("Mood: rain") == 1


def test_strict_fails_once_the_data_brings_a_new_kind_however_late(cli):
    ordinary = [{"price": f"{100 + n % 800}.50"} for n in range(3000)]
    saved(rows=ordinary)
    assert cli("check", "op.py", "--strict").status == 0

    jsonl(Path("next.jsonl"), [*ordinary, {"price": "1.299,00"}, *ordinary])
    assert cli("check", "op.py", "--data", "next.jsonl").status == 0
    done = cli("check", "op.py", "--data", "next.jsonl", "--strict", "--json")
    assert (done.status, done.json["verdict"], done.json["success"]) == (1, "verified", False)
    assert (done.json["coverage"]["rows"], done.json["questions"][0]["line"]) == (6001, 3001)


def test_strict_refuses_data_that_it_could_only_sample():
    saved()
    with pytest.raises(opwright.InputError, match="only once"):
        opwright.check("op.py", iter(ROWS), strict=True)


def test_a_corrected_question_repairs_is_saved_narrow_and_is_not_asked_again(model, cli):
    saved()
    [question] = cli("review", "op.py", "--json").json["questions"]
    jsonl(Path("answers.jsonl"), [question | {"output": {"amount": 1299.0}}])
    model.replies = [fenced(FORGETFUL), fenced(MENDED)]
    done = cli("fix", "op.py", "--examples", "answers.jsonl")

    assert done.status == 0 and len(model.requests) == 2
    assert "2 of 40 rows changed" in done.out
    assert notes()["examples"] == [EXAMPLE, CORRECTED | {"input": {"price": "1.299,00"}}]
    assert notes()["version"] == 1 and "078-05" not in json.dumps(notes())
    assert opwright.review("op.py").questions == []


@pytest.mark.parametrize("reply", [fenced(NAIVE), fenced(FORGETFUL), failure(400)], ids=range(3))
def test_answers_outlast_a_repair_that_fails(model, cli, reply):
    saved()
    model.fallback = lambda _: reply
    answers = jsonl(Path("answers.jsonl"), [CORRECTED])
    done = cli("fix", "op.py", "--examples", answers, "--feedback", "round it")

    assert done.status and "examples are saved in op.opwright.json" in done.out + done.err
    assert Path("op.py").read_text() == NAIVE and notes()["target"] == TARGET
    assert notes()["examples"] == [EXAMPLE, CORRECTED | {"input": {"price": "1.299,00"}}]
    assert opwright.check("op.py").verdict == "failed"

    model.replies = [fenced(MENDED)]
    assert opwright.fix("op.py").verdict == "verified"


@pytest.mark.parametrize("flags", [["--out", "new.py"], ["--set", "scale=2"]])
def test_answers_for_a_copy_or_other_options_stay_with_the_draft(model, cli, flags):
    code = NAIVE.replace(
        "    def map", "    def __init__(self, scale=1):\n        pass\n\n    def map"
    )
    saved(code)
    before = notes()
    model.fallback = lambda _: fenced(code)
    answers = jsonl(Path("answers.jsonl"), [CORRECTED])
    result = cli("fix", "op.py", "--examples", answers, "--json", *flags).json

    assert notes() == before and "kept only with the draft" in result["warnings"][-1]
    assert "expected 1299.0" in opwright.check(result["draft_path"]).error


@pytest.mark.parametrize("first", [9.99, 3.455], ids=["a slip", "the same"])
def test_an_answer_that_was_never_met_gives_way_to_a_new_one_about_its_row(model, first):
    saved()
    row = {"price": "345.50", "unit": "cent"}
    model.fallback = lambda _: fenced(NAIVE)
    assert not opwright.fix("op.py", examples=[{"input": row, "output": {"amount": first}}]).success

    answer = {"input": row, "output": {"amount": 3.455}}
    model.replies = [fenced(NAIVE.replace('""))', '"")) / (100 if row.get("unit") else 1)'))]
    assert opwright.fix("op.py", examples=[answer]).verdict == "verified"
    assert notes()["examples"] == [EXAMPLE, answer]


@pytest.mark.parametrize("slip", [{}, {"currency": "GBP"}])
def test_an_unmet_answer_keeps_what_a_new_one_does_not_contradict(model, slip):
    saved()
    model.fallback = lambda _: fenced(NAIVE)
    opwright.fix("op.py", examples=[CORRECTED | {"output": {"amount": 1299.0} | slip}])
    model.fallback = lambda _: fenced(NAIVE.replace('{"amount"', '{"currency": "EUR", "amount"'))
    result = opwright.fix("op.py", examples=[CORRECTED | {"output": {"currency": "EUR"}}])

    assert result.verdict == "failed" and "expected 1299.0" in result.error
    assert [e["output"] for e in notes()["examples"][1:]] == [
        {"amount": 1299.0},
        {"currency": "EUR"},
    ]


def test_whole_rows_replace_the_copies_that_a_failed_fix_cut_down(model):
    saved(examples=(), rows=[{"price": "5.00", "country": "US"}])
    answers = [
        {"input": {"price": "1.50", "country": "US"}, "output": {"amount": 1.5}},
        {"input": {"price": "1.299", "country": "DE"}, "output": {"amount": 1299.0}},
    ]
    model.fallback = lambda _: fenced(NAIVE)
    assert not opwright.fix("op.py", examples=answers).success

    mended = NAIVE.replace('","', '"." if row["country"] == "DE" else ","')
    model.fallback = lambda _: fenced(mended)
    assert opwright.fix("op.py", examples=answers).verdict == "verified"
    assert notes()["examples"] == answers


@pytest.mark.parametrize("code", [MOOD, "import no_such_module\n" + NAIVE], ids=["asks", "broken"])
def test_an_answer_that_is_not_proved_unmet_does_not_give_way(model, code):
    right = {"input": {"text": "fine"}, "output": {"mood": "good"}}
    saved(code, [right], [right["input"]], "Add mood")

    with pytest.raises(opwright.InputError, match="contradicts"):
        opwright.fix("op.py", examples=[right | {"output": {"mood": "bad"}}])
    assert (notes()["examples"], model.requests) == ([right], [])


def test_fix_tells_when_a_repair_changes_more_than_was_asked(model):
    saved()
    rounded = MENDED.replace("float(text)", "float(text) if len(text) > 6 or text > '3' else 0.0")
    model.replies = [fenced(rounded)]
    result = opwright.fix("op.py", examples=[CORRECTED])

    assert (result.diff.rows, result.diff.changed) == (40, 29)
    assert result.diff.kinds[0].new == {"amount": 0.0}


def test_rows_to_set_aside_hold_every_later_draft(model):
    saved()
    model.replies = [fenced(SETS_ASIDE)]
    assert opwright.fix("op.py", ROWS, set_aside=[ROWS[16]]).success

    assert (notes()["version"], notes()["set_aside"]) == (2, [{"price": "1.299,00"}])
    assert opwright.review("op.py").questions == []
    Path("op.py").write_text(MENDED)
    assert "must be set aside" in opwright.check("op.py").error


def test_a_row_that_is_rightly_set_aside_is_confirmed_by_leaving_its_question(cli):
    saved(SETS_ASIDE)
    listed = cli("review", "op.py", "--json")
    [question] = listed.json["questions"]
    assert (question["output"], question["rejected"]) == (None, "a comma")
    Path("answers.json").write_text(listed.out)

    assert "2 of 2 kinds" in cli("review", "op.py", "--examples", "answers.json").out
    Path("new.py").write_text(MENDED)
    assert "must be set aside" in opwright.check("new.py", ROWS, examples="answers.json").error
    assert cli("fix", "op.py", "--examples", "answers.json").status == 0
    assert notes()["set_aside"] == [{"price": "1.299,00"}]
    assert cli("check", "op.py", "--strict").status == 0


def test_a_row_that_was_wrongly_set_aside_takes_its_corrected_output(model):
    saved(SETS_ASIDE)
    [question] = opwright.review("op.py").questions
    model.replies = [fenced(MENDED)]
    assert opwright.fix("op.py", examples=[question.model_dump() | CORRECTED]).success

    assert notes()["examples"][1]["output"] == {"amount": 1299.0} and "set_aside" not in notes()


def test_a_crash_is_shown_as_one_and_set_aside_only_on_purpose(model, cli):
    saved(operator("map", 'return {"amount": float(row["price"])}'))
    [question] = cli("review", "op.py", "--json").json["questions"]
    assert question["error"] == "ValueError: could not convert string to float: '1.299,00'"
    assert "out  nothing: it fails with ValueError" in cli("review", "op.py").out

    before = files()
    for careless in (question, {"input": question["input"], "output": None}):
        with pytest.raises(opwright.InputError, match='"set_aside": true'):
            opwright.fix("op.py", examples=[careless])
    assert files() == before and not model.requests

    model.replies = [fenced(SETS_ASIDE)]
    assert opwright.fix("op.py", examples=[question | {"set_aside": True}]).success
    assert notes()["set_aside"] == [{"price": "1.299,00"}]


def test_an_answer_that_contradicts_an_example_is_refused_before_any_call(model):
    saved()
    before = files()
    with pytest.raises(opwright.InputError, match=r"345\.0.* contradicts .*345\.5"):
        opwright.fix("op.py", examples=[EXAMPLE | {"output": {"amount": 345.0}}])
    assert files() == before and not model.requests


def test_answers_that_differ_in_an_unread_field_are_pointed_out_and_may_stand(model):
    saved()
    in_cents = {"input": {"price": "345.50", "unit": "cent"}, "output": {"amount": 3.455}}
    body = (
        'return {"amount": float(row["price"].replace(",", "")) / (100 if row.get("unit") else 1)}'
    )
    model.replies = [fenced(operator("map", body))]
    result = opwright.fix("op.py", examples=[in_cents])

    assert result.success and any("contradicts" in warning for warning in result.warnings)
    assert notes()["examples"] == [EXAMPLE, in_cents]


def test_a_streams_answer_still_says_which_duplicate_stays():
    body = """
        seen = set()
        for row in {}:
            if row["email"] not in seen:
                seen.add(row["email"])
                yield row
    """
    rows = [{"email": f"{name}@x.org", "ssn": f"078-{n}"} for n, name in enumerate("aab")]
    saved(operator("transform", body.format("rows")), [], rows, "dedupe on email")
    assert opwright.fix("op.py", examples=[{"input": rows, "output": rows[::2]}]).success

    assert "078" not in json.dumps(notes()) and opwright.check("op.py").verdict == "verified"
    last = 'yield from {row["email"]: row for row in rows}.values()'
    Path("op.py").write_text(operator("transform", last))
    assert opwright.check("op.py").verdict == "failed"


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ('return {"n": size(row)}', ["price"]),
        ('return {"n": sum(len(str(v)) for v in row.values())}', ["id", "price", "ssn"]),
    ],
)
def test_an_answer_keeps_what_a_helper_or_a_loop_reads(body, kept):
    saved(operator("map", body, 'def size(r):\n    return len(r["price"])'), [], target="add n")
    question = opwright.review("op.py").questions[0]
    opwright.fix("op.py", examples=[question.model_dump()])

    assert list(notes()["examples"][0]["input"]) == kept
    assert opwright.check("op.py").verdict == "verified"


def test_diff_groups_the_changed_rows(cli):
    saved()
    Path("new.py").write_text(MENDED)
    done = cli("diff", "op.py", "new.py", "--data", "rows.jsonl", "--json")

    assert (done.status, done.json["rows"], done.json["changed"]) == (0, 40, 2)
    [kind] = done.json["kinds"]
    assert (kind["line"], kind["old"], kind["new"]) == (17, {"amount": 1.299}, {"amount": 1299.0})
    assert "2 rows like line 17" in cli("diff", "op.py", "new.py", "--data", "rows.jsonl").out
    assert opwright.diff("op.py", "op.py", ROWS).changed == 0


def test_odd_values_and_escapes_stay_text(cli):
    rows = [{"text": "a"}, {"text": "\x1b[2J\ud83d", "x": float("nan")}]
    saved(operator("map", 'return {"n": len(row["text"])}'), [], rows)

    assert "\x1b" not in cli("review", "op.py").out + cli("check", "op.py").out
    assert rows[1]["text"] in [
        q["input"]["text"] for q in cli("review", "op.py", "--json").json["questions"]
    ]
    assert cli("check", "op.py", "--json").json["questions"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["review", "op.py", "--questions", "0"], "from 1 to 100"),
        (["review", "lower_text"], "--data"),
        (["diff", "op.py", "gone.py", "--data", "rows.jsonl"], "no operator file"),
        (["write", TARGET, "--ask"], "--data"),
    ],
)
def test_bad_input_names_its_remedy(cli, arguments, said):
    saved()
    done = cli(*arguments)

    assert done.status == 2 and said in done.err


def test_a_played_user_is_scored_on_what_was_not_asked(model, cli):
    def truth(row):
        return {"amount": {17: 1299.0, 31: 2450.0}.get(row["id"]) or float(row["price"])}

    hidden = [{"input": row, "output": truth(row)} for row in ROWS]
    task = {"id": "t", "task": TARGET, "examples": [EXAMPLE], "samples": ROWS, "hidden": hidden}
    model.replies = [fenced(NAIVE), fenced(MENDED)]
    done = cli("eval", jsonl(Path("tasks.jsonl"), [task]), "--answers", "2", "--json")

    overclaimed = {
        name: [(point["allowed"], point["overclaimed"]) for point in done.json[name]]
        for name in ("with_answers", "with_random_rows")
    }
    assert overclaimed["with_answers"] == [(0, 1), (1, 0), (2, 0)]
    assert overclaimed["with_random_rows"] == [(0, 1), (1, 1), (2, 1)]
    assert (done.json["solved"], done.json["results"][0]["hidden"]) == (1, 39)


def test_a_wrong_row_that_was_asked_about_and_never_repaired_is_not_solved(model, cli):
    rows = [{"v": v} for v in (1, 2, -3, 4)]
    hidden = [{"input": row, "output": {"w": abs(row["v"])}} for row in rows]
    task = {"id": "t", "task": "w is abs(v)", "examples": hidden[:1], "samples": rows}
    model.fallback = lambda _: fenced(operator("map", 'return {"w": row["v"] * 1}'))
    tasks = jsonl(Path("tasks.jsonl"), [task | {"hidden": hidden}])
    done = cli("eval", tasks, "--answers", "1", "--json")

    assert [point["solved"] for point in done.json["with_answers"]] == [0, 0]
    assert (done.json["solved"], done.json["overclaimed"]) == (0, 0)
