"""Rolling a run's results up to patients."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from pythia.errors import BadInput
from pythia.notes.reading.choices import Choices
from pythia.notes.reading.reader import Source, stream_notes
from pythia.notes.reading.remarks import Remarks
from pythia.stats.phenotype import Phenotype, Sighting
from pythia.store import screened
from pythia.store.screening import Screening
from pythia.workflows.screening.folder import RunFolder
from pythia.workflows.screening.status import status_of
from pythia.workflows.screening.summary import summary_of
from pythia.workflows.screening.usable import standings_of

_NO_PATIENTS = "The notes have no patient ids, so they cannot be rolled up to patients."
_NOTES_LOOKED_AT = 200


def obstacle_to_patients(run: Screening) -> str | None:
    if not status_of(run).finished:
        return "Finish screening first: a note that has not been read could change any patient."
    if not summary_of(RunFolder(run.id)).notes_with_patient:
        return _NO_PATIENTS
    return None


def require_patients(source: Source, choices: Choices) -> None:
    """Judged by the first notes, so that days of screening do not end in a refusal."""
    first = islice(stream_notes(source, choices, Remarks()), _NOTES_LOOKED_AT)
    if not any(note.patient for note in first):
        raise BadInput(f"{_NO_PATIENTS} Name their column with --patient-column.")


def concepts_of(run: Screening) -> tuple[str, ...]:
    return tuple(dict.fromkeys(run.detectors.values()))


def phenotype(concepts: Sequence[str], at_least: int, within_days: int | None) -> Phenotype:
    if at_least > len(concepts):
        raise BadInput(
            f"Nobody can have {at_least} of {len(concepts)} concepts: ask for fewer, or add some."
        )
    return Phenotype(concepts=tuple(concepts), at_least=at_least, within_days=within_days)


def patient_rows(run: Screening, rule: Phenotype) -> Iterator[pa.Table]:
    """A row for each patient. A note counts for a concept if any of its detectors flagged it."""
    if obstacle := obstacle_to_patients(run):
        raise BadInput(obstacle)
    folder = RunFolder(run.id)
    states = ", ".join(sorted({each.state for each in standings_of(run.detectors).values()}))
    columns = pa.schema(
        {
            "patient_id": pa.string(),
            "phenotype": pa.string(),
            "first_met": pa.date32(),
            "notes": pa.int64(),
            **{_column(concept): pa.int64() for concept in rule.concepts},
            "unanswered": pa.int64(),
            "status": pa.string(),
        }
    )
    rows = folder.rows("note_id", "concept", "result", "patient_id", "date")
    for page in screened.patients(rows, folder.path):
        judged = [_row(each, rule, len(run.detectors)) | {"status": states} for each in page]
        yield pa.Table.from_pylist(judged, columns)


def outcomes(run: Screening, rule: Phenotype) -> Counter[str]:
    pages = patient_rows(run, rule)
    return Counter(outcome for page in pages for outcome in page["phenotype"].to_pylist())


def _row(patient: dict[str, Any], rule: Phenotype, detectors: int) -> dict[str, object]:
    sightings = {
        (each["note"], Sighting(each["concept"], each["date"], each["result"] == "present"))
        for each in patient["findings"]
        if each["concept"] in rule.concepts
    }
    flagged = Counter(each.concept for _, each in sightings if each.answered)
    outcome, day = rule.judge(each for _, each in sightings)
    return {
        "patient_id": patient["patient_id"],
        "phenotype": outcome,
        "first_met": day,
        "notes": patient["rows"] // detectors,
        **{_column(concept): flagged[concept] for concept in rule.concepts},
        "unanswered": len(sightings) - flagged.total(),
    }


def _column(concept: str) -> str:
    return f"notes with {concept}"
