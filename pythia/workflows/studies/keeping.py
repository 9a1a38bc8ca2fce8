"""A clinician's change takes its place in a concept's history, after the loop's own iterations."""

from collections.abc import Sequence

from pythia.optimize.history import Assessment, Iteration, Trial
from pythia.store import iterations
from pythia.store.database import transaction
from pythia.store.studies import Study

_FATE = "Scored on all development notes"


def keep_changes(study: Study, parent: int, result: Assessment, changes: Sequence[str]) -> int:
    """The number of the iteration that holds this detector. None is ever stored twice."""
    if not changes:
        return parent
    concept = result.detector.concept.name
    with transaction():
        history = iterations.history(study.id, concept)
        for earlier in history:
            if earlier.counts and earlier.detector == result.detector:
                return earlier.number
        new = Iteration(
            number=len(history),
            parent=parent,
            by_clinician=True,
            detector=result.detector,
            counts=result.counts,
            unchanged=result.calls == iterations.assessment(study.id, concept, parent).calls,
            trials=tuple(Trial(edit=change, fate=_FATE) for change in changes),
        )
        iterations.add_iterations(study.id, [(new, result)])
    return new.number
