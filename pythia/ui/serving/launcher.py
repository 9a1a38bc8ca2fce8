"""Runs app.py as `streamlit run` does, after the checks that deserve a plain sentence."""

import socket
from contextlib import suppress

import click
from streamlit.web import cli

from pythia.errors import BadInput
from pythia.paths import APP_ROOT
from pythia.ui.serving.department import Department
from pythia.ui.serving.startup import OPEN_BROWSER, door_for

_DEFAULT_PORT = 8501


def launch(port: int | None, browser: bool, address: str | None) -> None:
    address = address or "127.0.0.1"
    # A proxy or the provider knows a department's port, so that one must not move.
    if isinstance(door_for(address), Department) and port is None:
        port = _DEFAULT_PORT
    _check_can_listen(address, port or 0)

    arguments = ["run", str(APP_ROOT / "app.py"), f"--server.address={address}"]
    if port is not None:
        arguments.append(f"--server.port={port}")
    if browser:
        arguments += ["--", OPEN_BROWSER]
    with suppress(click.Abort):  # Ctrl+C
        cli.main(arguments, standalone_mode=False)


def _check_can_listen(address: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for trial_port, advice in (
        (0, f"{address} is not an address of this computer: choose another with --address."),
        (port, f"Port {port} is in use or not allowed: choose another with --port."),
    ):
        try:
            socket.create_server((address, trial_port), family=family).close()
        except (OSError, OverflowError):
            raise BadInput(advice) from None
