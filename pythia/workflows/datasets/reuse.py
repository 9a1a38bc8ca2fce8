"""Studied notes do not become blind again in another data set, as after mending a label."""

from collections.abc import Collection

from pythia.notes.reading import names
from pythia.store import datasets, splits, validations
from pythia.store.database import transaction
from pythia.workflows.datasets.splitting import unblind

# Stock notes, such as "No complaints", recur between unrelated samples.
_SHARED_BY_CHANCE = 0.1


def no_longer_blind(dataset_id: str, concepts: Collection[str]) -> list[str]:
    with transaction():
        studied = _studied_elsewhere(dataset_id, concepts)
        return [c for c in concepts if c in studied or splits.unblindings(dataset_id, c)]


def carry_over_unblindings(dataset_id: str, concepts: Collection[str]) -> None:
    with transaction():
        for concept, reason in _studied_elsewhere(dataset_id, concepts).items():
            if not splits.unblindings(dataset_id, concept):
                unblind(dataset_id, concept, reason)


def _studied_elsewhere(dataset_id: str, concepts: Collection[str]) -> dict[str, str]:
    dataset, spelt = datasets.dataset(dataset_id), {names.key(each): each for each in concepts}
    if dataset.synthetic:  # the quick example is a part of the shipped one
        return {}
    return {
        spelt[key]: f"{shared:,} of these notes were studied before, in data set {other}."
        for concept, other, shared in validations.validated_elsewhere(dataset_id)
        if (key := names.key(concept)) in spelt and shared > _SHARED_BY_CHANCE * dataset.notes
    }
