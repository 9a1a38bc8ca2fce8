"""Model answers, kept so that no question is ever asked twice."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from pythia.store.database import insert, rows, transaction


class StoredAnswers:
    """An `AnswerStore` that collects answers in memory until its one writer flushes them."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._pending: dict[str, bytes] = {}
        self._guard = threading.Lock()
        self._writing = threading.Lock()

    def get(self, keys: Collection[str]) -> Mapping[str, bytes]:
        # Memory first: an answer that a flush takes away after this line is in the table by then.
        with self._guard:
            found = {key: self._pending[key] for key in keys if key in self._pending}
        if missing := [key for key in keys if key not in found]:
            found.update(_stored(missing))
        return found

    def put(self, key: str, answer: bytes) -> None:
        with self._guard:
            self._pending[key] = answer

    @contextmanager
    def flushing(self) -> Iterator[None]:
        """Write the pending answers in one transaction with whatever else the caller stores."""
        with self._writing:
            with self._guard:
                batch = dict(self._pending)
            with transaction():
                new = [{"key": key, "owner": self._owner, "answer": a} for key, a in batch.items()]
                insert("answers", new)
                yield
            with self._guard:
                for key in batch:
                    del self._pending[key]

    def flush(self) -> None:
        if self._pending:
            with self.flushing():
                pass


def _stored(keys: list[str]) -> list[tuple[str, bytes]]:
    # DuckDB takes in one long string far more quickly than a list.
    query = "SELECT key, answer FROM answers WHERE key IN (SELECT unnest(string_split(?, ',')))"
    return rows(query, ",".join(keys))
