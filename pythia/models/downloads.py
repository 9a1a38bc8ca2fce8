"""Fetches Ollama from conda-forge and model weights from Hugging Face."""

import asyncio
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
import rattler
from huggingface_hub import constants
from tqdm import tqdm

from pythia.errors import ModelUnavailable, PythiaError
from pythia.models import private
from pythia.models.catalogue import Recipe
from pythia.models.server import OLDEST_VERSION

# Without "cpu*" the solver may prefer a CUDA build: gigabytes, and far older.
_OLLAMA = f"ollama >={'.'.join(map(str, OLDEST_VERSION))} cpu*"
_ADVICE = "check the internet connection and the free disk space, then run `pythia setup` again"


def install_ollama() -> None:
    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        packages = await rattler.solve(["conda-forge"], [_OLLAMA], virtual_packages=machine)
        await rattler.install(packages, private.folder() / "program", show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # Rattler's errors share no narrower base.
        raise ModelUnavailable(f"Ollama could not be fetched: {_ADVICE}.") from error
    (private.folder() / "installed").touch()


def fetch_weights(
    recipe: Recipe, scratch: Path, on_progress: Callable[[float], None]
) -> dict[str, Path]:
    """Files that the user's Hugging Face cache lacks go to `scratch`, which can be removed."""
    constants.HF_HUB_DISABLE_TELEMETRY = True
    files = {}
    for name in recipe.files:
        path = huggingface_hub.try_to_load_from_cache(recipe.repository, name)
        if not isinstance(path, str):
            path = _download(recipe, name, scratch, on_progress)
        files[name] = Path(path)
    return files


def _download(
    recipe: Recipe, name: str, scratch: Path, on_progress: Callable[[float], None]
) -> str:
    class Progress(tqdm):
        def __init__(self, **options: Any) -> None:
            initial = options.get("initial", 0)
            super().__init__(total=options.get("total"), initial=initial, file=io.StringIO())

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and name.endswith(".safetensors"):
                on_progress(min(self.n / self.total, 1.0))

    try:
        return huggingface_hub.hf_hub_download(
            recipe.repository,
            name,
            local_dir=scratch / recipe.repository,
            token=False,
            tqdm_class=Progress,
        )
    except PythiaError:
        raise
    except Exception as error:  # The hub passes on the errors of several transports.
        raise ModelUnavailable(f"Could not download {recipe.title}: {_ADVICE}.") from error
