"""The answers given on the Label page, including those that leave a note unlabelled."""

from enum import StrEnum

from pythia.store.database import insert, now, records, rows
from pythia.values import Value


class Stage(StrEnum):
    DEVELOPMENT = "development"
    VALIDATION = "validation"
    SECOND = "second"
    SETTLING = "settling"


class Review(Value):
    note: str
    stage: Stage
    # None is "unsure".
    answer: bool | None
    label_before: bool | None
    reviewer: str


def add_review(dataset_id: str, concept: str, review: Review) -> None:
    shared = {"dataset": dataset_id, "concept": concept, "happened_at": now()}
    insert("reviews", [shared | review.model_dump(mode="json")])


def remove_review(dataset_id: str, concept: str, review: Review) -> None:
    query = "DELETE FROM reviews WHERE dataset = ? AND concept = ? AND note = ? AND stage = ?"
    rows(query, dataset_id, concept, review.note, review.stage.value)


def reviews(dataset_id: str, concept: str) -> list[Review]:
    """Oldest first."""
    query = """
        SELECT note, stage, answer, label_before, reviewer FROM reviews
        WHERE dataset = ? AND concept = ? ORDER BY happened_at, rowid"""
    return [Review(**row) for row in records(query, dataset_id, concept)]


def left_unlabelled(dataset_id: str) -> set[tuple[str, str]]:
    """Each concept and note that was settled as unsure."""
    query = "SELECT concept, note FROM reviews WHERE dataset = ? AND stage = ? AND answer IS NULL"
    return set(rows(query, dataset_id, Stage.SETTLING.value))
