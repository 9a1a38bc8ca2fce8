"""Where the labelling of one concept stands."""

from dataclasses import dataclass
from typing import Self

from pythia.notes.corpus import Labels, Side
from pythia.stats.counts import Counts
from pythia.store import labels, reviews
from pythia.store.database import transaction
from pythia.store.reviews import Review, Stage
from pythia.workflows.datasets.importing import Tally
from pythia.workflows.datasets.splitting import concept_sides

# The stages at which a note gets its first label.
SIDE_OF = {Stage.DEVELOPMENT: Side.DEVELOPMENT, Stage.VALIDATION: Side.VALIDATION}


@dataclass(frozen=True)
class Ledger:
    labels: Labels
    sides: dict[str, Side]
    reviews: list[Review]

    @classmethod
    def of(cls, dataset_id: str, concept: str) -> Self:
        with transaction():
            return cls(
                labels.concept_labels(dataset_id, concept),
                concept_sides(dataset_id, concept),
                reviews.reviews(dataset_id, concept),
            )

    def on(self, side: Side) -> list[str]:
        return sorted(note for note, its_side in self.sides.items() if its_side is side)

    def tally(self, side: Side) -> Tally:
        notes = self.on(side)
        return Tally.of([self.labels[note] for note in notes if note in self.labels], len(notes))

    def reviewed(self, *stages: Stage) -> dict[str, Review]:
        return {review.note: review for review in self.reviews if review.stage in stages}

    def waiting(self, stage: Stage, reviewer: str) -> list[str]:
        if stage is Stage.SETTLING:
            return list(self.doubts())
        if stage is Stage.SECOND:
            seen = self.reviewed(Stage.SECOND, Stage.SETTLING).keys() | self._seen_by(reviewer)
            return [note for note in self.labels if note not in seen]
        seen = self.labels.keys() | self.reviewed(*Stage).keys()
        return [note for note in self.on(SIDE_OF[stage]) if note not in seen]

    def doubts(self) -> dict[str, Review]:
        """The unsettled notes, each with the review that was unsure or differs from its label."""

        def is_open(review: Review) -> bool:
            label = self.labels.get(review.note)
            if review.stage is Stage.SECOND:
                return label is not None and label != review.answer
            return label is None and review.stage is not Stage.SETTLING

        latest = self.reviewed(*Stage)
        return {note: review for note, review in latest.items() if is_open(review)}

    def paired(self) -> Counts:
        """Second answers against the labels as they were then, so settling cannot raise kappa."""
        second = self.reviewed(Stage.SECOND).values()
        return Counts.of([bool(r.label_before) for r in second], [r.answer for r in second])

    def last_review(self, stage: Stage, reviewer: str) -> Review | None:
        """The one to undo: the reviewer's latest on which nothing has been built since."""
        latest = self.reviewed(*Stage)
        own = (r for r in reversed(self.reviews) if r.stage is stage and _is_by(r, reviewer))
        return next((r for r in own if latest[r.note] is r and self._stands(r)), None)

    def _stands(self, review: Review) -> bool:
        return review.stage is Stage.SECOND or self.labels.get(review.note) == review.answer

    def _seen_by(self, reviewer: str) -> set[str]:
        return {review.note for review in self.reviews if _is_by(review, reviewer)}


def _is_by(review: Review, reviewer: str) -> bool:
    return review.reviewer.casefold() == reviewer.casefold()
