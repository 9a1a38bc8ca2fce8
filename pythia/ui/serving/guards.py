"""The checks that every request meets before Streamlit sees it."""

import base64
import hashlib
import re
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import file_util

from pythia.ui.serving.door import Door, refusal

_POLICY_VIOLATION = 1008


class Guard:
    """ASGI middleware for pages, uploads, downloads and WebSockets alike."""

    def __init__(self, app: ASGIApp, door: Door) -> None:
        self._app = app
        self._door = door
        self._headers = {
            "Content-Security-Policy": _content_security_policy(),
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "X-DNS-Prefetch-Control": "off",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._serve_http(HTTPConnection(scope), receive, send)
        elif scope["type"] == "websocket":
            await self._serve_websocket(HTTPConnection(scope), receive, send)
        else:
            await self._app(scope, receive, send)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]").lower()
        if host in self._door.hosts:
            # A page on another port of this host is sent our cookie too, and Streamlit trusts it.
            own_origin = self._door.origin(request)
            if request.headers.get("origin", own_origin) == own_origin:
                return self._door.intercept(request)
        return refusal(
            "Pythia does not answer at this address",
            "Use the link that is printed in the window where Pythia was started.",
        )

    async def _serve_http(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self._headers)
                if message["status"] >= 400 or not request.scope["path"].startswith("/static/"):
                    headers["Cache-Control"] = "no-store"  # Downloads hold notes.
            await send(message)

        respond = self._intercept(request) or self._app
        await respond(request.scope, receive, send_with_headers)

    async def _serve_websocket(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        # Asked again at every message, so that a person taken off the list loses an open tab too.
        async def receive_while_welcome() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and self._intercept(request):
                return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
            return message

        if self._intercept(request):
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        else:
            await self._app(request.scope, receive_while_welcome, send)


def _content_security_policy() -> str:
    """The browser may load from this server alone, and run only Streamlit's own scripts."""
    index = Path(file_util.get_static_dir(), "index.html").read_text(encoding="utf-8")
    inline_scripts = " ".join(
        f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        for script in re.findall(r"<script>(.*?)</script>", index, re.DOTALL)
    )
    return (
        "default-src 'self' data: blob:; "
        f"script-src 'self' 'wasm-unsafe-eval' {inline_scripts}; "
        "worker-src 'self' blob:; style-src 'self' 'unsafe-inline'; object-src 'none'; "
        "base-uri 'self'; form-action 'self'; frame-ancestors 'self'"
    )
