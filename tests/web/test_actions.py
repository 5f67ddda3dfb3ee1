"""The page's less usual paths, over plain HTTP."""

import html
import re
import threading
import time

import pytest

from tests.helpers import ASKS, CRASHES, RIGHT, ROWS, jsonl, operator, read_jsonl
from tests.scripted import failure, fenced
from tests.web.serving import notes_of, saved, text_of

pytestmark = pytest.mark.slow


def test_a_file_is_paged_profiled_and_read_in_the_way_that_is_chosen(serve, folder):
    rows = [{"id": n, "size": None if n == 4999 else "SML"[n % 3]} for n in range(5000)]
    jsonl(folder / "many.jsonl", rows)
    (folder / "old.csv").write_bytes("name\nЖанна\n".encode("cp1251"))
    (folder / "broken.jsonl").write_text('{"a": 1}\n' * 99 + '{"a": \n')
    server, deadline = serve(), time.monotonic() + 30

    def shown(file, **query):
        return server.http.get("/data", params={"file": file, **query}).text

    assert "200 rows so far" in shown("many.jsonl")
    while "so far" in (page := shown("many.jsonl", row=4976)):
        server.http.get("/data/version", params={"file": "many.jsonl"})
        assert time.monotonic() < deadline
    assert re.findall(r'<tr id="line-(\d+)"', page) == [str(n) for n in range(4976, 5001)]
    assert "text 4,999 null or missing 1 Commonest S 1,667 M 1,666 L 1,666" in text_of(page)
    assert shown("many.jsonl").count('<tr id="line-') == 50
    assert "Жанна" not in shown("old.csv")
    server.post("/reading", file="old.csv", encoding="cp1251")
    assert "Жанна" in shown("old.csv")
    (folder / "upper.py").write_text(operator("map", 'return {"name": row["name"].upper()}'))
    assert "UTF-8" in server.post("/open", file="upper.py", data="old.csv", encoding="").text
    server.post("/open", file="upper.py", data="old.csv", encoding="cp1251")
    assert "ЖАННА" in server.at_rest("upper.py")
    assert "--encoding cp1251" in server.at_rest("upper.py", tab="apply")
    assert "Line 100 is not valid JSON" in text_of(shown("broken.jsonl"))

    (folder / "sums.csv").write_text("name,sold\nAda,1\nBo,2\nCy,4\nDi,8\nTotal,15\n")
    assert re.search("Left out.*line 6.*4 rows, 2 fields", text_of(shown("sums.csv")))
    server.post("/open", file="upper.py", data="sums.csv", encoding="", **{"all-rows": "on"})
    assert "5 rows, 2 fields" in shown("sums.csv")
    assert "--data sums.csv --all-rows" in server.at_rest("upper.py", tab="apply")


def test_bad_requests_are_refused_before_a_model_is_called(serve, folder, model):
    jsonl(folder / "rows.jsonl", ROWS)
    (folder / "mine.py").write_text("mine = 1")
    server = serve()
    cases = {
        "is empty": {"target": " "},
        "over 4,000 characters": {"target": "x" * 5000},
        "max_debug_rounds cannot be": {"rounds": "many"},
        "no category": {"category": "other"},
        "must end in .py": {"out": "rows.jsonl"},
        "already": {"out": "mine.py"},
        "hide the Python module": {"out": "email.py"},
        "own field name": {"wanted.0.1": "2"},
        "no row at line 9": {"wanted.0.9": "2", "field.0": "n"},
        "starts like JSON": {"wanted.0.1": "[2", "field.0": "n"},
        "JSON object of texts": {"rounds": 3},
    }
    for said, form in cases.items():
        response = server.post("/write", **{"file": "rows.jsonl", "target": "Count"} | form)
        assert response.status_code == 400 and said in response.text, response.text
    assert model.requests == [] and (folder / "mine.py").read_text() == "mine = 1"


