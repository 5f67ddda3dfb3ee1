"""The hub's own client, against a hub on loopback that can stall in mid-file."""

import hashlib
import json
import os
import random
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytest.importorskip("mistralrs")
WEIGHTS = random.Random(0).randbytes(1 << 20) * 24
FILES = {"config.json": b"{}", "tokenizer.json": b"{ }", "model.safetensors": WEIGHTS}
FIND = "from opwright.models.local.weights import find_weights as f; print(f('a/b', True))"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        listing = [{"type": "file", "path": k, "size": len(v), "oid": ""} for k, v in FILES.items()]
        other = json.dumps(listing if "/tree/" in self.path else {}).encode()
        body = FILES.get(self.path.rpartition("/")[2], other)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        return body, start

    def do_GET(self):
        body, start = self.do_HEAD()
        if body is WEIGHTS:
            self.server.starts.append(start)
        if body is WEIGHTS and self.server.stalls:
            self.wfile.write(body[: 22 << 20])
            self.rfile.read()
        else:
            self.wfile.write(body[start:])


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.starts, server.stalls = [], False
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    yield server
    server.shutdown()


def find():
    return subprocess.run([sys.executable, "-c", FIND], capture_output=True, text=True)


def kill_in_mid_file(hub):
    hub.stalls = True
    with subprocess.Popen([sys.executable, "-c", FIND]) as run:
        while not [path for path in Path().rglob("*.partial") if path.stat().st_size]:
            assert run.poll() is None
            time.sleep(0.02)
        run.kill()
    hub.stalls = False


def test_a_download_that_was_killed_goes_on_from_there(hub):
    kill_in_mid_file(hub)
    done = find()

    assert "the last" in done.stderr and "API_KEY" not in done.stderr
    assert Path(done.stdout.strip(), "model.safetensors").read_bytes() == WEIGHTS
    assert len(hub.starts) == 2 and hub.starts[1] > 0


def test_a_damaged_part_is_not_used_and_a_key_is_pointed_out(hub, monkeypatch):
    kill_in_mid_file(hub)
    next(Path().rglob("*.partial")).write_bytes(b"other")
    assert "was damaged" in find().stderr

    monkeypatch.setenv("GROQ_API_KEY", "gsk_secret")
    done = find()
    assert done.stderr.index("--model groq/MODEL") < done.stderr.index("Downloading")
    assert done.returncode == 0 and "gsk_secret" not in done.stderr
