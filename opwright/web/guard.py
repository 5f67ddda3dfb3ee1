"""Every request passes through here, and is refused unless it is the user's own."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_PATH = "/upload"
MAX_UPLOAD_GB, MAX_FORM_MB = 2, 20

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NO_TOKEN = (
    "This page needs its token. Open the address that `opwright ui` printed when it started."
)


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        # a browser shares cookies between the ports of a host
        self._cookie = f"opwright-{port}"
        self._ticket = ""

    def ticket(self) -> str:
        """Stands in for the token, once."""
        self._ticket = secrets.token_urlsafe(32)
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not refusal and "token" in request.query_params:
                    cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts:
            return PlainTextResponse("This page is served only as 127.0.0.1 or localhost.", 403)
        is_reading = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (is_reading and origin is None):
            return PlainTextResponse("This request does not come from Opwright's page.", 403)
        if not self._has_token(request):
            return PlainTextResponse(_NO_TOKEN, 403)
        if is_reading:
            return None
        return _too_large(request)

    def _has_token(self, request: Request) -> bool:
        given = request.query_params.get("token")
        if given and _same(given, self._ticket):
            self._ticket = ""
            return True
        return _same(given or request.cookies.get(self._cookie, ""), self._token)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _too_large(request: Request) -> PlainTextResponse | None:
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:
        return PlainTextResponse("The request must state its length.", 411)
    if request.url.path != UPLOAD_PATH and int(length) > MAX_FORM_MB << 20:
        return PlainTextResponse(f"The form is over {MAX_FORM_MB} MB. Shorten it.", 413)
    if int(length) > MAX_UPLOAD_GB << 30:
        advice = "Copy it into the folder instead."
        return PlainTextResponse(f"An upload is at most {MAX_UPLOAD_GB} GB. {advice}", 413)
    return None
