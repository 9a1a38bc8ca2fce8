"""Labelling one concept: how far it has come, what to show next, an answer, and taking it back.

A chart is what one label is about: a note or, where the concept's unit is the patient, all of a
patient's notes. It goes by the id of its first note.
"""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from pythia.detectors.context import Status, find_mentions
from pythia.errors import BadInput
from pythia.notes.concept import Concept
from pythia.notes.corpus import Labels, Note, Partition
from pythia.stats.counts import Counts
from pythia.stats.strata import by_lot
from pythia.store import audit, datasets, labels, reviews, splits
from pythia.store.database import transaction
from pythia.store.datasets import Dataset
from pythia.store.reviews import Review, Stage
from pythia.store.splits import ValidationSample
from pythia.workflows.corrections import change_label, change_would_unblind
from pythia.workflows.datasets.imports import Tally
from pythia.workflows.datasets.split import concept_sides, current_split, fix_current_sides
from pythia.workflows.people import current_person

ANSWER_WORDS = {True: "present", False: "absent", None: "unsure"}
# The stages at which a chart gets its first label.
SIDE_OF = {Stage.DEVELOPMENT: Partition.DEVELOPMENT, Stage.VALIDATION: Partition.VALIDATION}

# Against a resemblance between -1 and 1, this puts the mentions that say most first.
_PROMISE = {Status.AFFIRMED: 4.0, Status.UNCLEAR: 0.5, Status.PAST: 0.05, Status.HYPOTHETICAL: 0.02}
# A draft's score, from 0 to 1, takes the place of that. A sure one comes before any term.
_DRAFT_PROMISE = 6.0


@dataclass(frozen=True)
class Ledger:
    """Where the labelling of one concept stands. All of it is by chart."""

    concept: Concept
    charts: Mapping[str, Sequence[str]]
    labels: Labels
    partitions: dict[str, Partition]
    reviews: list[Review]
    sample: ValidationSample | None

    @classmethod
    def of(cls, dataset_id: str, name: str) -> Self:
        with transaction():
            concept = datasets.concepts(dataset_id)[name]
            charts = concept.charts(datasets.patients(dataset_id))
            given, partitions = (
                labels.concept_labels(dataset_id, name),
                concept_sides(dataset_id, name),
            )
            return cls(
                concept,
                charts,
                {chart: given[chart] for chart in charts if chart in given},
                {chart: partitions[chart] for chart in charts},
                [each for each in reviews.reviews(dataset_id, name) if each.note in charts],
                splits.sample(dataset_id, concept, current_split(dataset_id)),
            )

    def on(self, partition: Partition) -> list[str]:
        return sorted(
            chart for chart, its_partition in self.partitions.items() if its_partition is partition
        )

    def goal(self, stage: Stage) -> list[str]:
        """All that is to get a first label at this stage."""
        if stage is Stage.VALIDATION and self.sample:
            return [
                name for each in self.sample.drawn for name in each.drawn if name in self.charts
            ]
        return self.on(SIDE_OF[stage])

    def tally(self, stage: Stage) -> Tally:
        goal = self.goal(stage)
        given = [self.labels[chart] for chart in goal if chart in self.labels]
        return Tally.of(given, len(goal), self.concept.unit)

    def reviewed(self, *stages: Stage) -> dict[str, Review]:
        return {review.note: review for review in self.reviews if review.stage in stages}

    def waiting(self, stage: Stage, reviewer: str = "") -> list[str]:
        if stage is Stage.SETTLING:
            return list(self.doubts())
        if stage is Stage.SECOND:
            own = {review.note for review in self.reviews if _is_by(review, reviewer)}
            seen = self.reviewed(Stage.SECOND, Stage.SETTLING).keys() | own
            return [chart for chart in self.labels if chart not in seen]
        seen = self.labels.keys() | self.reviewed(*Stage).keys()
        return [chart for chart in self.goal(stage) if chart not in seen]

    @property
    def first_open_stage(self) -> Stage:
        order = (Stage.VALIDATION,) if self.sample else (*SIDE_OF, Stage.SETTLING)
        return next(filter(self.waiting, order), order[0] if self.sample else Stage.SECOND)

    def doubts(self) -> dict[str, Review]:
        """The unsettled charts, each with the review that was unsure or differs from its label."""

        def is_open(review: Review) -> bool:
            label = self.labels.get(review.note)
            if review.stage is Stage.SECOND:
                return label is not None and label != review.answer
            return label is None and review.stage is not Stage.SETTLING

        return {chart: each for chart, each in self.reviewed(*Stage).items() if is_open(each)}

    def paired(self) -> Counts:
        """Second answers against the labels as they were then, so settling cannot raise kappa."""
        second = self.reviewed(Stage.SECOND).values()
        return Counts.of([bool(r.label_before) for r in second], [r.answer for r in second])

    def last_review(self, stage: Stage, reviewer: str) -> Review | None:
        """The one to undo: the reviewer's latest on which nothing has been built since."""
        latest = self.reviewed(*Stage)
        own = (r for r in reversed(self.reviews) if r.stage is stage and _is_by(r, reviewer))
        stands = (r for r in own if stage is Stage.SECOND or self.labels.get(r.note) == r.answer)
        return next((review for review in stands if latest[review.note] is review), None)


