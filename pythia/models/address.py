"""Where notes may be sent: which hosts, and which model names."""

import ipaddress
from urllib.parse import urlsplit

from pythia.errors import BadInput, ModelUnavailable
from pythia.settings import load_settings

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 11434
_SCHEME_PORTS = {"http": 80, "https": 443}
# OLLAMA_HOST is also the address that the server binds to, so "every interface" is common.
_THIS_MACHINE = {"": _LOOPBACK, "0.0.0.0": _LOOPBACK, "::": "::1"}


def ollama_url(address: str) -> str:
    """Read an address as Ollama reads OLLAMA_HOST, and refuse a host that is not allowed."""
    scheme, host, port, path = _parts(address)
    if not is_local(address) and host not in _allowed_hosts():
        raise ModelUnavailable(
            f"OLLAMA_HOST would send notes to another machine, {host}: unset it, or add that "
            "name to the allowed Ollama hosts in Settings if your institution runs it."
        )
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{path}"


def host_of(address: str) -> str:
    return _parts(address)[1]


def is_local(address: str) -> bool:
    return is_loopback(host_of(address))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_cloud(name: str) -> bool:
    _, *tags = name.strip().lower().split(":")
    return any(tag == "cloud" or tag.endswith("-cloud") for tag in tags)


def refuse_cloud(name: str) -> None:
    if is_cloud(name):
        raise BadInput(f"{name} runs in Ollama's cloud, where notes must not go: use a local one.")


def local_only(name: str) -> str:
    """A name that Ollama never forwards, even if the model became a stub for a remote one."""
    refuse_cloud(name)
    return f"{name}:local"


def _allowed_hosts() -> set[str]:
    return set(map(host_of, load_settings().allowed_ollama_hosts))


def _parts(address: str) -> tuple[str, str, int, str]:
    scheme, _, rest = address.strip().strip("\"'").rpartition("://")
    if rest.count(":") > 1 and not rest.startswith("["):
        rest = f"[{rest}]"
    try:
        usual_port = _SCHEME_PORTS[scheme.lower()] if scheme else _USUAL_PORT
        split = urlsplit(f"//{rest}")
        host, port = split.hostname or "", split.port or usual_port
    except (KeyError, ValueError):
        raise ModelUnavailable(
            "An Ollama address cannot be read: write OLLAMA_HOST, and any allowed host in "
            "Settings, like 127.0.0.1:11434."
        ) from None
    return scheme.lower() or "http", _THIS_MACHINE.get(host, host), port, split.path.rstrip("/")