def test_a_draft_is_kept_when_the_server_stops_and_is_repaired_the_next_day(serve, folder, model):
    jsonl(folder / "rows.jsonl", ROWS)
    repairing, over = threading.Event(), threading.Event()
    model.replies = [fenced(CRASHES)]
    model.fallback = lambda _: repairing.set() or over.wait(60) and failure(400)
    server = serve()
    server.post("/write", file="rows.jsonl", target="Add n: words in text", out="n.py", debug="on")
    assert repairing.wait(60)
    assert "still at work" in server.post("/try-again", file="n.py").text
    server.stop()
    over.set()
    assert "txt" in (folder / "n.draft.py").read_text() and not (folder / "n.py").exists()

    model.replies, server = [fenced(RIGHT)], serve()
    assert "Add n: words in text" in server.http.get("/").text
    server.post("/open", file="n.py", data="rows.jsonl")
    about = {"file": "n.py", "draft": server.draft_of("n.py")}
    assert "has passed" in server.post("/apply", out="out.csv", **about).text
    server.post("/repair", **about)
    server.at_rest("n.py")
    assert sorted(path.name for path in folder.glob("n.*")) == ["n.opwright.json", "n.py"]
    assert "earlier draft" in server.post("/repair", **about).text


def test_answers_are_confirmed_where_they_contradict_and_never_lost(serve, folder, model):
    jsonl(folder / "rows.jsonl", ROWS)
    path, server = folder / "n.py", serve()
    code = operator("map", 'return {"n": len(row["text"].split())}')
    example = {"input": {"text": "Three"}, "output": {"n": 1}}
    about = saved(server, path, code, "rows.jsonl", target="Add n", examples=[example])

    server.post("/revise", wish="count letters", **about)
    assert "The model did not answer" in server.at_rest("n.py")
    correction = {"line": "2", "fate": "keep", "value.0.2": "5", **about}
    assert "contradicts" in server.post("/correction", **correction).json()["confirm"]
    assert notes_of(path)["examples"] == [example]
    server.post("/correction", confirmed="yes", **correction)
    server.at_rest("n.py")
    server.post("/correction", line="3", fate="aside", **about)
    page = text_of(server.at_rest("n.py"))

    assert "What went wrong" in page and path.read_text() == code
    assert notes_of(path)["target"] == "Add n"
    assert notes_of(path)["examples"] == [{"input": {"text": "Three"}, "output": {"n": 5}}]
    assert notes_of(path)["set_aside"] == [{"text": "a b c d"}]
    assert "will be replaced" not in server.post("/apply", out="rows.jsonl", **about).text
    (folder / "theirs.csv").write_text("a\n1\n")
    assert "will be replaced" in server.post("/apply", out="theirs.csv", **about).json()["confirm"]
    assert read_jsonl(folder / "rows.jsonl") == ROWS


def test_the_rows_of_an_expand_and_a_stream_are_corrected(serve, folder, model):
    jsonl(folder / "rows.jsonl", [{"text": text} for text in ("a b", "c", "A B", "c")])
    server = serve()
    words = operator("expand", 'return [{"text": word} for word in row["text"].split()]')
    about = saved(server, folder / "words.py", words, "rows.jsonl")
    assert "became 2 rows" in server.at_rest("words.py")
    assert "Row 2 out" in server.http.get("/correction", params={"line": 1, **about}).text
    edits = {"leave-out.0": "on", "value.1.0": '"7"', "add": "on", "value.spare.0": "z"}
    server.post("/correction", line="1", fate="keep", **edits, **about)
    assert notes_of(folder / "words.py")["examples"][0]["output"] == [{"text": "7"}, {"text": "z"}]

    once = operator("transform", 'yield from {row["text"]: row for row in rows}.values()')
    about = saved(server, folder / "once.py", once, "rows.jsonl")
    page = text_of(server.at_rest("once.py"))
    assert "4 rows in, 3 rows out" in page and "Are these rows right?" in page
    line = re.search(r"Line (\d+) · stands", page)[1]
    server.post("/answer", answer="right", line=line, **about)
    assert "matched 1 of 1" in text_of(server.at_rest("once.py"))


def test_looking_at_an_operator_that_calls_a_model_costs_no_calls(serve, folder, model):
    jsonl(folder / "rows.jsonl", [{"text": f"review {n}"} for n in range(60)])
    model.replies = [fenced(ASKS)]
    model.fallback = lambda prompt: "sad" if prompt.endswith("3") else "glad"
    server = serve()
    server.post("/write", file="rows.jsonl", target="Ask a model for the mood", out="mood.py")
    about, calls = {"file": "mood.py", "draft": server.draft_of("mood.py")}, len(model.requests)

    for tab in ("rows", "answers", "code", "drafts", "run", "apply"):
        page = text_of(server.at_rest("mood.py", tab=tab))
    assert f"--model scripted-7b --api-base {model.url}" in page
    assert server.http.get("/correction", params={"line": 60, **about}).is_success
    assert "Every row goes to" in server.post("/apply", out="moods.csv", **about).json()["confirm"]
    assert len(model.requests) == calls

    server.post("/apply", out="moods.jsonl", confirmed="yes", **about)
    server.at_rest("mood.py", tab="apply")
    assert [row["mood"] for row in read_jsonl(folder / "moods.jsonl")].count("sad") == 6


