"""Which clusters may be sent notes."""

import re
from collections.abc import Iterable
from importlib.util import find_spec

from pythia.errors import BadInput
from pythia.models.address import is_local
from pythia.settings import load_settings

_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[0-9a-f:]+\]):(\d{1,5})/?")


def cluster_address(typed: str) -> str:
    """The address in full, if Dask is installed and notes may go there."""
    if find_spec("distributed") is None:
        raise BadInput("A cluster needs Dask: pip install 'pythia-clinical[cluster]'.")
    address = _in_full(typed)
    require_allowed(address)
    return address


def require_allowed(address: str, members: Iterable[str] = ()) -> None:
    """A cluster that reaches beyond this machine must be listed, and encrypted throughout.

    `members` are the addresses that its scheduler and workers give for themselves.
    """
    everyone = [_in_full(each) for each in (address, *members)]
    beyond = [each for each in everyone if not is_local(each.partition("://")[2])]
    if not beyond:
        return
    if not all(each.startswith("tls://") for each in everyone):
        raise BadInput(
            f"Notes would travel unencrypted to {beyond[0]}: start the cluster with TLS and give "
            "its tls:// address, or keep it on this machine with --host 127.0.0.1."
        )
    if address not in map(_in_full, load_settings().allowed_clusters):
        raise BadInput(
            f"The cluster would take notes to another machine: if your institution runs it, list "
            f"{address} under allowed_clusters in settings.json."
        )


def _in_full(address: str) -> str:
    parts = _ADDRESS.fullmatch(address.strip().lower())
    if not parts or not 0 < int(parts[3]) < 2**16:
        raise BadInput("Write a cluster's address like tls://scheduler.example.org:8786.")
    return f"{parts[1] or 'tcp'}://{parts[2]}:{parts[3]}"
