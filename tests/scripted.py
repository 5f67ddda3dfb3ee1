"""An OpenAI-compatible server on loopback that answers from a script. It proves plumbing only."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Raw:
    """A whole HTTP response, for what a plain text reply cannot express."""

    body: dict[str, Any]
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # the connection is closed after so many bytes of the body; with 0, before the head
    breaks_at: int | None = None


def completion(content: str | None, finish_reason: str = "stop", **extra: Any) -> Raw:
    message = {"role": "assistant", "content": content}
    return Raw(
        {
            "id": "scripted",
            "object": "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
            **extra,
        }
    )


def failure(status: int, message: str = "scripted failure", **headers: str) -> Raw:
    spelled = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw({"error": {"message": message, "type": "error"}}, status, spelled)


def fenced(code: str, prose: str = "") -> str:
    return f"{prose}\n```python\n{code.strip()}\n```"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class ScriptedModel:
    """Gives `replies` in order, and then whatever `fallback` makes of the last message."""

    def __init__(self, keep_alive: bool = False) -> None:
        """Real services keep connections open. Here they outlive `close`, so it is a choice."""
        self.replies: list[str | Raw] = []
        self.fallback: Callable[[str], str | Raw] = lambda _: failure(400, "the script ran out")
        self.requests: list[dict[str, Any]] = []
        self.keys: list[str] = []
        self.path = "/v1/chat/completions"
        model, lock = self, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"
            # the head and the body are written apart, and the body must not wait for an ACK
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                with lock:
                    model.requests.append(request)
                    model.keys.append(self.headers.get("Authorization", "").removeprefix("Bearer "))
                    served = self.path == model.path
                    reply = model.replies.pop(0) if served and model.replies else None
                if not served:
                    reply = failure(404, f"nothing is served at {self.path}")
                elif reply is None:
                    reply = model.fallback(request["messages"][-1]["content"])
                raw = completion(reply) if isinstance(reply, str) else reply
                body = json.dumps(raw.body).encode()
                self.close_connection |= raw.breaks_at is not None
                if raw.breaks_at == 0:
                    return
                with suppress(ConnectionError):
                    self.send_response(raw.status)
                    for name, value in {"Content-Type": "application/json", **raw.headers}.items():
                        self.send_header(name, value)
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body[: raw.breaks_at])

            def log_message(self, *_: Any) -> None:
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def prompt(self, index: int) -> str:
        return "\n".join(message["content"] for message in self.requests[index]["messages"])

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