def test_a_repair_on_rejects_gets_through_all_the_data(serve, folder, model):
    jsonl(folder / "numbers.jsonl", [{"n": n} for n in range(1, 3001)])
    path, server = folder / "share.py", serve()
    share = 'return {"share": 1 / (row["n"] - 1717)%s}'
    about = saved(server, path, operator("map", share % ""), "numbers.jsonl", target="Add share")
    assert "changed 2,999 failed 1" in text_of(server.at_rest("share.py"))
    assert "ZeroDivisionError" in server.at_rest("share.py", outcome="failed")
    server.post("/apply", out="out.jsonl", **about)
    server.at_rest("share.py", tab="apply")

    cures = (' if row["n"] != 5 else 0', ' if row["n"] != 1717 else None')
    model.replies = [fenced(operator("map", share % cure)) for cure in cures]
    server.post("/repair-on-rejects", **about)

    assert "1 of 3,000 rows changed since draft 1" in text_of(server.at_rest("share.py"))
    assert cures[1] in path.read_text() and notes_of(path)["regressions"]


def test_a_total_is_corrected_on_a_few_of_the_rows_behind_it(serve, folder, model):
    rows = [{"id": n, "city": "Rome" if n > 30 else "Oslo"} for n in range(40)]
    jsonl(folder / "rows.jsonl", rows)
    body = 'return [{"city": c, "n": n} for c, n in Counter(row["city"] for row in rows).items()]'
    code, server = operator("transform", body, "from collections import Counter"), serve()
    about = saved(server, folder / "totals.py", code, "rows.jsonl")

    link = re.search(r'href="([^"]+)"[^>]+"Correct output 2"', server.at_rest("totals.py"))[1]
    assert 'name="made" value="output 2"' in server.http.get(html.unescape(link)).text
    assert "no such row" in server.post("/correction", made="output 3", **about).text
    server.post("/correction", made="output 2", **{"value.0.1": "1"}, **about)

    [example] = notes_of(folder / "totals.py")["examples"]
    assert [row["city"] for row in example["input"]] == ["Rome"] * 5
    assert example["output"] == [{"city": "Rome", "n": 1}]


def test_an_inconclusive_draft_says_why_and_can_be_repaired(serve, folder, model):
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
    jsonl(folder / "rows.jsonl", [row | {"chat": chat} for row in ROWS])
    model.replies, server = [fenced(RIGHT)], serve()
    about = saved(server, folder / "n.py", operator("map", "return {}"), "rows.jsonl", target="n")

    assert re.search("It had no effect.*Repair it", text_of(server.at_rest("n.py")))
    form = html.unescape(server.http.get("/correction", params={"line": 1, **about}).text)
    assert '"Hi"},\n {"role": "assistant"' in form
    server.post("/repair", **about)
    assert "ran Draft 2" in text_of(server.at_rest("n.py"))


def test_a_late_crash_is_listed_and_an_edited_output_is_not_replaced_unasked(serve, folder):
    jsonl(folder / "numbers.jsonl", [{"n": n} for n in range(6000)])
    body = (
        'if 10 < row["n"] < 5500:\n    raise RejectRow("no")\nreturn {"m": 1 / (row["n"] - 5717)}'
    )
    server = serve()
    about = saved(server, folder / "share.py", operator("map", body), "numbers.jsonl")

    for _ in range(2):
        assert server.post("/apply", out="out.jsonl", **about).is_success
        page = server.at_rest("share.py", tab="apply")
    assert "ZeroDivisionError" in page and "Repair it on the rows that failed" in page
    jsonl(folder / "out.jsonl", [{"edited": True}])
    assert "will be replaced" in server.post("/apply", out="out.jsonl", **about).json()["confirm"]
