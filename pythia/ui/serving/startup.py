"""What happens as the server starts, whether by `pythia` or by `streamlit run`."""

import gc
import html
import importlib
import logging
import pkgutil
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from streamlit import config

from pythia import ui
from pythia.errors import BadInput, PythiaError
from pythia.models.address import is_loopback
from pythia.paths import home
from pythia.ui.serving.department import Department, provider_file
from pythia.ui.serving.door import Door
from pythia.ui.serving.failures import keep_error_messages_out_of_logs
from pythia.ui.serving.options import enforce_privacy
from pythia.ui.serving.private_link import PrivateLink
from pythia.workflows.studies.example import restore_example_once

NAVIGATION = Path(__file__).parent.parent / "navigation.py"
OPEN_BROWSER = "--open-browser"
_IMPORTED_ON_USE = ("scipy.stats", "sklearn.linear_model")


def door_for(address: str) -> Door:
    # Sign-in applies on loopback too once it is set up, as it is behind a TLS proxy.
    if provider_file().exists():
        return Department()
    if is_loopback(address):
        return PrivateLink(address)
    raise BadInput(
        f"Other computers could reach Pythia at {address}, so it needs sign-in: describe your "
        f"identity provider in {provider_file()} and list the allowed people (docs/serving.md)."
    )


def prepare_server() -> Door:
    try:
        door = door_for(config.get_option("server.address") or "0.0.0.0")
    except PythiaError as error:
        sys.exit(str(error))
    enforce_privacy(door.hosts)
    keep_error_messages_out_of_logs()
    logging.getLogger("uvicorn.error").setLevel(logging.WARNING)
    try:
        restore_example_once()
    except PythiaError as error:
        print(f"The example study is left out. {error}", file=sys.stderr)
    _import_ahead()
    return door


def _import_ahead() -> None:
    """Imports take seconds, which are better spent once at the start than on a click."""
    own = [module.name for module in pkgutil.walk_packages(ui.__path__, f"{ui.__name__}.")]
    for name in (*own, *_IMPORTED_ON_USE):
        if not name.endswith(f".{NAVIGATION.stem}"):
            importlib.import_module(name)
    # The garbage collector need never go through all of this again.
    gc.freeze()


@asynccontextmanager
async def announce(door: Door) -> AsyncIterator[None]:
    """Runs once the server is listening, when its port is known."""
    link = door.link(config.get_option("server.port"))
    print(f"\nPythia is running at\n\n    {link}\n\nPress Ctrl+C to close it.\n", flush=True)
    if OPEN_BROWSER in sys.argv:
        # Some browsers return only when they are closed.
        threading.Thread(target=_open_browser, args=(link,), daemon=True).start()
    yield


def _open_browser(link: str) -> None:
    # Other accounts can read a browser's command line, so the link travels in a private file.
    file = home() / "open.html"
    file.touch(mode=0o600)
    file.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(link)}">'
        f'<title>Pythia</title><a href="{html.escape(link)}">Open Pythia</a>',
        encoding="utf-8",
    )
    webbrowser.open(file.as_uri())
