"""Model answers, kept so that no question is ever asked twice."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

import pyarrow
from cachetools import LRUCache

from pythia.store.database import insert_columns, rows, transaction

# In bytes. To merge rows that are any longer, DuckDB needs five times their size in memory.
_PART = 4000
# A study asks for the same answers round after round, and each look in the store opens it.
_RECENT_BYTES = 32_000_000
_BYTES_PER_ENTRY = 400
# DuckDB takes in one long string far more quickly than a list.
_AMONG_KEYS = "key IN (SELECT unnest(string_split(?, ',')))"


class StoredAnswers:
    """An `AnswerStore` that collects answers in memory until its one writer flushes them."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._pending: dict[str, bytes] = {}
        self._recent = LRUCache[str, bytes](_RECENT_BYTES, _weight)
        self._guard = threading.Lock()
        self._writing = threading.Lock()

    def get(self, keys: Collection[str]) -> Mapping[str, bytes]:
        # Memory first: an answer that a flush takes away after this line is in the table by then.
        with self._guard:
            found = {key: self._recent[key] for key in keys if key in self._recent}
            found |= {key: self._pending[key] for key in keys if key in self._pending}
        if missing := [key for key in keys if key not in found]:
            stored = _stored(_AMONG_KEYS, ",".join(missing))
            with self._guard:
                self._remember(stored)
            found |= stored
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
            new = [
                {"key": key, "owner": self._owner, "part": number, "answer": part}
                for key, answer in batch.items()
                for number, part in enumerate(_parts(answer))
            ]
            # The first table loads pandas, which nobody should have to wait for at the lock.
            columns = pyarrow.Table.from_pylist(new)
            with transaction():
                insert_columns("answers", columns)
                yield
            with self._guard:
                self._remember(batch)
                for key in batch:
                    del self._pending[key]

    def flush(self) -> None:
        if self._pending:
            with self.flushing():
                pass

    def _remember(self, answers: Mapping[str, bytes]) -> None:
        self._recent.update({k: a for k, a in answers.items() if _weight(a) <= _RECENT_BYTES})


def answers_under(prefix: str) -> dict[str, bytes]:
    return _stored("starts_with(key, ?)", prefix)


def _stored(condition: str, parameter: str) -> dict[str, bytes]:
    query = f"SELECT key, owner, part, answer FROM answers WHERE {condition}"
    # Two data sets may each have an answer to one question.
    copies: dict[tuple[str, str], dict[int, bytes]] = defaultdict(dict)
    for key, owner, number, part in rows(query, parameter):
        copies[key, owner][number] = part
    return {key: b"".join(parts[n] for n in sorted(parts)) for (key, _), parts in copies.items()}


def _weight(answer: bytes) -> int:
    return len(answer) + _BYTES_PER_ENTRY


def _parts(answer: bytes) -> list[bytes]:
    return [answer[start : start + _PART] for start in range(0, len(answer) or 1, _PART)]
