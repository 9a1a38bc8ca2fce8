"""Which Ollama and models there are, found out without holding up a page."""

import os
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from pythia.errors import PythiaError
from pythia.models import private
from pythia.models.catalogue import RECOMMENDED_MODEL
from pythia.models.connection import NoOllama, connect
from pythia.models.messages import Model
from pythia.paths import home
from pythia.workflows.models import best_first

PATIENCE_SECONDS = 0.7
# A result that nobody came back for is too old to show after this.
_FRESH_SECONDS = 10


@dataclass(frozen=True)
class ModelStatus:
    # Why no Ollama can be used, and whether set-up would give this machine one.
    problem: str = ""
    needs_setup: bool = False
    url: str = ""
    version: str = ""
    # Pythia's own Ollama, which cannot use a GPU.
    own: bool = False
    # Best first, each with its share on the GPU, or None if it is not loaded.
    models: dict[Model, float | None] = field(default_factory=dict)
    has_embedder: bool = False
    seen_at: float = field(default_factory=time.monotonic)

    @property
    def has_recommended(self) -> bool:
        return any(model.name == RECOMMENDED_MODEL for model in self.models)


_looks: dict[tuple[object, ...], Future[ModelStatus]] = {}


def model_status() -> ModelStatus | None:
    """None while Ollama is slow to answer or to start. The look goes on: see `still_looking`."""
    look = _looks.get(_key())
    if look is None or _is_stale(look):
        look = _looks[_key()] = Future()
        # A daemon, unlike an executor's thread, does not keep the app from closing.
        threading.Thread(target=_look_into, args=[look], daemon=True).start()
    if wait([look], PATIENCE_SECONDS).not_done:
        return None
    _looks.pop(_key(), None)
    return look.result()


def still_looking() -> bool:
    look = _looks.get(_key())
    return look is not None and not look.done()


def _key() -> tuple[object, ...]:
    return home(), os.environ.get("OLLAMA_HOST")


def _is_stale(look: Future[ModelStatus]) -> bool:
    finished = look.done() and not look.exception()
    return finished and time.monotonic() - look.result().seen_at > _FRESH_SECONDS


def _look_into(look: Future[ModelStatus]) -> None:
    try:
        look.set_result(_status())
    except PythiaError as error:
        look.set_result(ModelStatus(problem=str(error), needs_setup=isinstance(error, NoOllama)))
    except Exception as error:
        look.set_exception(error)


def _status() -> ModelStatus:
    server = connect()
    return ModelStatus(
        url=server.url,
        version=server.version() or "",
        own=private.is_own(server),
        models={model: server.gpu_share(model) for model in best_first(server.models())},
        has_embedder=bool(server.embedders()),
    )
