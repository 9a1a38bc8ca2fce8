"""A study's notes and labels as they stood when it was planned, one side at a time."""

from dataclasses import dataclass
from typing import Self

from pythia.notes.corpus import Labels, Note, Side
from pythia.notes.splitting import folds
from pythia.optimize.task import Task
from pythia.store import datasets, labels, splits
from pythia.store.database import transaction
from pythia.store.splits import Sides
from pythia.store.studies import Plan
from pythia.workflows.datasets.splitting import sides_of

_FOLDS = 5


@dataclass(frozen=True)
class Material:
    plan: Plan
    notes: list[Note]
    labels: dict[str, dict[str, bool]]
    sides: Sides

    @classmethod
    def of(cls, plan: Plan, concept: str | None = None) -> Self:
        """With one concept's labels, or with all."""
        with transaction():
            return cls(
                plan,
                datasets.notes(plan.dataset),
                labels.labels(plan.dataset, plan.label_version, concept),
                splits.sides(plan.dataset, plan.split),
            )

    def on(self, side: Side, concept: str) -> tuple[tuple[Note, ...], Labels]:
        """The labelled notes of one side, and their labels alone."""
        sides, given = sides_of(self.sides, concept), self.labels[concept]
        notes = tuple(note for note in self.notes if note.id in given and sides[note.id] is side)
        return notes, {note.id: given[note.id] for note in notes}

    def folds(self, concept: str) -> list[list[str]]:
        return folds(*self.on(Side.DEVELOPMENT, concept), _FOLDS, self.plan.split.seed)

    def task(self, concept: str) -> Task:
        notes, given = self.on(Side.DEVELOPMENT, concept)
        position = {note.id: index for index, note in enumerate(notes)}
        return Task(
            seed=self.plan.seeds[self.plan.concepts.index(concept)],
            notes=notes,
            truth=tuple(given.values()),
            folds=tuple(tuple(position[name] for name in fold) for fold in self.folds(concept)),
            sources=frozenset(self.plan.sources),
        )
