"""Adding notes and labels to a stored data set. Nothing already in it changes."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pythia.errors import BadInput
from pythia.notes.catalogue import concept_for
from pythia.notes.corpus import Labels, Note, Side
from pythia.notes.reading import names
from pythia.notes.reading.reader import Reading
from pythia.notes.splitting import bridging
from pythia.report.wording import counted
from pythia.store import audit, datasets, labels, reviews
from pythia.store.database import transaction
from pythia.store.datasets import Dataset
from pythia.store.splits import Sides
from pythia.workflows.datasets.splitting import current_split, fix_sides, stored_sides
from pythia.workflows.people import current_person


@dataclass(frozen=True)
class Addition:
    dataset: Dataset
    remarks: tuple[str, ...]


def add_to_dataset(dataset_id: str, reading: Reading) -> Addition:
    """All or nothing, and adding the same file twice adds nothing."""
    corpus = reading.corpus
    with transaction():
        stored, sides = datasets.notes(dataset_id), stored_sides(dataset_id)
        _check_open(datasets.dataset(dataset_id), sides)
        id_of = _stored_ids(reading, stored)
        new = _new_notes(corpus.notes, id_of, stored)
        unsafe = {name for dealt in sides.values() for name in bridging([*stored, *new], dealt)}
        added = {note.id: note for note in new if note.id not in unsafe}
        concept_of = _add_concepts(dataset_id, corpus.labels)
        spans = [
            replace(span, note_id=id_of[span.note_id], concept=concept_of[span.concept])
            for span in corpus.spans
            if id_of[span.note_id] in added
        ]
        datasets.add_notes(dataset_id, list(added.values()), spans)
        if sides:  # dealt before the labels are stored, so that no label decides a side
            fix_sides(dataset_id, current_split(dataset_id), list(sides))
        offered = {
            concept_of[concept]: {id_of[n]: v for n, v in given.items() if id_of[n] not in unsafe}
            for concept, given in corpus.labels.items()
        }
        filled, differing = _fill_labels(dataset_id, offered)
        summary = f"Added {counted(len(added), 'note')} and {counted(filled, 'label')}."
        if added or filled:
            audit.record(current_person(), "import", dataset_id, detail=summary)
        dataset = datasets.dataset(dataset_id)
    counts = {
        "Notes that were already there": len(corpus.notes) - len(new),
        "Notes left out, as a patient or an identical text ties them to both the development "
        "and the validation side": len(unsafe),
        "Stored labels that were kept, though the file says otherwise": differing,
    }
    return Addition(dataset, (summary, *(f"{what}: {n:,}." for what, n in counts.items() if n)))


def _check_open(dataset: Dataset, sides: Sides) -> None:
    if dataset.synthetic:
        raise BadInput("The example notes cannot be added to. Import yours as a new data set.")
    if sides and not any(Side.DEVELOPMENT in dealt.values() for dealt in sides.values()):
        raise BadInput(
            "That data set is a sample for validation alone, which further notes would spoil. "
            "Import them as a new data set."
        )


def _stored_ids(reading: Reading, stored: Sequence[Note]) -> dict[str, str]:
    """The id that each note of the file has, or will have, in the data set."""
    notes = reading.corpus.notes
    if reading.columns.id is None:  # row numbers say nothing about which note is which
        known = {(note.text, note.patient, note.date): note.id for note in stored}
        batch = hashlib.sha256(repr([(n.text, n.patient, n.date) for n in notes]).encode())
        return {
            note.id: known.get((note.text, note.patient, note.date))
            or f"{batch.hexdigest()[:6]}-{note.id}"
            for note in notes
        }
    texts = {note.id: note.text for note in stored}
    if clashes := sum(texts.get(note.id, note.text) != note.text for note in notes):
        raise BadInput(
            f'Column "{reading.columns.id}": the data set has another text under '
            f"{counted(clashes, 'id')} of this file. Give the new notes ids of their own, or do "
            "without the id column."
        )
    return {note.id: note.id for note in notes}


def _new_notes(notes: Iterable[Note], id_of: Mapping[str, str], stored: list[Note]) -> list[Note]:
    known = {note.id for note in stored}
    spelt = {names.key(column): column for note in stored for column in note.subgroups}
    return [
        replace(
            note,
            id=id_of[note.id],
            subgroups={spelt.get(names.key(c), c): value for c, value in note.subgroups.items()},
        )
        for note in notes
        if id_of[note.id] not in known
    ]


def _add_concepts(dataset_id: str, wanted: Iterable[str]) -> dict[str, str]:
    """Returns each name as the data set spells it."""
    spelt = {names.key(name): name for name in datasets.concepts(dataset_id)}
    concept_of = {name: spelt.get(names.key(name), name) for name in wanted}
    new = [concept_for(name) for name in concept_of if names.key(name) not in spelt]
    datasets.save_concepts(dataset_id, new)
    return concept_of


def _fill_labels(dataset_id: str, offered: Mapping[str, Labels]) -> tuple[int, int]:
    """Label what is unlabelled, unless reviewers settled on leaving it so.

    Returns how many that was, and how many stored labels differ.
    """
    stored: dict[tuple[str, str], bool | None] = dict.fromkeys(reviews.left_unlabelled(dataset_id))
    for concept, given in labels.labels(dataset_id).items():
        stored |= {(concept, note): label for note, label in given.items()}
    new = {
        concept: {note: label for note, label in given.items() if (concept, note) not in stored}
        for concept, given in offered.items()
    }
    labels.add_labels(dataset_id, new, current_person(), "imported")
    differing = sum(
        stored.get((concept, note), label) != label
        for concept, given in offered.items()
        for note, label in given.items()
    )
    return sum(map(len, new.values())), differing
