"""The way in for one person: a link with a key, which other accounts on the machine lack."""

import hashlib
import secrets
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from streamlit import config

from pythia.ui.serving.door import refusal, stored_secret

_COOKIE_SECONDS = 30 * 24 * 3600


class PrivateLink:
    def __init__(self, address: str) -> None:
        self.hosts: tuple[str, ...] = (address, "127.0.0.1", "localhost")
        self.secrets: dict[str, Any] = {}
        self._host = f"[{address}]" if ":" in address else address
        self._token = stored_secret("link")
        # Cookies ignore ports, so two Pythia folders served at once need a name each.
        self._cookie = f"pythia-{hashlib.sha256(self._token.encode()).hexdigest()[:8]}"

    def link(self, port: int) -> str:
        return f"{_scheme()}://{self._host}:{port}/?token={self._token}"

    def origin(self, request: HTTPConnection) -> str:
        return f"{_scheme()}://{request.headers['host']}"

    def intercept(self, request: HTTPConnection) -> Response | None:
        if self._is_token(request.query_params.get("token", "")):
            return self._exchange_token_for_cookie(request)
        if self._is_token(request.cookies.get(self._cookie, "")):
            return None
        return refusal(
            "Open Pythia with your private link",
            "The link keeps other people on this computer away from your notes. It is printed in "
            "the window where Pythia was started. If that window is gone, run <code>pythia</code> "
            "again.",
        )

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self._token.encode())

    def _exchange_token_for_cookie(self, request: HTTPConnection) -> Response:
        path = "/" + quote(request.scope["path"].lstrip("/"))
        kept = [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
        response = RedirectResponse(f"{path}?{urlencode(kept)}" if kept else path, status_code=303)
        # A strict cookie would be withheld on arriving from the file that opens the browser.
        response.set_cookie(
            self._cookie, self._token, max_age=_COOKIE_SECONDS, httponly=True, samesite="lax"
        )
        return response


def _scheme() -> str:
    return "https" if config.get_option("server.sslCertFile") else "http"