@dataclass(frozen=True)
class Sitting:
    """One reviewer's work at one stage."""

    dataset: Dataset
    concept: Concept
    stage: Stage
    reviewer: str

    def next_chart(self, ledger: Ledger, wanted: str | None = None) -> str | None:
        """Only a doubt can be picked with `wanted`: elsewhere, picking would bias the sample."""
        if not (waiting := ledger.waiting(self.stage, self.reviewer)):
            return None
        if self.stage is Stage.SETTLING:
            return wanted if wanted in waiting else waiting[0]
        if self.stage is Stage.DEVELOPMENT:
            scores = labels.draft_scores(self.dataset.id, self.concept.name)
            return prospects(self.dataset, ledger).best(waiting, ledger.labels, scores)
        # Each reviewer has a fixed order of their own, so that two can work at once.
        return by_lot(waiting, 1, f"{self.dataset.id} {self.stage} {self.reviewer.casefold()}")[0]

    def notes_of(self, chart: str, ledger: Ledger) -> list[Note]:
        notes = datasets.notes(self.dataset.id, ledger.charts[chart])
        return sorted(notes, key=lambda note: note.date or datetime.date.max)

    def answer(self, chart: str, answer: bool | None) -> None:
        dataset, concept = self.dataset.id, self.concept.name
        with transaction():
            if self.stage in SIDE_OF:
                fix_current_sides(dataset, concept)
            ledger = Ledger.of(dataset, concept)
            if chart not in ledger.waiting(self.stage, self.reviewer):
                earlier = ledger.reviewed(self.stage).get(chart)
                if earlier and earlier.answer == answer:
                    return  # a double click
                raise BadInput("That one was answered elsewhere meanwhile. That answer stands.")
            review = Review(
                note=chart,
                stage=self.stage,
                answer=answer,
                label_before=ledger.labels.get(chart),
                reviewer=self.reviewer,
            )
            reviews.add_review(dataset, concept, review)
            self._record("review", review, answer)

    def undo(self, review: Review) -> None:
        with transaction():
            ledger = Ledger.of(self.dataset.id, self.concept.name)
            if ledger.last_review(self.stage, self.reviewer) == review:
                reviews.remove_review(self.dataset.id, self.concept.name, review)
                self._record("review undone", review, review.label_before)

    def undo_would_unblind(self, review: Review) -> bool:
        changes_label = self.stage is not Stage.SECOND and review.answer != review.label_before
        return changes_label and change_would_unblind(
            self.dataset.id, self.concept.name, review.note
        )

    def _record(self, action: str, review: Review, label: bool | None) -> None:
        dataset, concept = self.dataset.id, self.concept.name
        detail = f"{self.stage} stage, {ANSWER_WORDS[review.answer]}, by {self.reviewer}"
        audit.record(current_person(), action, dataset, concept, detail)
        if self.stage is not Stage.SECOND:  # a second opinion changes nothing until it is settled
            change_label(dataset, concept, review.note, label, f"{action}: {detail}")


