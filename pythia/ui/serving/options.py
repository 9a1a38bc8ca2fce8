"""Holds Streamlit to the privacy options in .streamlit/config.toml."""

import tomllib
from collections.abc import Sequence

from streamlit import config, net_util

from pythia.paths import APP_ROOT

_CHOICES = ("server.address", "theme.")


def enforce_privacy(hosts: Sequence[str]) -> None:
    options = _privacy_options() | {"server.allowedHosts": list(hosts)}

    def apply() -> None:
        for name, value in options.items():
            config.set_option(name, value)

    apply()
    # Streamlit reads its options afresh whenever one of its config files changes.
    config.on_config_parsed(apply, force_connect=True)
    # No option stops Streamlit from asking the internet for this machine's addresses.
    for look_up in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, look_up, lambda: None)


def _privacy_options() -> dict[str, object]:
    sections = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    return {
        name: value
        for section, options in sections.items()
        for key, value in options.items()
        if not (name := f"{section}.{key}").startswith(_CHOICES)
    }
