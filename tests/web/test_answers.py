"""Answers on the page are saved as `review` saves them, and hold the next day."""

import json
import re

import pytest

from tests.helpers import jsonl, operator
from tests.scripted import fenced
from tests.web.serving import notes_of, saved, text_of

pytestmark = pytest.mark.slow

PEOPLE = [
    {"name": "ann", "ssn": "111", "age": 30, "city": "Oslo"},
    {"name": "bob", "ssn": "222", "age": 7, "city": "Rome"},
    {"name": "", "ssn": "333", "age": 41, "city": "Bern"},
]
TIDIES = operator(
    "map",
    'del row["ssn"]\nmade = {"name": row["name"].title()}\n'
    'if row["age"] < 18:\n    made["minor"] = True\nreturn made',
)


def inputs_of(server, about, line):
    """By field, the name and the text of each value in the correction's form."""
    form = server.http.get("/correction", params={"line": line, **about}).text
    found = re.findall(r'<textarea name="([^"]+)"[^>]* data-field="([^"]+)"[^>]*>([^<]*)', form)
    return {field: (key, text) for key, field, text in found}


def test_answers_in_quick_succession_are_whole_when_the_server_stops(serve, folder, cli):
    jsonl(folder / "people.jsonl", PEOPLE)
    path, server = folder / "tidy.py", serve()
    about = saved(server, path, TIDIES, "people.jsonl")
    for line in "12":
        server.post("/answer", answer="right", line=line, **about).raise_for_status()
    server.stop()

    notes = notes_of(path)
    assert [example["absent"] for example in notes["examples"]] == [["minor", "ssn"], ["ssn"]]
    assert sorted(notes["lines"].values()) == [1, 2] and "Oslo" not in json.dumps(notes)
    assert cli("check", path, "--json").json["verdict"] == "verified"
    path.write_text(TIDIES.replace('del row["ssn"]', "pass"))
    done = cli("check", path, "--report", "run.html")
    assert done.status == 1 and 'must not have the field "ssn"' in done.out
    assert "Without minor , ssn" in text_of((folder.parent / "run.html").read_text())


@pytest.mark.parametrize("name", ['row["name"].title()', 'self.llm_serving.generate(row["name"])'])
def test_a_question_shows_the_fields_whose_removal_it_would_confirm(serve, folder, model, name):
    jsonl(folder / "people.jsonl", PEOPLE)
    model.fallback, server = lambda prompt: f"Dear {prompt}", serve()
    code = operator("map", f'del row["ssn"]\nreturn {{"name": {name}}}')
    saved(server, folder / "tidy.py", code, "people.jsonl")
    calls = len(model.requests)

    assert "It removes ssn Asked because" in text_of(server.at_rest("tidy.py"))
    assert len(model.requests) == calls


def test_a_correction_whose_repair_fails_is_repaired_the_next_day_on_its_whole_row(
    serve, folder, model
):
    jsonl(folder / "people.jsonl", PEOPLE)
    jsonl(folder / "march.jsonl", PEOPLE[:2])
    path, server = folder / "tidy.py", serve()
    about = saved(server, path, TIDIES, "people.jsonl", target="Tidy the names")
    inputs = inputs_of(server, about, 3)
    assert inputs["minor"][1] == inputs["ssn"][1] == ""
    server.post("/correction", line="3", fate="keep", **{inputs["name"][0]: "Of Bern"}, **about)
    page = text_of(server.at_rest("tidy.py", tab="answers"))
    assert "The model did not answer" in page and "Without minor , ssn" in page
    [example] = notes_of(path)["examples"]
    assert (example["output"], example["absent"]) == ({"name": "Of Bern"}, ["minor", "ssn"])
    assert "city" not in example["input"]

    cured = TIDIES.replace(".title()", '.title() or "Of " + row["city"]')
    model.replies = [fenced(cured)]
    server.post("/open", file="tidy.py", data="march.jsonl")
    server.post("/repair", file="tidy.py", draft=server.draft_of("tidy.py"))
    assert "matched 1 of 1" in server.at_rest("tidy.py")
    notes = notes_of(path)
    assert notes["examples"][0]["input"]["city"] == "Bern" and notes["data"] == "people.jsonl"


def test_an_example_typed_beside_a_row_keeps_the_way_back_to_it(serve, folder, model, cli):
    jsonl(folder / "people.jsonl", PEOPLE)
    greets = 'def map(self, row):\n    return {"greeting": "Hi " + row["%s"]}'
    model.replies, server = [fenced(greets % "name"), fenced(greets % "city")], serve()
    typed = {"field.0": "greeting", "wanted.0.2": "Hi Rome"}
    server.post("/write", file="people.jsonl", target="Add greeting", out="greet.py", **typed)
    assert "What went wrong" in server.at_rest("greet.py")
    assert "city" not in notes_of(folder / "greet.draft.py")["examples"][0]["input"]

    done = cli("fix", folder / "greet.draft.py", "--data", folder / "people.jsonl", "--json")

    assert done.json["verdict"] == "verified"


def test_what_stands_in_for_a_rows_fields_is_neither_shown_nor_asked_for(serve, folder):
    jsonl(folder / "people.jsonl", PEOPLE)
    path, server = folder / "flag.py", serve()
    flags = operator("map", 'return {"share": 1 / (row["age"] - 41)} if row["age"] > 18 else {}')
    untouched = {"input": {"age": 7, "row_number": 1}, "output": {"row_number": 1}}
    about = saved(server, path, flags, "people.jsonl", examples=[untouched], data="../gone.csv")

    page = server.at_rest("flag.py", tab="answers")
    assert "row_number" not in page[page.index('id="tabs"') :] and "No change" in page
    assert "row_number" not in inputs_of(server, about, 3)
    server.post("/correction", line="3", fate="keep", **about)
    server.at_rest("flag.py")
    assert notes_of(path)["examples"][1]["output"] == {"share": None}
    assert notes_of(path)["data"] == "../gone.csv"


def test_a_skipped_question_stays_skipped_under_new_code_until_it_is_asked_for(serve, folder):
    jsonl(folder / "people.jsonl", PEOPLE[1:2])
    server = serve()
    about = saved(server, folder / "tidy.py", TIDIES, "people.jsonl", target="Tidy the names")
    server.post("/answer", answer="skip", line="1", **about).raise_for_status()
    changed = TIDIES.replace(".title()", ".upper() or None")
    server.post("/edit", code=changed, **about).raise_for_status()

    page = server.at_rest("tidy.py")
    assert "You skipped 1 question" in text_of(page)
    about["draft"] = re.search(r'name="draft" value="([^"]+)"', page)[1]
    server.post("/ask-again", **about).raise_for_status()
    assert "BOB" in text_of(server.at_rest("tidy.py")).partition("Asked because")[0]
