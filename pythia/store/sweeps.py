"""The detectors of a weight sweep, with their work on the development notes."""

from pythia.optimize.history import Assessment
from pythia.store.database import insert, rows, transaction


def add_swept(study_id: str, assessment: Assessment) -> None:
    detector = assessment.detector
    row = {"study": study_id, "concept": detector.concept.name, "weight": detector.weight}
    with transaction():
        rows("DELETE FROM sweeps WHERE study = ? AND concept = ? AND weight = ?", *row.values())
        insert("sweeps", [row | {"assessment": assessment.model_dump_json()}])


def swept(study_id: str, concept: str) -> dict[float, Assessment]:
    query = "SELECT weight, assessment FROM sweeps WHERE study = ? AND concept = ? ORDER BY weight"
    found = rows(query, study_id, concept)
    return {weight: Assessment.model_validate_json(value) for weight, value in found}
