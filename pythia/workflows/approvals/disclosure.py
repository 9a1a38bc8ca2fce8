"""The guard on every prompt, definition and term that is exported, reported or presented.

The loop checks its own rewrites against development notes alone, and a person can type anything,
so here text is checked against all the notes of the data set, whoever wrote it.
"""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache

from pythia.detectors.detector import AnyDetector, Detector
from pythia.errors import BadInput
from pythia.optimize.verification import patient_text_check
from pythia.store import datasets
from pythia.store.database import transaction
from pythia.store.datasets import Dataset


class Disclosure:
    """Reads nothing until first asked, and the notes only once while they stay the same."""

    def __init__(self, dataset_id: str) -> None:
        self._dataset_id = dataset_id

    def found_in(self, text: str) -> str | None:
        """What the text holds, in words that do not repeat it; None if it is clean."""
        return self._check(text) if text else None

    def shown(self, text: str) -> str:
        found = self.found_in(text)
        return f"[withheld: it holds {found}]" if found else text

    def objection_to(self, detector: AnyDetector) -> str | None:
        concept = detector.concept
        parts = [("its definition", concept.definition)]
        parts += [("one of its terms", term) for term in concept.terms]
        if isinstance(detector, Detector):
            parts.append(("its prompt", detector.prompt.text))
        for part, text in parts:
            if found := self.found_in(text):
                return f"{part} holds {found}"
        return None

    def require_clean(self, detector: AnyDetector) -> None:
        if objection := self.objection_to(detector):
            raise BadInput(
                f"The detector for {detector.concept.name} cannot leave this machine: "
                f"{objection}. Reword that, and validate the detector again."
            )

    @cached_property
    def _check(self) -> Callable[[str], str | None]:
        with transaction():
            dataset = datasets.dataset(self._dataset_id)
            return _check_of(dataset, tuple(datasets.concepts(dataset.id)))


# Notes are only ever added, and a Dataset holds their number, so a kept check is never stale.
@lru_cache(maxsize=1)
def _check_of(dataset: Dataset, concepts: tuple[str, ...]) -> Callable[[str], str | None]:
    return cache(patient_text_check(datasets.notes(dataset.id), concepts).found_in)
