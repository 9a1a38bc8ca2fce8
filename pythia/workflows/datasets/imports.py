"""Storing what was read: as a new data set, or added to one."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pythia.errors import BadInput
from pythia.notes.catalogue import concept_for
from pythia.notes.concept import Concept
from pythia.notes.corpus import Corpus, Labels, Note
from pythia.notes.readers import names
from pythia.notes.readers.cells import visible
from pythia.notes.readers.reader import Reading
from pythia.notes.split import FEWEST, bridging, clusters
from pythia.report.wording import counted
from pythia.store import audit, datasets, labels, reviews, splits
from pythia.store.database import transaction
from pythia.store.datasets import Dataset
from pythia.store.splits import Partitions
from pythia.workflows.datasets.concepts import IMPORTED, share_within_patients
from pythia.workflows.datasets.split import (
    current_split,
    fix_partitions,
    is_review_sample,
    stored_sides,
    unblind,
)
from pythia.workflows.people import current_person

# The example notes are synthetic, however they come in.
_EXAMPLE_ID = "a3a0259f4413"


@dataclass(frozen=True)
class Tally:
    present: int
    absent: int
    unlabelled: int
    unit: str = "note"

    @classmethod
    def of(cls, given: Collection[bool], total: int, unit: str = "note") -> Self:
        return cls(sum(given), len(given) - sum(given), total - len(given), unit)

    @classmethod
    def of_patients(cls, given: Labels, patient_of: Mapping[str, str | None]) -> Self:
        """A note with no patient counts as one."""
        owner = {note: patient or (note,) for note, patient in patient_of.items()}
        by_patient = {owner[note]: label for note, label in given.items()}
        return cls.of(by_patient.values(), len(set(owner.values())), "patient")

    @property
    def prevalence(self) -> float | None:
        labelled = self.present + self.absent
        return self.present / labelled if labelled else None


@dataclass(frozen=True)
class Addition:
    dataset: Dataset
    remarks: tuple[str, ...]


def tallies(corpus: Corpus) -> dict[str, Tally]:
    patient_of = {note.id: note.patient for note in corpus.notes}
    return {
        concept: Tally.of_patients(given, patient_of)
        if concept in corpus.by_patient
        else Tally.of(given.values(), len(corpus.notes))
        for concept, given in corpus.labels.items()
    }


def stored_tallies(dataset: Dataset) -> dict[str, Tally]:
    found = {}
    with transaction():
        counts = labels.label_counts(dataset.id)
        for name, concept in datasets.concepts(dataset.id).items():
            if concept.unit == "patient":
                given = labels.concept_labels(dataset.id, name)
                found[name] = Tally.of_patients(given, datasets.patients(dataset.id))
            else:
                present, absent = counts[name, True], counts[name, False]
                found[name] = Tally(present, absent, dataset.notes - present - absent)
    return found


def import_corpus(corpus: Corpus, name: str, synthetic: bool = False) -> Dataset:
    """All or nothing. The same notes and labels are the same data set, with its split and looks."""
    dataset_id = _identity(corpus)
    with transaction():
        is_new = dataset_id not in {each.id for each in datasets.all_datasets()}
        if is_new:
            datasets.add_dataset(dataset_id, name, synthetic or dataset_id == _EXAMPLE_ID)
        # A concept that was renamed or removed since comes back, as the file has it.
        known = datasets.concepts(dataset_id)
        new = {concept: given for concept, given in corpus.labels.items() if concept not in known}
        if is_new or new:
            spans = [span for span in corpus.spans if span.concept not in known]
            datasets.add_notes(dataset_id, corpus.notes if is_new else (), spans)
            datasets.save_concepts(dataset_id, [_concept(each, corpus) for each in new])
            _store_labels(dataset_id, new, corpus.origins)
            detail = f"{len(corpus.notes)} notes, {len(new)} concepts"
            audit.record(current_person(), "import", dataset_id, detail=detail)
        return datasets.dataset(dataset_id)


def add_to_dataset(dataset_id: str, reading: Reading) -> Addition:
    """Add notes, labels, or the patients and dates that stored notes lack. Nothing is overwritten.

    All or nothing, and adding the same file twice adds nothing.
    """
    corpus = reading.corpus
    with transaction():
        stored, partitions = datasets.notes(dataset_id), stored_sides(dataset_id)
        id_of = _stored_ids(reading, stored)
        offered_notes = _as_stored(corpus.notes, id_of, stored)
        described = [d for n in stored if (d := _described(n, offered_notes.get(n.id, n))) != n]
        other_patient = sum(
            n.patient is not None and offered_notes.get(n.id, n).patient not in (n.patient, None)
            for n in stored
        )
        by_id = {note.id: note for note in (*stored, *described)}
        new = [note for note in offered_notes.values() if note.id not in by_id]
        _check_open(datasets.dataset(dataset_id), partitions if new else {})
        datasets.describe_notes(dataset_id, described)
        leak = _mend_split(dataset_id, list(by_id.values()), partitions) if described else None
        partitions = stored_sides(dataset_id)

        everything = [*by_id.values(), *new]
        unsafe = {
            name for assigned in partitions.values() for name in bridging(everything, assigned)
        }
        added = [note for note in new if note.id not in unsafe]
        datasets.add_notes(dataset_id, added)
        if partitions:  # dealt before the labels are stored, so that no label decides a side
            fix_partitions(dataset_id, current_split(dataset_id), list(partitions))
        safe_ids = {old: name for old, name in id_of.items() if name not in unsafe}
        filled, differing = _add_labels(dataset_id, corpus, safe_ids)
        summary = f"Added {counted(len(added), 'note')} and {counted(filled, 'label')}."
        if added or filled or described:
            audit.record(current_person(), "import", dataset_id, detail=summary)
        dataset = datasets.dataset(dataset_id)
    counts = {
        "Notes that were already there": len(corpus.notes) - len(new) if reading.has_notes else 0,
        "Stored notes that were given a patient, a date or a subgroup": len(described),
        "Stored patient ids that were kept, though the file says otherwise": other_patient,
        "Notes left out, as a patient or an identical text ties them to both the development "
        "and the validation side": len(unsafe),
        "Stored labels that were kept, though the file says otherwise": differing,
    }
    told = (summary, leak, *(f"{what}: {n:,}." for what, n in counts.items() if n))
    return Addition(dataset, tuple(filter(None, told)))


def _concept(name: str, corpus: Corpus) -> Concept:
    return concept_for(name).but(unit="patient" if name in corpus.by_patient else "note")


def _store_labels(dataset_id: str, new: Mapping[str, Labels], origins: Mapping[str, str]) -> None:
    for origin in dict.fromkeys(map(origins.get, new)):
        alike = {concept: given for concept, given in new.items() if origins.get(concept) == origin}
        why = f"{IMPORTED} from {origin}" if origin else IMPORTED
        labels.add_labels(dataset_id, alike, current_person(), why)


def _identity(corpus: Corpus) -> str:
    digest = hashlib.sha256()
    for note in sorted(corpus.notes, key=lambda note: note.id):
        fields = [note.id, note.text, note.patient, str(note.date), dict(note.subgroups)]
        digest.update(json.dumps(fields, sort_keys=True).encode())
    digest.update(
        json.dumps({c: dict(by) for c, by in corpus.labels.items()}, sort_keys=True).encode()
    )
    digest.update(repr(sorted(map(repr, corpus.spans))).encode())
    digest.update("\0".join(sorted(corpus.by_patient)).encode())
    return digest.hexdigest()[:12]


def _check_open(dataset: Dataset, partitions: Partitions) -> None:
    if dataset.synthetic:
        raise BadInput("The example notes cannot be added to. Import yours as a new data set.")
    if is_review_sample(partitions):
        raise BadInput(
            "That data set is a sample for validation alone, which further notes would spoil. "
            "Import them as a new data set."
        )


def _stored_ids(reading: Reading, stored: Sequence[Note]) -> dict[str, str]:
    """The id that each note of the file has, or will have, in the data set."""
    notes = reading.corpus.notes
    if (
        reading.has_notes and reading.columns.id is None
    ):  # row numbers say nothing about which note is which
        known = {(visible(note.text), note.patient, note.date): note.id for note in stored}
        batch = hashlib.sha256(repr([(n.text, n.patient, n.date) for n in notes]).encode())
        return {
            note.id: known.get((note.text, note.patient, note.date))
            or f"{batch.hexdigest()[:6]}-{note.id}"
            for note in notes
        }
    texts = {note.id: note.text for note in stored}
    # An earlier release stored markup as it came.
    changed = (note for note in notes if texts.get(note.id, note.text) != note.text)
    if clashes := sum(visible(texts[note.id]) != note.text for note in changed):
        raise BadInput(
            f'Column "{reading.columns.id}": the data set has another text under '
            f"{counted(clashes, 'id')} of this file. Give the new notes ids of their own, or do "
            "without the id column."
        )
    return {note.id: note.id for note in notes}


def _as_stored(
    notes: Iterable[Note], id_of: Mapping[str, str], stored: Sequence[Note]
) -> dict[str, Note]:
    """With the data set's ids, and its spelling of subgroups."""
    spelt = {names.key(column): column for note in stored for column in note.subgroups}
    return {
        id_of[note.id]: replace(
            note,
            id=id_of[note.id],
            subgroups={spelt.get(names.key(c), c): value for c, value in note.subgroups.items()},
        )
        for note in notes
    }


