"""A loopback server that takes any path, and replies in the forms that each service documents."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scripted import Raw, completion

KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")


@dataclass
class Seen:
    path: str
    keys: set
    body: dict


def anthropic(text, **usage):
    content = [{"type": "text", "text": text}]
    counts = {"input_tokens": 10, "output_tokens": 5, **usage}
    head = {"id": "m", "type": "message", "role": "assistant", "model": "claude"}
    return Raw({**head, "content": content, "stop_reason": "end_turn", "usage": counts})


def gemini(text):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    counts = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return Raw({"candidates": [candidate], "usageMetadata": counts})


def ollama(text, reason="stop", read=10, written=5):
    counts = {"prompt_eval_count": read, "eval_count": written}
    message = {"role": "assistant", "content": text}
    return Raw({"message": message, "done": True, "done_reason": reason, **counts})


# a model's name, the path of its address, the path that the service answers at, and its reply
SERVICES = {
    "openai": ("gpt-4o-mini", "/v1", "/v1/chat/completions", completion),
    "anthropic": ("anthropic/claude-sonnet-4-5", "/v1", "/v1/messages", anthropic),
    "gemini": (
        "gemini/gemini-2.5-flash",
        "/v1beta",
        "/v1beta/models/gemini-2.5-flash:generateContent",
        gemini,
    ),
    "azure": (
        "gpt-4o",
        "/openai/deployments/mine/chat/completions?api-version=2024-10-21",
        "/openai/deployments/mine/chat/completions?api-version=2024-10-21",
        completion,
    ),
    "openrouter": ("openrouter/some/model", "/api/v1", "/api/v1/chat/completions", completion),
    "ollama": ("ollama/small", "", "/api/chat", ollama),
    "vllm": ("hosted_vllm/small", "/v1", "/v1/chat/completions", completion),
}


class Service:
    """Gives `replies` in order. A text is wrapped as the service would; bytes go as they are."""

    def __init__(self, name, tls=None):
        self.model, root, path, wrap = SERVICES[name]
        self.replies, self.seen = [], []
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                reply = Raw({"error": {"message": f"nothing at {self.path}"}}, 404)
                if self.path == path:
                    keys = {self.headers[h].split()[-1] for h in KEY_HEADERS if h in self.headers}
                    service.seen.append(Seen(self.path, keys, body))
                    reply = service.replies.pop(0) if service.replies else "fine"
                raw = wrap(reply) if isinstance(reply, str) else reply
                sent = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
                self.send_response(raw.status)
                for header, value in {"Content-Type": "application/json", **raw.headers}.items():
                    self.send_header(header, value)
                self.send_header("Content-Length", str(len(sent)))
                self.end_headers()
                self.wfile.write(sent)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + root
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
