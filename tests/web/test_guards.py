"""What the server refuses, over plain HTTP."""

import http.client
import json
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from opwright.web.app import ACTIONS, VIEWS
from tests.helpers import RIGHT, ROWS, jsonl, operator
from tests.scripted import ScriptedModel, failure, fenced

COUNTS = operator("map", 'return {"n": len(row["text"].split())}')
KEY = "a-key-that-must-stay-on-the-server"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def save(path, **notes):
    path.write_text(COUNTS)
    path.with_suffix(".opwright.json").write_text(json.dumps(notes))


def test_every_address_needs_the_token_the_host_and_the_origin(serve, folder):
    jsonl(folder / "rows.jsonl", ROWS)
    save(folder / "count.py", data="rows.jsonl")
    server, before = serve(), contents(folder)
    port = urlsplit(server.origin).port
    reading = [("GET", path) for path in (*VIEWS, "/static/main.js", "/no-such-page")]
    acting = [("POST", path) for path in (*ACTIONS, "/upload?name=new.csv")]

    with httpx.Client(base_url=server.origin, trust_env=False) as stranger:

        def statuses(requests, **headers):
            sent = (stranger.request(*each, headers=headers, json={}) for each in requests)
            return {response.status_code for response in sent}

        own, cookie = server.origin, f"opwright-{port}={server.token}"
        assert statuses(reading + acting, origin=own) == {403}
        assert statuses(reading + acting, origin=own, cookie=f"opwright-{port}=wrong") == {403}
        assert statuses([("GET", "/?token="), ("GET", "/?token=é")]) == {403}
        assert statuses(reading + acting, cookie=cookie, host=f"rebound.test:{port}") == {403}
        for origin in ("http://other.test", f"http://127.0.0.1:{port + 1}", "null"):
            assert statuses(reading + acting, cookie=cookie, origin=origin) == {403}
        assert statuses(acting, cookie=cookie) == {403}
        assert statuses([("GET", "/")], cookie=cookie) == {200}

    query = {"file": "count.py", "data": "rows.jsonl", "name": "new.csv"}
    for path in (*VIEWS, *ACTIONS, "/upload"):
        response = server.http.get(path, params=query)
        assert (response.status_code == 405) == (path not in VIEWS)
        assert response.headers["content-security-policy"].startswith("default-src 'none'")
        assert server.token not in response.text
    assert "Open and check" in server.http.get("/operator", params=query).text
    assert contents(folder) == before
    listening = [c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
    assert [tuple(c.laddr) for c in listening] == [("127.0.0.1", port)]


def test_no_path_leads_out_of_the_folder(serve, folder, tmp_path):
    secret = jsonl(tmp_path / "secret.jsonl", [{"text": "outside"}])
    jsonl(folder / "rows.jsonl", ROWS)
    jsonl(folder / ".hidden.jsonl", [{"text": "outside"}])
    (folder / "link.jsonl").symlink_to(secret)
    (folder / "link.py").symlink_to(tmp_path / "secret.py")
    (folder / "up").symlink_to(tmp_path)
    (folder / "settings.py").write_text("outside = 1")
    save(folder / "count.py", data="../secret.jsonl")
    save(folder / "reader.py", files={"words": "link.jsonl"})
    (folder / "linked.py").write_text(COUNTS)
    (folder / "linked.opwright.json").symlink_to(secret)
    (folder / "trap.rejects.jsonl").symlink_to(secret)
    server = serve()
    server.post("/open", file="count.py", data="rows.jsonl")
    draft = server.draft_of("count.py")

    for name in ("../secret.jsonl", str(secret), "link.jsonl", "up/secret.jsonl", ".hidden.jsonl"):
        responses = [
            server.http.get("/data", params={"file": name}),
            server.http.get("/download", params={"file": name}),
            server.http.post("/upload", params={"name": name}, content=b"{}"),
            server.post("/open", file="count.py", data=name),
            server.post("/write", file=name, target="Count"),
            server.post(
                "/write", file="rows.jsonl", target="Count", out=name.replace(".jsonl", ".py")
            ),
            server.post("/apply", file="count.py", draft=draft, out=name, confirmed="yes"),
        ]
        assert [response.status_code for response in responses] == [403] * 7, name
    refused = [
        server.post("/open", file="reader.py", data="rows.jsonl"),
        server.post("/open", file="linked.py", data="rows.jsonl"),
        server.post("/apply", file="count.py", draft=draft, out="trap.csv"),
        server.post("/model", name=f"local/{tmp_path}"),
        server.http.get("/download", params={"file": "settings.py"}),
        server.http.get("/download", params={"file": "a\0.csv"}),
        server.http.get("/data", params={"file": "*.jsonl"}),
        server.http.get("/static/%2e%2e/app.py"),
        server.http.post("/upload", params={"name": "code.py"}, content=b"x"),
    ]
    assert [response.is_client_error for response in refused] == [True] * len(refused)
    home = server.http.get("/").text
    assert "rows.jsonl" in home and "secret" not in home and "link.jsonl" not in home
    assert secret.read_text() == '{"text": "outside"}\n' and not (tmp_path / "secret.py").exists()


def test_an_upload_replaces_nothing_and_has_a_limit(serve, folder):
    server = serve()
    for content in (b"a\n1\n", b"a\n2\n"):
        server.http.post("/upload", params={"name": "rows.csv"}, content=content)
    uploaded = {folder / "rows.csv": b"a\n1\n", folder / "rows_2.csv": b"a\n2\n"}
    assert contents(folder) == uploaded

    def announce(path, length):
        connection = http.client.HTTPConnection(urlsplit(server.origin).netloc, timeout=30)
        headers = {"Origin": server.origin, "Content-Length": length}
        connection.request("POST", f"{path}?name=big.csv&token={server.token}", b"a\n", headers)
        return connection

    assert b"at most 2 GB" in announce("/upload", 3 << 30).getresponse().read()
    assert announce("/write", 30 << 20).getresponse().status == 413
    assert server.http.post("/upload?name=b.csv", content=iter([b"a"])).status_code == 411
    announce("/upload", 1000).close()
    server.stop()
    assert contents(folder) == uploaded


def test_a_key_goes_only_to_its_own_address(serve, folder, model, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_API_KEY", KEY)
    jsonl(folder / "rows.jsonl", ROWS)
    other, server = ScriptedModel(), serve("--log", "log.jsonl")
    other.replies, model.replies = [fenced(RIGHT)], [failure(401, f"{KEY} is wrong")]

    server.post("/model", name="another-7b", address=model.url)
    server.post("/write", file="rows.jsonl", target="Add n, the words in text", out="n.py")
    pages = [server.at_rest("n.py")]
    server.post("/model", name="another-7b", address=other.url)
    server.post("/try-again", file="n.py")
    pages += [server.at_rest("n.py", tab="run")]
    other.close()

    assert "refused the key" in pages[0] and "1 model call" in pages[1]
    assert (model.keys, other.keys) == ([KEY], ["none"])
    texts = [*pages, server.http.get("/model").text, server.stop(), Path("log.jsonl").read_text()]
    assert not any(KEY in text or server.token in text for text in texts)


def test_the_browser_is_given_a_ticket_that_works_once(serve, tmp_path, monkeypatch):
    script = tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/part; mv {tmp_path}/part {script}.txt\n')
    script.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(script))
    server, deadline = serve(browser=True), time.monotonic() + 30
    while not (given := script.with_suffix(".txt")).exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)

    first, second = (httpx.get(given.read_text().strip(), trust_env=False) for _ in range(2))

    assert server.token not in given.read_text()
    assert (first.status_code, second.status_code) == (200, 403)
    assert "HttpOnly; SameSite=Strict" in first.headers["set-cookie"]


def test_without_the_extra_it_names_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    run = cli("ui")

    assert run.status == 2 and "pip install 'opwright[ui]'" in run.err


@pytest.mark.parametrize("folder_name, said", [("missing", "Give a folder"), (".", "--port 0")])
def test_what_keeps_it_from_starting_is_named(cli, folder_name, said):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("ui", folder_name, "--port", taken.getsockname()[1], "--no-browser")

    assert (run.status, run.out) == (2, "") and said in run.err
