"""What screening says about notes: one row for each note and detector."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from pythia.detectors.applying import apply_detectors
from pythia.detectors.detector import AnyDetector, detector_id
from pythia.detectors.finding import Finding
from pythia.models.messages import Asker
from pythia.notes.corpus import Note

# A detector's version and its state ("draft" or "approved"), by its id.
Versions = Mapping[str, tuple[int | None, str]]

COLUMNS = pa.schema(
    {
        "note_id": pa.string(),
        "concept": pa.string(),
        "result": pa.string(),
        "score": pa.float64(),
        "evidence": pa.string(),
        "detector": pa.string(),
        "version": pa.int32(),
        "status": pa.string(),
        "patient_id": pa.string(),
        "date": pa.date32(),
        "characters": pa.int32(),
    }
)


def screened_rows(
    asker: Asker, detectors: Sequence[AnyDetector], notes: Sequence[Note], versions: Versions
) -> pa.Table:
    """A row for each note and detector, note by note; `.to_pandas()` makes it a DataFrame."""
    findings = apply_detectors(asker, detectors, notes)
    ids = [detector_id(each) for each in detectors]
    rows = [
        {
            "note_id": note.id,
            "concept": detector.concept.name,
            "result": finding.result,
            "score": finding.score,
            "evidence": _evidence(note, finding),
            "detector": name,
            "version": versions[name][0],
            "status": versions[name][1],
            "patient_id": note.patient,
            "date": note.date,
            "characters": len(note.text),
        }
        for note, *found in zip(notes, *findings, strict=True)
        for detector, name, finding in zip(detectors, ids, found, strict=True)
    ]
    return pa.Table.from_pylist(rows, COLUMNS)


def _evidence(note: Note, finding: Finding) -> str | None:
    return note.text[slice(*finding.evidence)] if finding.evidence else None