def _described(stored: Note, offered: Note) -> Note:
    return replace(
        stored,
        patient=stored.patient or offered.patient,
        date=stored.date or offered.date,
        subgroups={**offered.subgroups, **stored.subgroups},
    )


def _mend_split(dataset_id: str, notes: Sequence[Note], partitions: Partitions) -> str | None:
    """Where patients turn out to be on both sides, say so on every result, and split again."""
    cluster_of = clusters(notes)
    torn: set[int] = set()
    for assigned in partitions.values():
        one, other = (
            {cluster_of[n] for n in assigned if assigned[n] is partition} for partition in FEWEST
        )
        torn |= one & other
    if not torn:
        return None
    patients = {note.patient for note in notes if note.patient and cluster_of[note.id] in torn}
    reason = (
        f"Patient ids were added, and showed {counted(len(patients), 'patient')} to have notes on "
        "both the development and the validation side. Earlier results may be too good."
    )
    unblind(dataset_id, None, reason)
    seed = max(split.seed for split in splits.splits(dataset_id)) + 1
    fix_partitions(dataset_id, current_split(dataset_id).but(seed=seed), list(partitions))
    return f"{reason} The notes have been split again, by patient, for later studies."


def _add_labels(dataset_id: str, corpus: Corpus, id_of: Mapping[str, str]) -> tuple[int, int]:
    """Label what is unlabelled, unless reviewers settled on leaving it so.

    Returns how many that was, and how many stored labels differ.
    """
    concepts = _add_concepts(dataset_id, corpus)
    share_within_patients(dataset_id)  # a patient's stored label outranks the file's
    stored: dict[tuple[str, str], bool | None] = dict.fromkeys(reviews.left_unlabelled(dataset_id))
    for name, given in labels.labels(dataset_id).items():
        stored |= {(name, note): label for note, label in given.items()}
    new: dict[str, dict[str, bool]] = {}
    differing = 0
    for theirs, name in concepts.items():
        offered = {id_of[n]: label for n, label in corpus.labels[theirs].items() if n in id_of}
        new[name] = {note: label for note, label in offered.items() if (name, note) not in stored}
        differing += sum(stored.get((name, n), label) != label for n, label in offered.items())
    _store_labels(dataset_id, new, {concepts[c]: origin for c, origin in corpus.origins.items()})
    share_within_patients(dataset_id)
    spans = [
        replace(span, note_id=id_of[span.note_id], concept=concepts[span.concept])
        for span in corpus.spans
        if id_of.get(span.note_id) in new[concepts[span.concept]]
    ]
    datasets.add_notes(dataset_id, (), spans)
    return sum(map(len, new.values())), differing


def _add_concepts(dataset_id: str, corpus: Corpus) -> dict[str, str]:
    """Returns each name as the data set spells it."""
    known = {names.key(name): concept for name, concept in datasets.concepts(dataset_id).items()}
    found = {name: known.get(names.key(name)) or _concept(name, corpus) for name in corpus.labels}
    for name in corpus.by_patient:
        if found[name].unit == "note" and labels.concept_labels(dataset_id, found[name].name):
            raise BadInput(
                f'"{name}" is labelled by note in the data set, but by patient in this file. Make '
                "them agree, or name the file's concept differently (--labels-by, --rename)."
            )
        found[name] = found[name].but(unit="patient")
    datasets.save_concepts(dataset_id, list(found.values()))
    return {name: concept.name for name, concept in found.items()}
