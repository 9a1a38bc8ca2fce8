"""Storing what a reader read as a data set."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from pythia.notes.catalogue import concept_for
from pythia.notes.corpus import Corpus
from pythia.store import audit, datasets, labels
from pythia.store.database import transaction
from pythia.store.datasets import Dataset
from pythia.workflows.people import current_person

# The example notes are synthetic, however they come in.
_EXAMPLE_ID = "2712560e6d66"


@dataclass(frozen=True)
class Tally:
    present: int
    absent: int
    unlabelled: int

    @classmethod
    def of(cls, given: Collection[bool], notes: int) -> Self:
        return cls(sum(given), absent=len(given) - sum(given), unlabelled=notes - len(given))

    @property
    def prevalence(self) -> float | None:
        labelled = self.present + self.absent
        return self.present / labelled if labelled else None


def import_corpus(corpus: Corpus, name: str, synthetic: bool = False) -> Dataset:
    """All or nothing. The same notes and labels are the same data set, with its split and looks."""
    dataset_id = _identity(corpus)
    with transaction():
        if dataset_id not in {each.id for each in datasets.all_datasets()}:
            datasets.add_dataset(dataset_id, name, synthetic or dataset_id == _EXAMPLE_ID)
            datasets.add_notes(dataset_id, corpus.notes, corpus.spans)
            datasets.save_concepts(dataset_id, [concept_for(each) for each in corpus.labels])
            labels.add_labels(dataset_id, corpus.labels, current_person(), "imported")
            detail = f"{len(corpus.notes)} notes, {len(corpus.labels)} concepts"
            audit.record(current_person(), "import", dataset_id, detail=detail)
        return datasets.dataset(dataset_id)


def tallies(corpus: Corpus) -> dict[str, Tally]:
    return {
        concept: Tally.of(by.values(), len(corpus.notes)) for concept, by in corpus.labels.items()
    }


def stored_tallies(dataset: Dataset) -> dict[str, Tally]:
    with transaction():
        counts, concepts = labels.label_counts(dataset.id), datasets.concepts(dataset.id)
    both = {concept: (counts[concept, True], counts[concept, False]) for concept in concepts}
    return {concept: Tally(*each, dataset.notes - sum(each)) for concept, each in both.items()}


def _identity(corpus: Corpus) -> str:
    digest = hashlib.sha256()
    for note in sorted(corpus.notes, key=lambda note: note.id):
        fields = [note.id, note.text, note.patient, str(note.date), dict(note.subgroups)]
        digest.update(json.dumps(fields, sort_keys=True).encode())
    digest.update(
        json.dumps({c: dict(by) for c, by in corpus.labels.items()}, sort_keys=True).encode()
    )
    digest.update(repr(sorted(map(repr, corpus.spans))).encode())
    return digest.hexdigest()[:12]
