"""Ollama's client, closed to leaks and patient with faults."""

import json
import os
import re
import ssl
import threading
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import httpx
import ollama
import tenacity

from pythia.errors import ModelUnavailable

RETRY_SECONDS = 30.0
# A request waits in Ollama's queue and is then answered, perhaps by a thinking model on a CPU.
ANSWER_SECONDS = 1200.0
LOOK_UP_SECONDS = 10.0

Json = dict[str, Any]
_T = TypeVar("_T")
_parsed = cache(httpx.URL)
_FAULTS = (ollama.ResponseError, httpx.RequestError, ConnectionError, json.JSONDecodeError)
_TOO_LONG = re.compile(r"exceed.{0,40}context|context.{0,40}exceed|(prompt|input).{0,20}too long")


class TooLong(ModelUnavailable):
    """The request does not fit the model's context."""


class Client(ollama.Client):
    def __init__(self, url: str) -> None:
        self._transport = httpx.HTTPTransport(
            verify=_system_certificates(),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
        )
        super().__init__(
            url,
            trust_env=False,  # Otherwise even requests to this machine go through HTTP_PROXY.
            follow_redirects=False,
            timeout=httpx.Timeout(ANSWER_SECONDS, connect=3),
            transport=self._transport,
        )
        self._client.headers.pop("authorization", None)
        weakref.finalize(self, self._client.close)
        self.url = url

    def send(self, path: str, body: Json | None = None, seconds: float | None = None) -> Json:
        """Plain JSON both ways: the typed methods drop `truncate`, `shift` and `remote_host`."""
        method = "GET" if body is None else "POST"
        timeout = httpx.Timeout(seconds or ANSWER_SECONDS, connect=3)
        request = httpx.Request(
            method,
            _parsed(self.url + path),
            headers=self._client.headers,
            json=body,
            extensions={"timeout": timeout.as_dict()},
        )
        # The client's care for cookies and redirects would double the time between two requests.
        response = self._transport.handle_request(request)
        content = response.read()
        if not response.is_success:
            raise ollama.ResponseError(response.text, response.status_code)
        answer: Json = json.loads(content)
        return answer

    def try_once(self, path: str, body: Json | None = None) -> Json | None:
        try:
            return self.send(path, body, LOOK_UP_SECONDS)
        except _FAULTS:
            return None

    def patiently(
        self, call: Callable[[], _T], model: str = "", cancel: threading.Event | None = None
    ) -> _T:
        """Ride out a busy or restarting server; then say what is wrong."""
        seconds = float(os.environ.get("PYTHIA_RETRY_SECONDS") or RETRY_SECONDS)
        # A call that fails after a long wait still deserves a second try.
        out_of_time = tenacity.stop_after_delay(seconds) & tenacity.stop_after_attempt(2)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=out_of_time | tenacity.stop_when_event_set(cancel or threading.Event()),
            wait=tenacity.wait_exponential(multiplier=seconds / 300, max=seconds / 10),
            reraise=True,
        )
        try:
            return retrying(call)
        except _FAULTS as fault:
            problem = self._explain(fault, model)
        # Raised out here so that no traceback carries the server's words, which may quote a note.
        raise problem

    def _explain(self, fault: Exception, model: str) -> ModelUnavailable:
        if not isinstance(fault, ollama.ResponseError):
            return ModelUnavailable(
                f"Ollama at {self.url} is not answering: check that it is running, then try again."
            )
        if _is_too_long(fault):
            return TooLong(f"A text is too long for {model}: choose a model that reads more.")
        if fault.status_code == httpx.codes.NOT_FOUND and model:
            return ModelUnavailable(
                f"{model} is no longer installed in Ollama: install it again, then try again."
            )
        if "memory" in str(fault.error).lower():
            return ModelUnavailable(
                "Ollama has too little memory for the model: close other programs or choose a "
                "smaller model, then try again."
            )
        return ModelUnavailable(
            f"Ollama at {self.url} is busy or failing (error {fault.status_code}): "
            "restart it, then try again."
        )


def _may_pass(fault: BaseException) -> bool:
    if isinstance(fault, ollama.ResponseError):
        busy = fault.status_code >= 500 or fault.status_code == httpx.codes.TOO_MANY_REQUESTS
        return busy and not _is_too_long(fault)
    return isinstance(fault, _FAULTS)


def _is_too_long(fault: ollama.ResponseError) -> bool:
    return bool(_TOO_LONG.search(str(fault.error).lower()))


@cache
def _system_certificates() -> ssl.SSLContext:
    """An institution's own authority is in the system's store; loading it is slow, so once."""
    return ssl.create_default_context()
