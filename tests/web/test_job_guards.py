"""What the server refuses of a job, and where its model calls go, over plain HTTP."""

import json
import re
import time

from tests.helpers import RIGHT, ROWS, jsonl, operator
from tests.jobs.shop import outline
from tests.scripted import ScriptedModel, fenced
from tests.web.serving import text_of

LOWER = {"use": "lower_text"}


def save(path, *steps, **fields):
    path.write_text(json.dumps({"version": 1, "steps": steps, **fields}))


def at_rest(server, file, **query):
    """The job's page once nothing runs, and the fields that each of its forms has."""
    deadline = time.monotonic() + 120
    while "spinner" in (page := server.http.get("/job", params={"file": file, **query}).text):
        assert time.monotonic() < deadline, page
        time.sleep(0.2)
    return text_of(page), {"file": file, "job": re.search(r'name="job" value="(\w+)"', page)[1]}


def test_no_path_in_a_job_or_its_forms_leads_out_of_the_folder(serve, folder, tmp_path):
    secret = jsonl(tmp_path / "secret.jsonl", [{"text": "outside"}])
    jsonl(folder / "rows.jsonl", ROWS)
    for path in (tmp_path / "secret.py", folder / "noted.py", folder / "linked.py"):
        path.write_text(operator("map", "return {}"))
    (folder / "noted.opwright.json").write_text('{"files": {"words": "../secret.jsonl"}}')
    (folder / "linked.opwright.json").symlink_to(secret)
    (folder / "bare").symlink_to(tmp_path / "secret.py")
    (folder / "parts").mkdir()
    (folder / "parts/link.jsonl").symlink_to(secret)
    (folder / "parts/steps").symlink_to(tmp_path)
    (folder / "trap.csv.run.opwright.json").symlink_to(secret)
    server = serve()

    for step, fields in [
        *(({"use": use}, {}) for use in ("../secret.py", "noted.py", "linked.py", "bare")),
        ({"use": "keep_by_value", "files": {"values": "../secret.jsonl"}}, {}),
        *((LOWER | {"data": name}, {}) for name in (str(secret), "parts", "parts/*.jsonl")),
        (LOWER, {"data": "../secret.jsonl"}),
        (LOWER, {"expect": "parts/link.jsonl"}),
    ]:
        save(folder / "job.yaml", step, **fields)
        refusal = server.post("/job/open", file="job.yaml", data="rows.jsonl")
        assert refusal.is_client_error and "not in the page's folder" in refusal.text, step

    save(folder / "job.yaml", LOWER)
    server.post("/job/open", file="job.yaml", data="rows.jsonl").raise_for_status()
    _, about = at_rest(server, "job.yaml")
    plan, text = {"file": "rows.jsonl", "target": "Count", "as": "job"}, "../secret.jsonl"
    refused = [
        server.post("/job/open", file="job.yaml", data=text),
        server.post("/job/apply", **about, out=text, confirmed="yes"),
        server.post("/job/apply", **about, out="trap.csv"),
        server.post("/job/add", **about, use="../secret.py", after="data"),
        server.post("/job/add", **about, use="join_tables", after="data", **{"option.other": text}),
        *(server.post("/write", **plan, **{name: text}) for name in ("tables", "expect")),
        *(server.post("/write", **plan, out=out) for out in ("../a.yaml", "parts/a.yaml")),
        server.post("/write", **plan, out="job.yaml"),
        server.post("/job/options", file="job.yaml", job="stale", step="lower_text"),
    ]
    assert [response.is_client_error for response in refused] == [True] * len(refused)
    assert "not in the page's folder" in refused[4].text

    save(folder / "job.yaml", LOWER, LOWER)
    assert "changed on disk" in server.post("/job/options", **about, step="lower_text").text
    assert "changed on disk" in server.post("/job/apply", **about, out="out.csv").text
    assert secret.read_text() == '{"text": "outside"}\n'


def test_every_call_of_a_job_goes_to_the_model_that_the_page_has_chosen(serve, folder, model):
    jsonl(folder / "rows.jsonl", ROWS)
    other, server = ScriptedModel(), serve()
    other.replies = [outline({"name": "short", "does": "Summarise", "use": "llm_summarise"})]
    other.fallback = lambda _: "short"
    server.post("/model", name="another-7b", address=other.url)
    server.post("/write", file="rows.jsonl", target="Summarise", out="a.yaml").raise_for_status()
    _, about = at_rest(server, "a.yaml")

    other.replies = [fenced(RIGHT)]
    server.post("/job/write-step", **about, target="Add n, the words in text", after="data")
    _, about = at_rest(server, "a.yaml")
    [step] = (folder / "steps").glob("*.py")
    step.write_text(operator("map", 'return {"n": len(row["txt"].split())}'))
    server.post("/job/open", file="a.yaml", data="rows.jsonl")
    broken, about = at_rest(server, "a.yaml")
    other.replies = [fenced(RIGHT)]
    server.post("/job/repair", **about, step=step.stem).raise_for_status()
    repaired, about = at_rest(server, "a.yaml")
    server.post("/job/apply", **about, out="out.csv", confirmed="yes").raise_for_status()
    at_rest(server, "a.yaml")
    other.close()

    assert "Have the model repair it" in broken and "KeyError" in broken
    assert "short ran 3 in, 3 out" in repaired and "KeyError" not in repaired
    assert json.loads((folder / "out.csv.run.opwright.json").read_text())["model"] == "another-7b"
    assert model.requests == [] and set(other.keys) == {"none"}


def test_a_job_in_a_subfolder_reads_a_folder_and_gives_named_outputs(serve, folder):
    (folder / "work/parts").mkdir(parents=True)
    jsonl(folder / "work/parts/a.jsonl", ROWS)
    jsonl(folder / "work/parts/b.jsonl", [{"text": "Last"}])
    long = {"use": "keep_by_word_count", "name": "long", "set": {"min_words": 2}}
    save(
        folder / "work/job.yaml",
        LOWER,
        long,
        data="parts",
        outputs={"a": "lower_text", "b": "long"},
    )
    server = serve()
    server.post("/job/open", file="work/job.yaml", data="work/parts").raise_for_status()
    dropped, about = at_rest(server, "work/job.yaml", step="long", outcome="dropped")
    server.post("/job/apply", **about, out="sets.csv").raise_for_status()
    applied, _ = at_rest(server, "work/job.yaml", panel="apply")
    server.post("/job/options", **about, step="lower_text", **{"option.input_key": "txt"})
    misspelt, _ = at_rest(server, "work/job.yaml")

    assert "2 dropped 2 three" in dropped and "1 of work/parts/b.jsonl dropped" in dropped
    assert "Download sets.a.csv" in applied and "Download sets.b.csv" in applied
    assert server.http.get("/download", params={"file": "sets.b.csv"}).text.count("\n") == 3
    assert "lower_text failed" in misspelt and "txt" in misspelt
