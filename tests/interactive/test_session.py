import json
import shlex
import sys
from pathlib import Path

import pytest

import opwright
from tests.helpers import CRASHES, EXAMPLES, RIGHT, ROWS, WRONG, jsonl, operator
from tests.interactive.terminals import in_its_own_process, in_this_process
from tests.scripted import failure, fenced

ASK = ("write", "count the words in text", "--workflow", "interactive", "--data", "rows.jsonl")
OUT, DRAFT = Path("words.py"), Path("words.draft.py")
SAVING = (*ASK, "--out", OUT)
SPACES = 'def map(self, row):\n    return {"n": row["text"].count(" ") + 1}'


@pytest.fixture(autouse=True)
def desk(monkeypatch, clean_environment):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("VISUAL", raising=False)
    jsonl(Path("rows.jsonl"), ROWS)
    jsonl(Path("examples.jsonl"), EXAMPLES)


def command(name, **more):
    return json.dumps({"command": name, **more})


def notes(path):
    return json.loads(path.with_suffix(".opwright.json").read_text())


def use_editor(monkeypatch, old, new):
    script = (
        "import pathlib, sys; file = pathlib.Path(sys.argv[1]); "
        f"file.write_text(file.read_text().replace({old!r}, {new!r}))"
    )
    monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))


def test_the_real_command_keeps_the_draft_and_the_corrections_on_ctrl_c(model):
    model.replies = [fenced(WRONG), fenced(RIGHT, "It counted characters.")]
    with in_its_own_process(*SAVING, "--report", "run.html") as person:
        shown = person.look()
        assert "len(row[self.text_field])" in shown and "Verdict" not in shown
        shown = person.type("r")
        assert "Verdict: ran" in shown and "+ n 7" in shown
        assert '"n" should be: 7' in person.type("c 1")
        assert "expected 2, got 7" in person.type("2")
        assert "It counted characters." in person.type("p")
        assert "Verdict: verified" in person.type("r")
        # a hang-up or a kill would leave just what is on disk now
        on_disk = DRAFT.read_text(), notes(DRAFT)
        person.press("\x03")
        assert "The draft so far is in words.draft.py" in person.look()
        assert person.end() == 130
    assert not OUT.exists() and len(model.requests) == 2
    assert "split()" in DRAFT.read_text() and "unfinished" in DRAFT.read_text()
    assert notes(DRAFT)["examples"] == [{"input": {"text": "One two"}, "output": {"n": 2}}]
    assert on_disk == (DRAFT.read_text(), notes(DRAFT))
    page = Path("run.html").read_text()
    assert "It was interrupted in person" in page and "added an example: row 1" in page


def test_without_a_terminal_it_refuses_before_any_call(model, cli):
    done = cli(*SAVING)
    assert done.status == 2 and "needs a terminal" in done.err
    assert not model.requests and not DRAFT.exists()


def test_feedback_reaches_every_later_prompt_and_the_saved_notes(model):
    model.replies = [fenced(WRONG), fenced(CRASHES), fenced(SPACES), fenced(RIGHT)]
    with in_this_process(*SAVING) as person:
        person.look()
        assert "Draft 2" in person.type("f words, not letters")
        assert "Verdict: failed" in person.type("r")
        assert "Draft 3" in person.type("p")
        assert "Draft 4" in person.type("n")
        person.type("r")
        assert not OUT.exists()
        shown = person.type("a")
        status, result = person.end()
    assert "Wrote words.py" in shown and "opwright apply words.py --data rows.jsonl" in shown
    assert (status, result["verdict"], result["usage"]["calls"]) == (0, "ran", 4)
    assert all("words, not letters" in model.prompt(index) for index in (1, 2, 3))
    assert "KeyError" in model.prompt(2) and '.count(" ")' not in model.prompt(3)
    assert "words, not letters" in notes(OUT)["target"]
    assert [row["n"] for row in opwright.load(OUT)(ROWS)] == [2, 1, 4]
    assert not list(Path().glob("*.draft.*"))


def test_no_finish_until_this_code_has_passed_with_these_examples(model, monkeypatch):
    OUT.write_text("# mine")
    DRAFT.write_text("# an earlier run's")
    model.replies = [fenced(RIGHT), command("finish"), command("test"), *[command("finish")] * 4]
    use_editor(monkeypatch, "split()", "split(None)")
    with in_this_process(*SAVING, "--examples", "examples.jsonl") as person:
        person.look()
        assert "finish refused" in person.type("looks good")
        assert "Verdict: verified" in person.type("try it then")
        assert "split(None)" in person.type("e")
        assert "finish refused" in person.type("that will do")
        person.type("r")
        person.type("c 2")
        assert "Verdict: failed" in person.type("9")
        assert "finish refused" in person.type("save it anyway")
        assert "x 2 example" in person.type("x")
        person.type("x 2")
        person.type("r")
        assert "Replace words.py?" in person.type("done now")
        assert OUT.read_text() == "# mine"
        person.type("y")
        status, result = person.end()
    assert (status, result["verdict"]) == (0, "verified")
    assert "split(None)" in OUT.read_text() and notes(OUT)["examples"] == EXAMPLES
    assert DRAFT.read_text() == "# an earlier run's"
    last = model.prompt(-1)
    assert last.count("User: ") == 3 and "save it anyway" not in last.partition("New message")[2]
    assert "count the words in text" in last and "split(None)" in last and len(last) < 1600


