"""Changing the installation's settings from the app."""

import re
from collections.abc import Sequence

from filelock import FileLock

from pythia.errors import BadInput, ModelUnavailable
from pythia.models import private
from pythia.models.address import host_of
from pythia.models.connection import stop_private_server
from pythia.models.setup_progress import setup_under_way
from pythia.paths import home
from pythia.settings import load_settings, save_settings
from pythia.store import audit
from pythia.workflows.jobs.queue import jobs_of
from pythia.workflows.people import current_person


def set_presentation_mode(on: bool) -> None:
    _change(presentation_mode=on)


def set_speed(parallel_requests: int, model_threads: int | None) -> None:
    # Pythia's own Ollama reads its number of slots as it starts, which it does when next needed.
    restart = parallel_requests != load_settings().parallel_requests and private.program()
    if restart and (setup_under_way() or any(job.active for job in jobs_of())):
        raise BadInput(
            "Nothing was changed: Ollama must restart for this, and it is at work. Stop the work "
            "on the Home page, or wait until it ends."
        )
    _change(parallel_requests=parallel_requests, model_threads=model_threads)
    if restart:
        stop_private_server()


def set_access(ollama_hosts: Sequence[str], people: Sequence[str]) -> None:
    """Where notes may go, and who may get in. The audit trail records each change."""
    for person in people:
        if not re.fullmatch(r"[^@\s]+@[^@\s]+", person):
            raise BadInput(f"{person} is not an e-mail address, so nothing was changed.")
    wanted = {"allowed_ollama_hosts": map(_host, ollama_hosts), "allowed_people": iter(people)}
    lists = {name: tuple(dict.fromkeys(entries)) for name, entries in wanted.items()}
    before = load_settings()
    _change(**lists)
    for name, entries in lists.items():
        if entries != getattr(before, name):
            audit.record(current_person(), "settings", "", name, ", ".join(entries) or "none")


def _host(address: str) -> str:
    try:
        if re.fullmatch(r"[\w.:-]+", host := host_of(address)):
            return host
    except ModelUnavailable:
        pass
    raise BadInput(f"{address} is not a host name like gpu.example.org, so nothing was changed.")


def _change(**changes: object) -> None:
    # Two tabs must not undo each other's changes.
    with FileLock(home() / "settings.lock"):
        save_settings(load_settings().but(**changes))
