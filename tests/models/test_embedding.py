"""Matching by meaning, against an embedding server on loopback. It proves plumbing only."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import opwright
from opwright.blocking import wait_for
from opwright.models.embedding import configured_embedder
from opwright.storage import home
from opwright.store import vectors
from opwright.store.catalog import references
from tests.helpers import RIGHT, ROOT, ROWS
from tests.scripted import Raw, failure, fenced

# no operator has this word, and the server puts it next to one of them
REQUEST = "xyzzy"


class Embeddings(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.keys, self.replies, self.padding = [], [], [], []

    def answer(self, texts):
        near = references()["explode_list"].description
        data = [
            {"index": i, "embedding": [float(REQUEST in t or near in t), 0.1, *self.padding]}
            for i, t in enumerate(texts)
        ]
        usage = {"prompt_tokens": 2 * len(texts), "total_tokens": 2 * len(texts)}
        return Raw({"object": "list", "model": "m", "data": data[::-1], "usage": usage})

    def texts(self):
        return [text for request in self.requests for text in request["input"]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.keys.append(self.headers.get("Authorization", "").removeprefix("Bearer "))
        raw = server.replies.pop(0) if server.replies else server.answer(request["input"])
        body = json.dumps(raw.body).encode()
        self.send_response(raw.status if self.path == "/v1/embeddings" else 404)
        for name, value in {"Content-Type": "application/json", **raw.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, clean_environment):
    server = Embeddings()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("OPWRIGHT_EMBEDDING_API_BASE", f"http://127.0.0.1:{server.server_port}/v1")
    monkeypatch.setenv("OPWRIGHT_EMBEDDING_MODEL", "Maker/embed-1")
    yield server
    server.shutdown()
    server.server_close()


def names(finished):
    return [found["name"] for found in finished.json]


def test_words_and_meaning_both_count(server, cli):
    request = f"{REQUEST} lowercase"
    by_words = names(cli("match", request, "--json", "--embedding-model", ""))
    assert server.requests == []
    blended = cli("match", request, "--json")

    assert "explode_list" not in by_words[:2]
    assert set(names(blended)[:2]) == {by_words[0], "explode_list"}
    assert sorted(names(blended)) == sorted(references())
    assert {request["model"] for request in server.requests} == {"Maker/embed-1"}
    assert "Your request goes to Maker/embed-1 at http://127.0.0.1" in blended.err


def test_vectors_are_kept_by_model_and_text(server, cli):
    def sent(*arguments):
        server.requests.clear()
        assert names(cli("match", *arguments, "--json"))[0] == "explode_list"
        return len(server.texts())

    everything = len(references()) + 1
    assert [sent(REQUEST), sent(REQUEST), sent(f"{REQUEST}!")] == [everything, 0, 1]
    for file in home().glob("cache/vectors/*"):
        file.write_text(file.read_text().replace('"version":1', '"version":2'))
    assert sent(REQUEST) == everything
    assert sent(REQUEST, "--embedding-model", "other") == everything
    server.padding = [0.0]
    assert sent(f"{REQUEST}?") == 1 + everything


def test_the_kept_format_is_read_and_the_cache_is_bounded(server, monkeypatch):
    embedder = configured_embedder(None)
    wait_for(vectors.vectors_of(embedder, ["a"]))
    (file,) = home().glob("cache/vectors/*")
    file.write_bytes((ROOT / "tests/formats/vector.json").read_bytes())
    assert wait_for(vectors.vectors_of(embedder, ["a"])) == [[0.6, -0.8, 0.0]]

    monkeypatch.setattr(vectors, "MAX_ENTRIES", 2)
    wait_for(vectors.vectors_of(embedder, ["b", "c", "d"]))
    assert len(list(file.parent.iterdir())) == 2


def test_write_counts_the_usage_in_the_step_and_the_total(server, model, monkeypatch):
    monkeypatch.delenv("OPWRIGHT_EMBEDDING_MODEL")
    monkeypatch.setenv("OPWRIGHT_API_KEY", "chat-secret")
    model.replies = [fenced(RIGHT)]
    result = opwright.write(REQUEST, ROWS, embedding_model="embed-2")
    calls, tokens = len(server.requests), 2 * len(server.texts())

    assert result.matched_operators[0] == "explode_list"
    assert (result.steps[0].usage.calls, result.steps[0].usage.input_tokens) == (calls, tokens)
    assert (result.usage.calls, result.usage.input_tokens) == (calls + 1, tokens + 10)
    assert "chat-secret" not in server.keys


def test_the_examples_shape_still_comes_first(server, model):
    examples = [{"input": ROWS[0], "output": True}]
    model.replies = ["No."]
    result = opwright.write(REQUEST, ROWS, examples=examples, need_debug=False)

    assert references()[result.matched_operators[0]].base == "FilterOperator"


def test_a_passing_fault_is_retried(server, cli):
    server.replies = [failure(503, retry_after="0")]

    assert names(cli("match", REQUEST, "--json"))[0] == "explode_list"


@pytest.mark.parametrize(
    "reply",
    [
        failure(401, "bad key embed-secret"),
        Raw({"data": []}),
        Raw({"hello": "world"}),
        Raw({"data": [{"index": 0, "embedding": [1.0]}]}),
        Raw({"data": [{"index": i, "embedding": [0.0, 0.0]} for i in range(32)]}),
    ],
)
def test_when_the_service_fails_words_alone_decide(server, cli, monkeypatch, reply):
    monkeypatch.setenv("OPWRIGHT_EMBEDDING_API_KEY", "embed-secret")
    monkeypatch.setattr("opwright.models.transport.RETRIES", 0)
    server.replies = [reply]
    finished = cli("match", "lowercase", "--json")

    assert finished.json == cli("match", "lowercase", "--json", "--embedding-model", "").json
    assert (finished.status, server.keys) == (0, ["embed-secret"])
    assert "warning: Matched by words alone" in finished.err
    assert "embed-secret" not in finished.err
    assert not list(home().glob("cache/vectors/*"))


def test_it_shares_the_chat_server_and_its_failure_reaches_the_result(model, cli, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_KEY", "chat-secret")
    # the scripted server has no embeddings, and spends a reply on saying so
    model.replies = ["", fenced(RIGHT.replace("text", "raw_content"))]
    result = cli("write", "count words", "--embedding-model", "embed-1", "--json").json

    assert (model.requests[0]["model"], model.keys[0]) == ("embed-1", "chat-secret")
    assert result["verdict"] == "ran"
    assert sum("words alone" in w and "HTTP 404" in w for w in result["warnings"]) == 1


@pytest.mark.parametrize(
    "name, key", [("openai/embed", None), ("embed", None), ("mistral/embed", "chat-secret")]
)
async def test_the_chat_key_goes_to_no_other_provider(monkeypatch, name, key):
    monkeypatch.setenv("OPWRIGHT_MODEL", "mistral/small")
    monkeypatch.setenv("OPWRIGHT_API_KEY", "chat-secret")

    assert (await configured_embedder(name)._get_parameters()).get("api_key") == key