class Prospects:
    """Development charts, ranked by their terms and their likeness to the cases found so far."""

    def __init__(self, texts: Mapping[str, Sequence[str]], concept: Concept) -> None:
        # Importing scikit-learn takes a second, which the other stages need not wait for.
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._row_of = {chart: row for row, chart in enumerate(texts)}
        said = [
            {mention.status for text in each for mention in find_mentions(text, concept.terms)}
            for each in texts.values()
        ]
        self._promise = np.array(
            [max((_PROMISE.get(s, 0) for s in each), default=0.0) for each in said]
        )
        self._affirmed = np.array([Status.AFFIRMED in each for each in said])
        self._doubtful = np.array([bool(each) for each in said]) & ~self._affirmed
        description = [concept.name, concept.question, concept.definition, *concept.terms]
        words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|\S", dtype=np.float32)
        # The last row is the description, which stands in for a case until there is one.
        self._vectors = words.fit_transform(map(" ".join, [*texts.values(), description]))

    def best(self, waiting: Sequence[str], given: Labels, scores: Mapping[str, float]) -> str:
        """By turns the likeliest, one that only the draft finds, and one with a doubtful term.

        The second keeps a detector from resting on terms, and the third shows what not to flag.
        """
        promise = self.promise(waiting, given, scores)
        rows = [self._row_of[chart] for chart in waiting]
        drafted = np.array([scores.get(chart, 0) > 0.5 for chart in waiting])
        turns = (np.ones(len(rows), bool), drafted & ~self._affirmed[rows], self._doubtful[rows])
        wanted = turns[len(given.keys() & self._row_of.keys()) % len(turns)]
        if wanted.any():
            promise[~wanted] = -np.inf
        return waiting[int(promise.argmax())]

    def promise(
        self, charts: Sequence[str], given: Labels, scores: Mapping[str, float]
    ) -> np.ndarray:
        rows = [self._row_of[chart] for chart in charts]
        drafted = _DRAFT_PROMISE * np.array([scores.get(chart, np.nan) for chart in charts])
        likely = np.where(np.isnan(drafted), self._promise[rows], drafted)
        return np.asarray(likely + self._resemblance(given)[rows])

    def _resemblance(self, given: Labels) -> np.ndarray:
        """Rocchio's score: likeness to the average case, less that to the average other chart."""
        known = sorted((row, given[chart]) for chart, row in self._row_of.items() if chart in given)
        direction = self._vectors[[-1, *(row for row, present in known if present)]].mean(axis=0)
        if others := [row for row, present in known if not present]:
            direction -= self._vectors[others].mean(axis=0)
        return np.asarray(self._vectors @ direction.T).ravel()


def prospects(dataset: Dataset, ledger: Ledger) -> Prospects:
    charts = tuple(tuple(ledger.charts[chart]) for chart in ledger.on(Partition.DEVELOPMENT))
    return _prospects(dataset, ledger.concept, charts)


@lru_cache(maxsize=2)
def _prospects(
    dataset: Dataset, concept: Concept, charts: tuple[tuple[str, ...], ...]
) -> Prospects:
    text_of = {note.id: note.text for note in datasets.notes(dataset.id)}
    return Prospects({ids[0]: [text_of[name] for name in ids] for ids in charts}, concept)


def _is_by(review: Review, reviewer: str) -> bool:
    return review.reviewer.casefold() == reviewer.casefold()
