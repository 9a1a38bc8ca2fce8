"""Choosing and getting an encoder. This module works without torch."""

import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from pythia.errors import BadInput
from pythia.paths import home

DEFAULT_ENCODER = "emilyalsentzer/Bio_ClinicalBERT"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# It names this very Python, which need not be on the PATH. One made by uv has no pip.
_PYTHON = f'"{sys.executable}"' if " " in sys.executable else sys.executable
_INSTALLER = f"{_PYTHON} -m pip install" if find_spec("pip") else f"uv pip install -p {_PYTHON}"
_PACKAGES = ("torch", "transformers")
INSTALL_COMMAND = " ".join([_INSTALLER, *_PACKAGES])

# Data only, never code. The older format of weights is fetched only if it is the only one.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
_SETTINGS = ("*.json", "merges.txt")


def is_installed() -> bool:
    return all(find_spec(package) for package in _PACKAGES)


def fetch_encoder(name_or_folder: str | Path) -> Path:
    """The folder of an encoder. A Hugging Face name is downloaded once, and then works offline."""
    folder = Path(name_or_folder).expanduser()
    if folder.is_dir():
        if not _is_complete(folder):
            raise BadInput(
                f"The folder {folder} holds no encoder: choose one with config.json, "
                "the weights and the vocabulary."
            )
        return folder.absolute()
    if downloaded := _download(str(name_or_folder)):
        return downloaded
    other = "" if name_or_folder == SMALL_ENCODER else f", or use the small general {SMALL_ENCODER}"
    raise BadInput(
        f"The encoder {name_or_folder} cannot be had: check its name and the connection to "
        f"Hugging Face, or give a folder that holds it{other}."
    )


def _download(name: str) -> Path | None:
    import huggingface_hub.constants
    from huggingface_hub.errors import HTTPError  # type: ignore[attr-defined]

    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    for offline in (True, False):
        for weights in _WEIGHTS:
            with suppress(OSError, ValueError, HTTPError):
                folder = huggingface_hub.snapshot_download(
                    name,
                    cache_dir=home() / "encoders",
                    allow_patterns=[weights, *_VOCABULARIES, *_SETTINGS],
                    ignore_patterns="*/*",
                    local_files_only=offline,
                )
                if _is_complete(Path(folder)):
                    return Path(folder)
    return None


def _is_complete(folder: Path) -> bool:
    return all(
        any(any(folder.glob(pattern)) for pattern in alternatives)
        for alternatives in (("config.json",), _WEIGHTS, _VOCABULARIES)
    )