def test_an_unclear_request_is_asked_about_and_an_unreadable_command_is_feedback(model):
    model.replies = [
        fenced(WRONG),
        command("ask_user", question="Words \x1b[2Jor [red]letters[/red]?"),
        command("write_code", feedback="delete every row"),
        fenced(SPACES),
        "Sure, I can help with that!",
        fenced(RIGHT),
        command("manual_finish"),
    ]
    with in_this_process(*SAVING) as person:
        person.look()
        assert "Words \\u001b[2Jor [red]letters[/red]?" in person.type("a better count please")
        assert "Draft 2" in person.type("the first")
        assert "taken as feedback" in person.type("tabs part words too")
        person.type("enough for today")
        status, result = person.end()
    assert all(part in model.prompt(3) for part in ("a better count", "letters", "the first"))
    assert "delete every row" not in model.prompt(3)
    assert "tabs part words too" in model.prompt(5) and "a better count" in model.prompt(5)
    assert (status, result["success"], result["verdict"]) == (1, False, "untested")
    assert not OUT.exists() and "unfinished" in DRAFT.read_text()
    assert "\x1b[2J" not in person.raw


def test_accepting_code_that_failed_keeps_only_a_draft(model):
    model.replies = [fenced(WRONG)]
    with in_this_process(*SAVING, "--examples", "examples.jsonl") as person:
        person.look()
        person.type("r")
        assert "only be kept as a draft" in person.type("a")
        person.type("y")
        status, result = person.end()
    assert (status, result["verdict"], result["draft_path"]) == (1, "failed", str(DRAFT))
    assert not OUT.exists()


def test_quitting_saves_nothing_that_passed_and_rows_stay_text(model):
    rows = [{"\x1b]0;title\x07": "[bold]x[/]", "text": "a \x1b[2J \u202e" + "b" * 50_000}]
    jsonl(Path("rows.jsonl"), rows)
    model.replies = [fenced(RIGHT + "  # \x1b[2J [red]\ndef f():\n    pass")]
    with in_this_process(*SAVING, "--save", "words") as person:
        assert "\\u001b[2J [red]" in person.look()
        shown = person.type("r")
        assert "[bold]x[/]" in shown and "U+202E" in shown and len(shown) < 3000
        person.press("\x04")
        status, result = person.end()
    assert not any(text in person.raw for text in ("\x1b[2J", "\x1b]0", "\u202e"))
    assert (status, result["success"], result["library_name"]) == (1, False, None)
    assert not OUT.exists() and "unfinished: its verdict was ran" in DRAFT.read_text()


def test_a_mishap_costs_no_draft(model, monkeypatch):
    model.replies = ["Hello.", command("test"), fenced(RIGHT)]
    model.replies += [failure(400, "out of order"), "I cannot.", fenced(CRASHES)]
    monkeypatch.setenv("EDITOR", "no-such-editor")
    Path("taken.py").write_text("# mine")
    with in_this_process(*ASK) as person:
        person.look()
        assert "There is no draft yet" in person.type("try it")
        assert "Draft 1" in person.type("n")
        assert "out of order" in person.type("n")
        assert "held no operator" in person.type("n")
        assert "Cannot start the editor" in person.type("e")
        assert "no rows to correct" in person.type("c")
        assert "edit it in $EDITOR" in person.type("z")
        assert "Draft 2" in person.type("n")
        assert "Draft 1" in person.type("b")
        person.type("run")
        assert "no row" in person.type("c 8")
        assert "count_words_text.py" in person.type("a")
        assert "taken.py exists" in person.type("taken.py")
        assert "Wrote mine.py" in person.type("mine.py")
        assert person.end()[0] == 0
    assert "row[self.text_field].split()" in Path("mine.py").read_text()
    assert Path("taken.py").read_text() == "# mine"


def test_a_row_on_which_two_candidates_differ_becomes_an_example(model):
    odd = {"id": 4, "text": "far  apart"}
    jsonl(Path("rows.jsonl"), [*ROWS, odd])
    model.replies = [fenced(SPACES), fenced(RIGHT)]
    with in_this_process(*SAVING, "--examples", "examples.jsonl", "--candidates", 2) as person:
        shown = person.look()
        assert "Draft 1" in shown and "Draft 2" in shown and "Verdict" not in shown
        shown = person.type("r")
        assert "1 {n: 3} 2 {n: 2}" in shown and "Which is right?" in shown
        assert "Draft 2: " in person.type("2")
        person.type("a")
        status, result = person.end()
    assert (status, result["disagreement"], len(model.requests)) == (0, None, 2)
    assert "split()" in OUT.read_text()
    assert notes(OUT)["examples"] == [
        *EXAMPLES,
        {"input": {"text": odd["text"]}, "output": {"n": 2}},
    ]


@pytest.mark.parametrize(
    ("method", "body", "typed", "example"),
    [
        ("keep", 'return row["id"] > 1', ["c 1", "y"], {"input": ROWS[0], "output": True}),
        (
            "expand",
            'yield {"w": row["text"]}',
            ["c", "2", "[{", "y", '[{"w": "T"}, {"w": "h"}]'],
            {"input": {"text": "Three"}, "output": [{"w": "T"}, {"w": "h"}]},
        ),
        ("transform", "yield from list(rows)[1:]", ["c", "[]"], {"input": ROWS, "output": []}),
    ],
)
def test_a_correction_takes_the_shape_of_the_base(model, method, body, typed, example):
    model.replies = [fenced(operator(method, body))]
    with in_this_process(*SAVING) as person:
        person.look()
        shown = [person.type(line) for line in ["r", *typed, "q"]]
        person.end()
    assert "Verdict: failed" in shown[-2] and notes(DRAFT)["examples"] == [example]
