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


def describe_notes(dataset_id: str, changed: Sequence[Note]) -> None:
    """Replace the patients, dates and subgroups of stored notes."""
    query = """
        UPDATE notes SET patient = new.patient, date = new.date, subgroups = new.subgroups
        FROM (SELECT unnest(?::TEXT[]) AS id, unnest(?::TEXT[]) AS patient,
            unnest(?::DATE[]) AS date, unnest(?::TEXT[]) AS subgroups) AS new
        WHERE notes.dataset = ? AND notes.id = new.id"""
    fields = [(n.id, n.patient, n.date, json.dumps(dict(n.subgroups))) for n in changed]
    if fields:
        rows(query, *map(list, zip(*fields, strict=True)), dataset_id)


def patients(dataset_id: str) -> dict[str, str | None]:
    """By note, in the notes' order."""
    query = "SELECT id, patient FROM notes WHERE dataset = ? ORDER BY position"
    return dict(rows(query, dataset_id))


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


def rename_concept(dataset_id: str, old: str, new: str) -> None:
    renamed = concepts(dataset_id)[old].but(name=new).model_dump_json()
    query = "UPDATE concepts SET name = ?, concept = ? WHERE dataset = ? AND name = ?"
    rows(query, new, renamed, dataset_id, old)
    for table in _concept_tables():
        query = f"UPDATE {table} SET concept = ? WHERE dataset = ? AND concept = ?"
        rows(query, new, dataset_id, old)


def remove_concept(dataset_id: str, name: str) -> None:
    """Its sides and unblindings stay, so that bringing it back makes no note blind again."""
    rows("DELETE FROM concepts WHERE dataset = ? AND name = ?", dataset_id, name)
    for table in set(_concept_tables()) - {"sides", "unblindings"}:
        rows(f"DELETE FROM {table} WHERE dataset = ? AND concept = ?", dataset_id, name)


def has_results(dataset_id: str, concept: str) -> bool:
    """Whether any record of a detector names the concept."""
    return any(
        rows(f"SELECT 1 FROM {table} WHERE dataset = ? AND concept = ?", dataset_id, concept)
        for table in _concept_tables(["detector", "received"])
    )


def label_reasons(
    dataset_id: str, concept: str, version: int | None, but_for: list[str]
) -> dict[str, str]:
    """By note: why the label that stood at a version was given, passing over some reasons."""
    query = """
        SELECT note, coalesce(arg_max(why, version) FILTER (NOT list_contains($4, why)), '')
        FROM labels WHERE dataset = $1 AND concept = $2 AND ($3::INTEGER IS NULL OR version <= $3)
        GROUP BY note HAVING arg_max_null(present, version) IS NOT NULL"""
    return dict(rows(query, dataset_id, concept, version, but_for))


def labels_but_for(dataset_id: str, concept: str, why: str) -> dict[str, bool | None]:
    """For the notes whose label was last changed for this reason: the label as it was before."""
    query = """
        SELECT note, arg_max_null(present, version) FILTER (why != $3) FROM labels
        WHERE dataset = $1 AND concept = $2 GROUP BY note HAVING arg_max(why, version) = $3"""
    return dict(rows(query, dataset_id, concept, why))


def _concept_tables(with_one_of: Sequence[str] = ("concept",)) -> list[str]:
    """The tables whose rows are about one concept of a data set."""
    query = """
        SELECT table_name FROM duckdb_columns() WHERE table_name != 'concepts' GROUP BY ALL
        HAVING list_has_all(list(column_name), ['dataset', 'concept'])
            AND list_has_any(list(column_name), ?)"""
    return [name for (name,) in rows(query, list(with_one_of))]
