"""Data sets: their notes, spans and concepts."""

import datetime
import json
from collections.abc import Collection, Sequence

from pythia.errors import BadInput
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note, Span
from pythia.store.database import insert, now, records, rows
from pythia.values import Value


class Dataset(Value):
    id: str
    name: str
    synthetic: bool
    imported_at: datetime.datetime
    notes: int


def all_datasets() -> list[Dataset]:
    """Newest first."""
    query = """
        SELECT datasets.*, (SELECT count(*) FROM notes WHERE dataset = datasets.id) AS notes
        FROM datasets ORDER BY imported_at DESC"""
    return [Dataset(**row) for row in records(query)]


def dataset(dataset_id: str) -> Dataset:
    for each in all_datasets():
        if each.id == dataset_id:
            return each
    raise BadInput("That data set is not stored here. Import it on the Notes page.")


def add_dataset(dataset_id: str, name: str, synthetic: bool) -> None:
    insert(
        "datasets", [{"id": dataset_id, "name": name, "synthetic": synthetic, "imported_at": now()}]
    )


def add_notes(dataset_id: str, new_notes: Sequence[Note], spans: Sequence[Span] = ()) -> None:
    [(first,)] = rows("SELECT count(*) FROM notes WHERE dataset = ?", dataset_id)
    insert(
        "notes",
        [
            {
                "dataset": dataset_id,
                "position": position,
                "id": note.id,
                "text": note.text,
                "patient": note.patient,
                "date": note.date,
                "subgroups": json.dumps(dict(note.subgroups)),
            }
            for position, note in enumerate(new_notes, first)
        ],
    )
    insert(
        "spans",
        [
            {"dataset": dataset_id, "note": s.note_id, "concept": s.concept, "start": s.start}
            | {"stop": s.end}
            for s in spans
        ],
    )


def notes(dataset_id: str, only: Collection[str] | None = None) -> list[Note]:
    query = """
        SELECT id, text, patient, date, subgroups FROM notes
        WHERE dataset = $1 AND ($2::TEXT[] IS NULL OR id IN (SELECT unnest($2::TEXT[])))
        ORDER BY position"""
    found = rows(query, dataset_id, None if only is None else list(only))
    return [Note(name, text, patient, day, json.loads(g)) for name, text, patient, day, g in found]


def spans(dataset_id: str, concept: str) -> list[Span]:
    query = "SELECT note, concept, start, stop FROM spans WHERE dataset = ? AND concept = ?"
    return [Span(*row) for row in rows(query, dataset_id, concept)]


def concepts(dataset_id: str) -> dict[str, Concept]:
    query = "SELECT name, concept FROM concepts WHERE dataset = ? ORDER BY position"
    return {name: Concept.model_validate_json(value) for name, value in rows(query, dataset_id)}


def save_concepts(dataset_id: str, changed: Sequence[Concept]) -> None:
    """Add concepts, or replace those of the same name in place."""
    merged = concepts(dataset_id) | {concept.name: concept for concept in changed}
    rows("DELETE FROM concepts WHERE dataset = ?", dataset_id)
    insert(
        "concepts",
        [
            {"dataset": dataset_id, "position": position, "name": concept.name}
            | {"concept": concept.model_dump_json()}
            for position, concept in enumerate(merged.values())
        ],
    )
