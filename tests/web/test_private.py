import json

from tests.authoring.test_private import LEAKS, MARK, SECRETS, draft
from tests.helpers import ASKS, RIGHT, jsonl
from tests.scripted import fenced
from tests.web.serving import text_of


def test_the_switch_keeps_values_from_the_model_and_the_page_shows_dollars(serve, folder, model):
    jsonl(folder / "rows.jsonl", SECRETS)
    prices = ("input_cost_per_token=0.001", "output_cost_per_token=0.01")
    server = serve(*(word for price in prices for word in ("--model-option", price)))
    server.post("/model", name="scripted-7b", address=model.url, private="on").raise_for_status()
    model.replies = [draft(LEAKS[1]), fenced(RIGHT), fenced(ASKS)]
    asked = {"file": "rows.jsonl", "target": "count", "debug": "on"}
    server.post("/write", **asked, out="n.py", **{"wanted.0.1": "2", "field.0": "n"})

    assert "20 in, 10 out, $0.12" in text_of(server.at_rest("n.py", tab="run"))
    assert "only made-up rows" in server.http.get("/data", params={"file": "rows.jsonl"}).text
    server.post("/write", **asked, out="mood.py")
    assert "--row-model" in server.at_rest("mood.py")
    server.post("/model", name="scripted-7b", address=model.url).raise_for_status()
    model.replies = [draft("return {'n': 2}")]
    server.post(
        "/revise", file="n.py", draft=server.draft_of("n.py"), wish="always two"
    ).raise_for_status()
    server.at_rest("n.py")
    assert len(model.requests) >= 4
    assert not MARK.search(json.dumps(model.requests, ensure_ascii=False))
