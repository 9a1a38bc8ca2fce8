"""Which note to label next. No detector is asked, so there is no wait and no hint of its answer."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from pythia.detectors.context.mentions import Status, find_mentions
from pythia.notes.concept import Concept
from pythia.notes.corpus import Labels, Note

# Every third note mentions the concept without affirming it: there the definition is tested,
# and a detector learns what not to flag.
_DOUBT_EVERY = 3
# Against a resemblance between -1 and 1, this puts the mentions that say most first.
_PROMISE = {
    Status.AFFIRMED: 4.0,
    Status.PAST: 0.05,
    Status.HYPOTHETICAL: 0.02,
    Status.OTHER_PERSON: 0.0,
    Status.DENIED: 0.0,
}


def first_at_random(waiting: Iterable[str], seed: str) -> str:
    """A fixed shuffle, so that a refresh or an undo does not draw again."""
    return min(waiting, key=lambda note: hashlib.sha256(f"{seed} {note}".encode()).digest())


class Prospects:
    """Development notes, ranked by their terms and their likeness to the cases found so far."""

    def __init__(self, notes: Sequence[Note], concept: Concept) -> None:
        # Importing scikit-learn takes a second, which the other stages need not wait for.
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._row_of = {note.id: row for row, note in enumerate(notes)}
        said = [{m.status for m in find_mentions(note.text, concept.terms)} for note in notes]
        self._promise = np.array([max(map(_PROMISE.__getitem__, s), default=0.0) for s in said])
        self._doubtful = np.array([bool(s) and Status.AFFIRMED not in s for s in said])
        description = " ".join([concept.name, concept.definition, *concept.terms])
        words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|\S", dtype=np.float32)
        # The last row is the description, which stands in for a case until there is one.
        self._vectors = words.fit_transform([*(note.text for note in notes), description])

    def best(self, waiting: Sequence[str], labels: Labels) -> str:
        known = {self._row_of[note]: labels[note] for note in labels.keys() & self._row_of.keys()}
        rows = np.array([self._row_of[note] for note in waiting])
        promise = self._promise[rows] + self._resemblance(known)[rows]
        doubtful = self._doubtful[rows]
        if len(known) % _DOUBT_EVERY == _DOUBT_EVERY - 1 and doubtful.any():
            promise[~doubtful] = -np.inf
        return waiting[int(promise.argmax())]

    def _resemblance(self, known: dict[int, bool]) -> np.ndarray:
        """Rocchio's score: likeness to the average case, less that to the average other note."""
        cases = [-1, *sorted(row for row, present in known.items() if present)]
        direction = self._vectors[cases].mean(axis=0)
        if others := sorted(row for row, present in known.items() if not present):
            direction -= self._vectors[others].mean(axis=0)
        return np.asarray(self._vectors @ direction.T).ravel()
