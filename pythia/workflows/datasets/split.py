"""A data set's stored split: made once, and extended but never changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date

from pythia.notes.corpus import Labels, Note, Partition
from pythia.notes.readers import names
from pythia.notes.split import VALIDATION_SHARE, hold_out, split_notes
from pythia.store import audit, datasets, labels, splits, validations
from pythia.store.database import transaction
from pythia.store.splits import SHARED, Partitions, Split
from pythia.workflows.people import current_person


def current_split(dataset_id: str) -> Split:
    assigned = splits.splits(dataset_id)
    return assigned[-1] if assigned else Split()


def parts_to_hold_out(dataset_id: str) -> tuple[date | None, date | None, dict[str, list[str]]]:
    """The first date, the one from which the latest quarter runs, and each subgroup's values."""
    notes = datasets.notes(dataset_id)
    dates: Sequence[date | None] = sorted(note.date for note in notes if note.date) or (None,)
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for note in notes:
        for name, value in note.subgroups.items():
            values[name][value] += 1
    groups = {name: [v for v, _ in its.most_common() if v] for name, its in values.items()}
    late = dates[int(len(dates) * (1 - VALIDATION_SHARE))]
    return dates[0], late, {name: its for name, its in groups.items() if len(its) > 1}


def would_unblind(dataset_id: str, split: Split) -> bool:
    """Whether this split would be a new one, which moves validation notes into development."""
    assigned = splits.splits(dataset_id)
    return bool(assigned) and split not in assigned


def partitions_of(partitions: Partitions, concept: str) -> dict[str, Partition]:
    return partitions.get(SHARED) or partitions[concept]


def stored_sides(dataset_id: str) -> Partitions:
    with transaction():
        return splits.partitions(dataset_id, current_split(dataset_id))


def is_review_sample(partitions: Partitions) -> bool:
    """Such notes were drawn for validation alone."""
    return bool(partitions) and not any(
        Partition.DEVELOPMENT in assigned.values() for assigned in partitions.values()
    )


def concept_sides(dataset_id: str, concept: str) -> dict[str, Partition]:
    """Each note's partition: as stored, or else as `fix_partitions` would assign it now."""
    with transaction():
        if known := partitions_of(stored_sides(dataset_id), concept):
            return known
        split = current_split(dataset_id)
        notes, given = datasets.notes(dataset_id), labels.labels(dataset_id)
    return partitions_of(completed({}, split, notes, given, [concept]), concept)


def completed(
    stored: Partitions,
    split: Split,
    notes: Sequence[Note],
    by_concept: Mapping[str, Labels],
    concepts: Collection[str],
    whole_patients: bool = False,
) -> Partitions:
    """The stored partitions, with one assigned for each note that has none. Nothing is stored."""
    if not split.is_random:
        return {SHARED: hold_out(notes, split.kind, whole_patients, stored.get(SHARED, {}))}
    strata = (
        {SHARED: by_concept}
        if split.kind == "shared"
        else {concept: {concept: by_concept.get(concept, {})} for concept in concepts}
    )
    return {
        key: known
        if len(known := stored.get(key, {})) == len(notes)
        else split_notes(notes, stratum, split.seed, known)
        for key, stratum in strata.items()
    }


def is_by_patient(dataset_id: str) -> bool:
    return any(each.unit == "patient" for each in datasets.concepts(dataset_id).values())


def fix_partitions(dataset_id: str, split: Split, concepts: Collection[str]) -> Partitions:
    """Give every note a partition for good."""
    with transaction():
        if would_unblind(dataset_id, split):
            unblind(dataset_id, None, f"A new split was dealt ({split.kind}, seed {split.seed}).")
        if split not in splits.splits(dataset_id):
            splits.add_split(dataset_id, split)
        stored = splits.partitions(dataset_id, split)
        notes, given = datasets.notes(dataset_id), labels.labels(dataset_id)
        partitions = completed(stored, split, notes, given, concepts, is_by_patient(dataset_id))
        new = {
            key: {note: partition for note, partition in by_note.items() if note not in stored[key]}
            for key, by_note in partitions.items()
        }
        splits.add_partitions(dataset_id, split, new)
    return partitions


def fix_current_sides(dataset_id: str, concept: str) -> None:
    with transaction():
        if not partitions_of(stored_sides(dataset_id), concept):
            fix_partitions(dataset_id, current_split(dataset_id), [concept])


def unblind(dataset_id: str, concept: str | None, reason: str) -> None:
    with transaction():
        splits.add_unblinding(dataset_id, concept, reason, current_person())
        audit.record(current_person(), "unblinding", dataset_id, concept or "", reason)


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
