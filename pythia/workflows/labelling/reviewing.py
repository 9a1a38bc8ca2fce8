"""One reviewer's work at one stage: the next note, their answer, and taking it back."""

from dataclasses import dataclass
from functools import lru_cache

from pythia.errors import BadInput
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note, Side
from pythia.store import audit, datasets, reviews
from pythia.store.database import transaction
from pythia.store.datasets import Dataset
from pythia.store.reviews import Review, Stage
from pythia.workflows.datasets.splitting import fix_current_sides
from pythia.workflows.labelling.changing import change_label, change_would_unblind
from pythia.workflows.labelling.ledger import SIDE_OF, Ledger
from pythia.workflows.labelling.ordering import Prospects, first_at_random
from pythia.workflows.people import current_person

ANSWER_WORDS = {True: "present", False: "absent", None: "unsure"}


@dataclass(frozen=True)
class Sitting:
    dataset: Dataset
    concept: Concept
    stage: Stage
    reviewer: str

    def next_note(self, ledger: Ledger, wanted: str | None = None) -> Note | None:
        """Only a doubt can be picked with `wanted`: elsewhere, picking would bias the sample."""
        if not (waiting := ledger.waiting(self.stage, self.reviewer)):
            return None
        if self.stage is Stage.SETTLING:
            chosen = wanted if wanted in waiting else waiting[0]
        elif self.stage is Stage.DEVELOPMENT:
            prospects = _prospects(self.dataset, self.concept, tuple(ledger.on(Side.DEVELOPMENT)))
            chosen = prospects.best(waiting, ledger.labels)
        else:
            # Each reviewer has an order of their own, so that two can work at once.
            seed = f"{self.dataset.id} {self.stage} {self.reviewer.casefold()}"
            chosen = first_at_random(waiting, seed)
        [note] = datasets.notes(self.dataset.id, [chosen])
        return note

    def answer(self, note_id: str, answer: bool | None) -> None:
        dataset, concept = self.dataset.id, self.concept.name
        with transaction():
            if self.stage in SIDE_OF:
                fix_current_sides(dataset, concept)
            ledger = Ledger.of(dataset, concept)
            if note_id not in ledger.waiting(self.stage, self.reviewer):
                earlier = ledger.reviewed(self.stage).get(note_id)
                if earlier and earlier.answer == answer:
                    return  # a double click
                raise BadInput("That note was answered elsewhere meanwhile. That answer stands.")
            review = Review(
                note=note_id,
                stage=self.stage,
                answer=answer,
                label_before=ledger.labels.get(note_id),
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


def first_open_stage(ledger: Ledger) -> Stage:
    for stage in (*SIDE_OF, Stage.SETTLING):
        if ledger.waiting(stage, current_person()):
            return stage
    return Stage.SECOND


@lru_cache(maxsize=2)
def _prospects(dataset: Dataset, concept: Concept, note_ids: tuple[str, ...]) -> Prospects:
    return Prospects(datasets.notes(dataset.id, note_ids), concept)
