"""One set-up at a time, whose progress any process can see."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from pythia.models import private
from pythia.values import Value

OnProgress = Callable[[str, float | None], None]


class SetupProgress(Value):
    step: str = "Looking for Ollama"
    fraction: float | None = None


@contextmanager
def sole_setup(on_progress: OnProgress) -> Iterator[OnProgress]:
    """Yields a way to report progress. While another set-up runs, its progress is passed on."""

    def report(step: str, fraction: float | None) -> None:
        _file().write_text(SetupProgress(step=step, fraction=fraction).model_dump_json())
        on_progress(step, fraction)

    lock = _lock()
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            other = _last_report()
            on_progress(other.step, other.fraction)
    try:
        _file().write_text("{}")
        yield report
    finally:
        lock.release()


def setup_under_way() -> SetupProgress | None:
    try:
        # Another look like this one holds the lock too, but only for an instant.
        with _lock().acquire(timeout=0.02, poll_interval=0.01):
            return None
    except Timeout:
        return _last_report()


def _last_report() -> SetupProgress:
    with suppress(OSError, ValidationError):  # It is being written just now.
        return SetupProgress.model_validate_json(_file().read_bytes())
    return SetupProgress()


def _lock() -> FileLock:
    return FileLock(private.folder() / "setup.lock")


def _file() -> Path:
    return private.folder() / "setup.json"
