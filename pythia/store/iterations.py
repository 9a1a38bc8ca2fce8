"""What the loop did: iterations, their answers note by note, and critiques."""

from collections.abc import Sequence

from pythia.optimize.history import Assessment, Critique, Iteration
from pythia.store.database import insert, rows, transaction


def add_iterations(study_id: str, new: Sequence[tuple[Iteration, Assessment | None]]) -> None:
    """A resumed study replays its rounds, so those already stored are passed over."""
    with transaction():
        stored = set(rows("SELECT concept, number FROM iterations WHERE study = ?", study_id))
        insert(
            "iterations",
            [
                {
                    "study": study_id,
                    "concept": iteration.detector.concept.name,
                    "number": iteration.number,
                    "iteration": iteration.model_dump_json(),
                    "assessment": assessment and assessment.model_dump_json(),
                }
                for iteration, assessment in new
                if (iteration.detector.concept.name, iteration.number) not in stored
            ],
        )


def history(study_id: str, concept: str) -> list[Iteration]:
    query = "SELECT iteration FROM iterations WHERE study = ? AND concept = ? ORDER BY number"
    return [Iteration.model_validate_json(value) for (value,) in rows(query, study_id, concept)]


def latest(study_id: str) -> dict[str, Iteration]:
    """Each concept's last iteration of the loop, which carries the controller's last word."""
    query = """
        SELECT concept, arg_max(iteration, number) FROM iterations
        WHERE study = ? AND NOT (iteration ->> 'by_clinician')::BOOLEAN GROUP BY concept"""
    return {name: Iteration.model_validate_json(value) for name, value in rows(query, study_id)}


def count(study_id: str) -> int:
    [(stored,)] = rows("SELECT count(*) FROM iterations WHERE study = ?", study_id)
    return int(stored)


def assessment(study_id: str, concept: str, number: int) -> Assessment:
    query = "SELECT assessment FROM iterations WHERE study = ? AND concept = ? AND number = ?"
    [(value,)] = rows(query, study_id, concept, number)
    return Assessment.model_validate_json(value)


def add_critiques(study_id: str, new: Sequence[tuple[str, int, Critique]]) -> None:
    """Each with its concept and the iteration whose error it explains."""
    with transaction():
        stored = set(
            rows("SELECT concept, iteration, note FROM critiques WHERE study = ?", study_id)
        )
        insert(
            "critiques",
            [
                {"study": study_id, "concept": concept, "iteration": number, "note": each.note_id}
                | {"critique": each.model_dump_json()}
                for concept, number, each in new
                if (concept, number, each.note_id) not in stored
            ],
        )


def critiques(study_id: str, concept: str, number: int) -> dict[str, Critique]:
    query = "SELECT note, critique FROM critiques WHERE study = ? AND concept = ? AND iteration = ?"
    found = rows(query, study_id, concept, number)
    return {note: Critique.model_validate_json(value) for note, value in found}
