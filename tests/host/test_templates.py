"""The templates for side tables, private rows and questions, and what a record says first."""

import json

import pytest

import opwright
from tests.helpers import CRASHES, RIGHT, ROWS, jsonl
from tests.host.hosts import shipped, until
from tests.review.prices import MENDED
from tests.scripted import failure, fenced

SEED = {"target": "count the words", "samples": ROWS}
COUNTRY = """def map(self, row):
    names = {each["code"]: each["name"] for each in self.tables["countries"]}
    return {"country": names.get(row["code"])}
"""
DOMAIN = """def map(self, row):
    return {"domain": row["email"].rpartition("@")[2].lower() if row["email"] else None}
"""
AMOUNT = 'def map(self, row):\n    return {"amount": float(row["price"].replace(",", ""))}'


def test_a_side_table_as_shipped(host, model):
    model.replies = [fenced(COUNTRY)]
    seed, blocks = shipped("operator_lookup")
    result = host.execute(seed | {"out": "country.py"}, blocks)["result"]

    assert result["verdict"] == "verified" and "Brazil" in model.prompt(0)
    assert next(opwright.load(host.data / "country.py")([{"code": "DE"}]))["country"] == "Germany"


def test_private_rows_as_shipped(host, model):
    model.replies = [fenced(DOMAIN.replace(".lower()", "")), fenced(DOMAIN)]
    seed, blocks = shipped("operator_private")
    result = host.execute(seed, blocks)["result"]
    sent = json.dumps(model.requests).lower()

    assert (result["verdict"], result["debug_rounds"]) == ("verified", 1)
    assert [word for word in ("payroll", "clinic", "hospice", "insurer") if word in sent] == []


def test_questions_as_shipped_and_their_answer(host, model):
    model.replies = [fenced(AMOUNT), fenced(AMOUNT), fenced(MENDED)]
    seed, blocks = shipped("operator_questions")
    first = host.execute(seed, blocks)["result"]
    [question] = [q for q in first["questions"] if q["input"] == {"price": "1.299,00"}]
    answers = [question | {"output": {"amount": 1299}}]
    second = host.execute(seed | {"answers": answers}, blocks)["result"]

    assert "Is this right? Line 5" in first["assistant"]
    assert (second["verdict"], second["debug_rounds"]) == ("verified", 1)


@pytest.mark.parametrize(
    "replies, then, first_words, is_written",
    [
        ([RIGHT], failure(401, "expired"), "STOPPED EARLY, and no file was written. ", False),
        ([CRASHES], failure(401, "expired"), "STOPPED EARLY, and no file was written. ", False),
        ([RIGHT], "I would rather not.", "NOT REVIEWED, and it was saved as unread.py. ", True),
    ],
    ids=["in the review", "in a repair", "declined"],
)
def test_a_review_that_did_not_happen_is_said_first(
    host, model, replies, then, first_words, is_written
):
    model.replies, model.fallback = list(map(fenced, replies)), lambda _: then
    seed = SEED | {"output_path": "unread.py"}
    said = host.execute(seed, shipped("operator_review")[1])["result"]["assistant"]

    assert said.startswith(first_words) and ": count the words\n" in said
    assert is_written or "expired" in said.partition("\n")[0]
    assert (host.data / "unread.py").exists() == is_written


def test_a_batch_loses_nothing_and_names_its_bad_seed(real, model, cli, tmp_path):
    other = RIGHT.replace("split()", "split(None)")
    model.replies = [fenced(RIGHT), fenced(other)]
    examples = [{"input": {"text": "a b"}, "output": {"n": 2}}]
    job = real.job(
        SEED | {"out": "twice.py"},
        {"target": "the malformed one", "samples": "text"},
        {"target": "count them again", "data": ROWS, "out": "twice.py", "examples": examples},
    )
    export = real.http.get("/api/export", params={"job_id": job["id"]}).text
    first, second = sorted(map(json.loads, export.splitlines()), key=lambda record: record["id"])

    assert 'The seed "the malformed one": samples must be a list' in job["error"]
    assert first["accumulated_state"]["assistant"].startswith("RAN: count the words")
    assert second["accumulated_state"]["saved_as"] == "twice_2.py"
    assert "split()" in (real.data / "twice.py").read_text()
    jsonl(tmp_path / "export.jsonl", [first, second])
    assert cli("save", "export.jsonl", "--id", second["id"], "--out", "op.py").status == 0
    assert opwright.check("op.py").verdict == "verified"


@pytest.mark.parametrize(
    "name, code",
    [("operator_lookup", COUNTRY), ("operator_private", DOMAIN), ("operator_questions", AMOUNT)],
    ids=["lookup", "private", "questions"],
)
def test_the_host_offers_the_template_and_makes_a_record_of_its_seed(real, model, name, code):
    model.replies = [fenced(code)]
    [offered] = [each for each in real.api("GET", "/templates") if each["id"] == name]
    pipeline = real.api("POST", f"/pipelines/from_template/{name}")["id"]
    job = real.start_job(offered["example_seed"][0]["metadata"], pipeline=pipeline)
    until(lambda: real.api("GET", f"/jobs/{job}")["status"] != "running")
    [record] = real.records(job)

    assert record["trace"][-1]["accumulated_state"]["assistant"].startswith("VERIFIED: ")
