"""Which Ollama to use: the user's own if it answers, otherwise Pythia's."""

import os

from pythia.errors import ModelUnavailable
from pythia.models import private
from pythia.models.address import is_local
from pythia.models.server import Server


class NoOllama(ModelUnavailable):
    """This machine has no Ollama that Pythia can use, and set-up would give it one."""


def connect() -> Server:
    server = Server(os.environ.get("OLLAMA_HOST", ""))
    try:
        return _require_usable(server)
    except ModelUnavailable as problem:
        if not is_local(server.url):
            raise
        if private.program() is None:
            advice = f"{str(problem).removesuffix('.')}, or run `pythia setup` to get one."
            raise NoOllama(advice) from None
    return private.start()


def find_server() -> Server | None:
    try:
        return connect()
    except ModelUnavailable:
        return None


def stop_private_server() -> None:
    private.stop()


def _require_usable(server: Server) -> Server:
    if server.version() is None:
        raise ModelUnavailable(f"No Ollama answers at {server.url}: start it.")
    server.require_recent()
    return server
