"""Screening runs, and the audit samples drawn from them."""

import datetime

from pythia.errors import BadInput
from pythia.notes.reading.choices import Choices
from pythia.store.database import insert, rows
from pythia.store.validations import Validation
from pythia.values import Value


class Screening(Value):
    id: str
    name: str
    path: str
    # Of the file's contents, by which a change is noticed.
    digest: str
    choices: Choices
    # Each detector's concept, by the detector's id.
    detectors: dict[str, str]
    created_at: datetime.datetime


class Stratum(Value):
    """How many notes the run had of one kind, and the ids of those drawn."""

    size: int
    drawn: tuple[str, ...]


class AuditSample(Value):
    dataset: str
    detector: str
    flagged: Stratum
    unflagged: Stratum


def save_screening(new: Screening) -> None:
    rows("DELETE FROM screenings WHERE owner = ?", new.id)
    row = {"owner": new.id, "screening": new.model_dump_json(), "created_at": new.created_at}
    insert("screenings", [row])


def all_screenings() -> list[Screening]:
    """Newest first."""
    found = rows("SELECT screening FROM screenings ORDER BY created_at DESC")
    return [Screening.model_validate_json(value) for (value,) in found]


def screening(screening_id: str) -> Screening:
    for (value,) in rows("SELECT screening FROM screenings WHERE owner = ?", screening_id):
        return Screening.model_validate_json(value)
    raise BadInput("That screening run is no longer stored.")


def save_audit_sample(screening_id: str, sample: AuditSample) -> None:
    rows("DELETE FROM audit_samples WHERE dataset = ?", sample.dataset)
    row = {"owner": screening_id, "dataset": sample.dataset, "sample": sample.model_dump_json()}
    insert("audit_samples", [row])


def audit_samples(screening_id: str) -> dict[str, AuditSample]:
    """By detector."""
    found = rows("SELECT sample FROM audit_samples WHERE owner = ?", screening_id)
    samples = [AuditSample.model_validate_json(value) for (value,) in found]
    return {each.detector: each for each in samples}


def validations_of(concept: str) -> list[tuple[str, Validation]]:
    """Each with its data set, newest first."""
    query = (
        "SELECT dataset, validation FROM validations WHERE concept = ? ORDER BY happened_at DESC"
    )
    return [(name, Validation.model_validate_json(value)) for name, value in rows(query, concept)]
