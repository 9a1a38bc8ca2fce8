"""What the two ways in, the private link and sign-in, have in common."""

import secrets
from typing import Any, Protocol

from filelock import FileLock
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response

from pythia.paths import home


class Door(Protocol):
    # The names by which a browser may call this server.
    hosts: tuple[str, ...]
    # What Streamlit needs for this way in, as st.secrets.
    secrets: dict[str, Any]

    def link(self, port: int) -> str:
        """What a person opens to get in."""

    def origin(self, request: HTTPConnection) -> str:
        """The origin of Pythia's own pages."""

    def intercept(self, request: HTTPConnection) -> Response | None:
        """The response to give in the app's place, or None to let the request through."""


def stored_secret(name: str) -> str:
    """A random key, made on first use and kept in the Pythia folder."""
    file = home() / f"{name}.key"
    with FileLock(file.with_suffix(".lock")):
        file.touch(mode=0o600)
        if not file.read_text().strip():
            file.write_text(secrets.token_urlsafe(32))
        return file.read_text().strip()


def refusal(heading: str, advice_html: str) -> Response:
    """A plain page. Its words are Pythia's own, never anything from the request."""
    return HTMLResponse(
        '<!doctype html><html lang="en-GB"><meta charset="utf-8"><title>Pythia</title>'
        '<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">'
        '<body style="font: 1.1rem/1.6 system-ui, sans-serif; max-width: 36rem; margin: 15vh auto;'
        f' padding: 0 1rem"><h1 style="font-size: 1.5rem">{heading}</h1><p>{advice_html}</p>',
        status_code=403,
    )
