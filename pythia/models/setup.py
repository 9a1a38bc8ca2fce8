"""First-run set-up: get whatever is missing of Ollama, a chat model and an embedder."""

import shutil
from collections.abc import Sequence

from pythia.errors import BadInput
from pythia.models import private
from pythia.models.catalogue import DEFAULT_DEMO, DEMO_MODELS, EMBEDDER, Recipe
from pythia.models.connection import NoOllama, connect
from pythia.models.server import Server
from pythia.models.setup_progress import OnProgress, sole_setup

# No model by name: the demo model is installed only if there is no chat model at all.
DEFAULT: tuple[str, ...] = ()


def set_up(on_progress: OnProgress, models: Sequence[str] = DEFAULT) -> Server:
    """`models` names demo models, as "360m" or "pythia-demo:360m". Safe to interrupt and repeat."""
    chosen = [_demo_model(name) for name in models]
    on_progress("Looking for Ollama", None)
    with sole_setup(on_progress) as report:
        server = _connect_or_install(report)
        for recipe in _missing(server, chosen):
            _install(server, recipe, report)
    on_progress("Ready", 1.0)
    return server


def _demo_model(name: str) -> Recipe:
    size = name.lower().removeprefix("pythia-demo:")
    if size not in DEMO_MODELS:
        raise BadInput(f"There is no demo model {name}: choose one of {', '.join(DEMO_MODELS)}.")
    return DEMO_MODELS[size]


def _connect_or_install(on_progress: OnProgress) -> Server:
    try:
        return connect()
    except NoOllama:
        from pythia.models.downloads import install_ollama

        on_progress("Downloading Ollama", None)
        install_ollama()
    on_progress("Starting Ollama", None)
    return connect()


def _missing(server: Server, chosen: list[Recipe]) -> list[Recipe]:
    installed = {model.name for model in server.models()}
    if not chosen and not installed:
        chosen = [DEMO_MODELS[DEFAULT_DEMO]]
    embedder = [] if server.embedders() else [EMBEDDER]
    return embedder + [recipe for recipe in chosen if recipe.name not in installed]


def _install(server: Server, recipe: Recipe, on_progress: OnProgress) -> None:
    from pythia.models.downloads import fetch_weights

    scratch = private.folder() / "downloads"
    downloading, preparing = f"Downloading {recipe.title}", f"Preparing {recipe.title}"
    on_progress(downloading, None)
    files = fetch_weights(recipe, scratch, lambda share: on_progress(downloading, share))
    on_progress(preparing, None)
    server.create(recipe, files, lambda: on_progress(preparing, None))
    shutil.rmtree(scratch, ignore_errors=True)
    # The user's own Ollama clears away the same leftovers when it next starts.
    private.remove_unused_blobs()
