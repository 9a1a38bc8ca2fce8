"""A study's notes and labels as they stood when it was planned, one side at a time."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pythia.detectors.checklist import Checklist
from pythia.detectors.evaluation import LabelledNotes
from pythia.notes.corpus import Labels, Note, Partition
from pythia.notes.patient_text import PatientText
from pythia.notes.split import clusters, folds
from pythia.optimize.edits import patient_text_check
from pythia.optimize.specialist import Task
from pythia.stats.strata import Weights
from pythia.store import datasets, labels, splits
from pythia.store.database import transaction
from pythia.store.splits import Partitions
from pythia.store.studies import Plan
from pythia.store.validations import Look
from pythia.workflows.datasets.split import partitions_of

_FOLDS = 5


@dataclass(frozen=True)
class StudyData:
    plan: Plan
    notes: list[Note]
    labels: dict[str, dict[str, bool]]
    partitions: Partitions
    _held_out: dict[str, LabelledNotes] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, plan: Plan, concept: str | None = None) -> Self:
        """With one concept's labels, or with all."""
        with transaction():
            return cls(
                plan,
                datasets.notes(plan.dataset),
                labels.labels(plan.dataset, plan.label_version, concept),
                splits.partitions(plan.dataset, plan.split),
            )

    def on(self, partition: Partition, concept: str) -> tuple[tuple[Note, ...], Labels]:
        """The labelled notes of one side, and their labels alone."""
        partitions, given = partitions_of(self.partitions, concept), self.labels[concept]
        notes = tuple(
            note for note in self.notes if note.id in given and partitions[note.id] is partition
        )
        return notes, {note.id: given[note.id] for note in notes}

    def folds(self, concept: str) -> list[list[str]]:
        return folds(*self.on(Partition.DEVELOPMENT, concept), _FOLDS, self.plan.split.seed)

    def task(self, seed: Checklist) -> Task:
        """All that a search from this detector may see."""
        concept = seed.concept.name
        part = self.labelled(Partition.DEVELOPMENT, concept)
        position = {note.id: index for index, note in enumerate(part.notes)}
        held_out = tuple(tuple(position[name] for name in fold) for fold in self.folds(concept))
        return Task(seed, part, held_out, frozenset(self.plan.sources), self._check)

    def labelled(self, partition: Partition, concept: str) -> LabelledNotes:
        """The notes on which every method of a study is fitted, or judged."""
        if partition is not Partition.VALIDATION:
            return LabelledNotes(*self.on(partition, concept), self._clusters)
        if concept not in self._held_out:  # once, as someone may be labelling meanwhile
            self._held_out[concept] = self._validation_notes(concept)
        return self._held_out[concept]

    def judged_in(self, look: Look) -> LabelledNotes:
        """The very rows of a look, for a method that joins it later."""
        truth = dict(zip(look.validation.note_ids, look.validation.truth, strict=True))
        charts = self._charts(look.concept).values()
        given = {name: truth[row] for ids in charts for row in truth.keys() & ids for name in ids}
        return replace(self._part(given), weights=look.validation.weights)

    def _validation_notes(self, concept: str) -> LabelledNotes:
        """Those with no label in the plan may have one by now. Empty while there are too few."""
        charts, given = self._charts(concept), self.labels[concept]
        sample = None
        if not given.keys() >= charts.keys():
            with transaction():
                given = labels.concept_labels(self.plan.dataset, concept) | given
                sample = splits.sample(
                    self.plan.dataset, self.plan.concept(concept), self.plan.split
                )
        rows = [chart for chart in charts if chart in given]
        if len(rows) == len(charts):
            sample = None
        elif sample:
            rows = sample.counting(rows)
        elif len({given[chart] for chart in rows}) < 2:
            rows = []
        part = self._part({name: given[chart] for chart in rows for name in charts[chart]})
        if sample and rows:
            return replace(part, weights=Weights.of(sample.drawn, rows), drawn_by=sample.detector)
        return part

    def _charts(self, name: str) -> dict[str, list[str]]:
        concept, partitions = self.plan.concept(name), partitions_of(self.partitions, name)
        held_out = (note for note in self.notes if partitions[note.id] is Partition.VALIDATION)
        return concept.charts({note.id: note.patient for note in held_out})

    def _part(self, given: Labels) -> LabelledNotes:
        notes = tuple(note for note in self.notes if note.id in given)
        return LabelledNotes(notes, {note.id: given[note.id] for note in notes}, self._clusters)

    @cached_property
    def _clusters(self) -> dict[str, int]:
        return clusters(self.notes)

    @cached_property
    def _check(self) -> PatientText:
        """Of the notes that are for development in any concept's split."""
        seen = {
            n
            for partitions in self.partitions.values()
            for n, partition in partitions.items()
            if partition is Partition.DEVELOPMENT
        }
        concepts = [seed.concept for seed in self.plan.seeds]
        return patient_text_check([note for note in self.notes if note.id in seen], concepts)
