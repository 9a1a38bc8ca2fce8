"""One Ollama server: its local models, and the calls that Pythia makes to them."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import ollama

from pythia.errors import BadInput, ModelUnavailable
from pythia.models.address import is_cloud, local_only, ollama_url, refuse_cloud
from pythia.models.catalogue import EMBEDDER, Recipe, is_demo
from pythia.models.chat import chat_body, read_reply
from pythia.models.client import LOOK_UP_SECONDS, Client, Json, TooLong
from pythia.models.messages import Model, Reply, Request, Vectors
from pythia.settings import load_settings

# Older servers ignore ":local", so they could forward a note.
OLDEST_VERSION = (0, 18)

# Describing a model reads its file, which is too slow for every drawing of a page.
_descriptions: dict[tuple[str, str, str], tuple[Model, list[str]]] = {}


class Server:
    def __init__(self, url: str) -> None:
        self.url = ollama_url(url)
        self._client = Client(self.url)
        threads = load_settings().model_threads
        self._machine_options = {"num_thread": threads} if threads else {}
        self._known_recent = False

    def version(self) -> str | None:
        """None if no Ollama answers just now."""
        return (self._client.try_once("/api/version") or {}).get("version")

    def require_recent(self, cancel: threading.Event | None = None) -> None:
        if self._known_recent:
            return
        version = self._look_up("/api/version", cancel=cancel).get("version", "")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_VERSION:
            raise ModelUnavailable(
                f"Ollama {version} at {self.url} is too old to keep notes private: "
                f"update it to {'.'.join(map(str, OLDEST_VERSION))} or later."
            )
        self._known_recent = True

    def models(self) -> list[Model]:
        return self._capable_of("completion")

    def embedders(self) -> list[Model]:
        """Pythia's own comes first, so that installing another changes no result."""
        return sorted(self._capable_of("embedding"), key=lambda model: model.name != EMBEDDER.name)

    def model(self, name: str) -> Model:
        refuse_cloud(name)
        wanted = {name.strip().lower(), f"{name.strip().lower()}:latest"}
        for installed, digest in self._digests().items():
            if installed.lower() in wanted:
                return self._describe(installed, digest, self._look_up)[0]
        names = ", ".join(model.name for model in self.models())
        advice = f"install it or choose one of {names}" if names else "run `pythia setup`"
        raise ModelUnavailable(f"Ollama has no local model called {name}: {advice}.")

    def require_unchanged(self, model: Model, cancel: threading.Event | None = None) -> None:
        digest = self._digests(cancel).get(model.name)
        if digest is None:
            raise ModelUnavailable(
                f"{model.name} is no longer installed in Ollama: install it again, then try again."
            )
        if digest != model.digest:
            raise ModelUnavailable(
                f"{model.name} has changed since this work began, so its answers may differ: "
                f"restore version {model.digest[:12]}, validate the detector again on the Approve "
                "page, or start a new study."
            )

    def chat(self, request: Request, cancel: threading.Event | None = None) -> Reply:
        body = chat_body(request, self._machine_options)
        self.require_recent(cancel)

        def attempt() -> Reply:
            started = time.perf_counter()
            answer = self._client.send("/api/chat", body)
            return read_reply(answer, time.perf_counter() - started)

        try:
            return self._client.patiently(attempt, request.model.name, cancel)
        except TooLong:
            return Reply(outcome="too_long")

    def embed(
        self, model: Model, texts: Sequence[str], cancel: threading.Event | None = None
    ) -> Vectors:
        """A row of unit length for each text. Of a very long text, only the start is read."""
        if not texts:
            return np.empty((0, 0), np.float32)
        body = {
            "model": local_only(model.name),
            "input": list(texts),
            "truncate": True,
            "options": self._machine_options,
        }
        self.require_recent(cancel)
        try:
            answer = self._client.patiently(
                lambda: self._client.send("/api/embed", body), model.name, cancel
            )
        except TooLong:
            # Ollama's own cut can leave a text too long still, and then the whole batch fails.
            if len(texts) > 1:
                return np.vstack([self.embed(model, [text], cancel) for text in texts])
            if not texts[0]:
                raise
            return self.embed(model, [texts[0][: len(texts[0]) // 2]], cancel)
        return np.array(answer["embeddings"], np.float32)

    def pull(self, name: str, on_progress: Callable[[int, int], None]) -> None:
        """Download a model from Ollama's library. Progress is in bytes."""
        refuse_cloud(name)
        if not name.strip():
            raise BadInput("Give the name of the model to download.")
        layers: dict[str, tuple[int, int]] = {}

        def report(step: ollama.ProgressResponse) -> None:
            if step.digest and step.total:
                layers[step.digest] = (step.completed or 0, step.total)
                on_progress(*map(sum, zip(*layers.values(), strict=True)))

        self._follow(lambda: self._client.pull(name.strip(), stream=True), report, name)

    def create(self, recipe: Recipe, files: Mapping[str, Path], on_step: Callable[[], Any]) -> None:
        """Import downloaded weights. Unlike Ollama's command, this keeps files in subfolders."""

        def steps() -> Iterator[ollama.ProgressResponse]:
            blobs = {name: self._client.create_blob(path) for name, path in files.items()}
            yield from self._client.create(
                recipe.name, files=blobs, stream=True, **recipe.create_options
            )

        self._follow(steps, lambda _: on_step(), recipe.name)

    def gpu_share(self, model: Model) -> float | None:
        """How much of the model is on the GPU; None if it is not loaded."""
        for loaded in self._look_up("/api/ps").get("models") or []:
            if loaded["digest"] == model.digest and loaded.get("size"):
                return float(loaded.get("size_vram", 0) / loaded["size"])
        return None

    def _follow(
        self,
        steps: Callable[[], Iterator[ollama.ProgressResponse]],
        on_step: Callable[[ollama.ProgressResponse], Any],
        name: str,
    ) -> None:
        def attempt() -> None:
            try:
                for step in steps():
                    on_step(step)
            except ollama.ResponseError as fault:
                # No note is involved here, so the server's own words are safe, and they help.
                raise ModelUnavailable(
                    f"Ollama could not install {name} ({fault.error}): check the name, the "
                    "internet connection and the free disk space."
                ) from None

        self._client.patiently(attempt)

    def _look_up(
        self, path: str, body: Json | None = None, cancel: threading.Event | None = None
    ) -> Json:
        return self._client.patiently(
            lambda: self._client.send(path, body, LOOK_UP_SECONDS), cancel=cancel
        )

    def _digests(self, cancel: threading.Event | None = None) -> dict[str, str]:
        self.require_recent(cancel)
        return {
            entry["name"]: entry["digest"]
            for entry in self._look_up("/api/tags", cancel=cancel).get("models") or []
            if not entry.get("remote_host") and not is_cloud(entry["name"])
        }

    def _capable_of(self, task: str) -> list[Model]:
        # One try each, so that a damaged model neither delays nor hides the others.
        described = (
            self._describe(name, digest, self._client.try_once)
            for name, digest in sorted(self._digests().items())
        )
        return [model for model, capabilities in described if task in capabilities]

    def _describe(
        self, name: str, digest: str, look_up: Callable[[str, Json], Json | None]
    ) -> tuple[Model, list[str]]:
        key = (self.url, name, digest)
        if key not in _descriptions:
            shown = look_up("/api/show", {"model": local_only(name)})
            if shown is None:
                return Model(name=name, digest=digest), []
            _descriptions[key] = _read_model(name, digest, shown), shown.get("capabilities") or []
        return _descriptions[key]


def _read_model(name: str, digest: str, shown: Json) -> Model:
    facts = shown.get("model_info") or {}
    family = facts.get("general.architecture", "")
    thinking: Literal["never", "optional", "always"] = "never"
    if "thinking" in (shown.get("capabilities") or []):
        thinking = "always" if family.replace("-", "") == "gptoss" else "optional"
    demo = is_demo(name) or is_demo(facts.get("general.basename", ""))
    model = Model(name=name, digest=digest, thinking=thinking, demo=demo)
    return model.but(context_limit=facts.get(f"{family}.context_length", model.context_limit))
