"""A random audit of screened notes: drawn into a data set, labelled blind, and weighted back."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pythia.errors import BadInput
from pythia.notes.catalogue import readable
from pythia.notes.corpus import Note, Side
from pythia.stats.rates import Estimate
from pythia.stats.weighted import Reviewed, live_sensitivity
from pythia.store import audit, datasets, detectors, labels, screened, screening, splits
from pythia.store.database import transaction
from pythia.store.screening import AuditSample, Screening, Stratum
from pythia.store.splits import SHARED, Split
from pythia.workflows.people import current_person
from pythia.workflows.screening.folder import RunFolder
from pythia.workflows.screening.status import status_of


@dataclass(frozen=True)
class Audit:
    sample: AuditSample
    flagged: Reviewed
    unflagged: Reviewed

    @property
    def drawn(self) -> int:
        return len(self.sample.flagged.drawn) + len(self.sample.unflagged.drawn)

    @property
    def labelled(self) -> int:
        return self.flagged.labelled + self.unflagged.labelled

    @property
    def sensitivity(self) -> Estimate | None:
        return live_sensitivity(self.flagged, self.unflagged)


def draw_audit(run: Screening, detector: str, flagged: int, unflagged: int) -> None:
    """Bring the sample up to these sizes. An unanswered note counts as unflagged."""
    if not status_of(run).finished:
        raise BadInput("Finish screening first, so that every note has its chance to be drawn.")
    concept, folder = detectors.detector(detector).concept, RunFolder(run.id)
    if earlier := screening.audit_samples(run.id).get(detector):
        flagged = max(flagged, len(earlier.flagged.drawn))
        unflagged = max(unflagged, len(earlier.unflagged.drawn))
    rows = folder.rows("note_id", "detector", "result")
    lots = screened.drawn_by_lot(rows, folder.path, detector, max(flagged, unflagged))
    sample = AuditSample(
        dataset=_hashed(run.id + detector)[:12],
        detector=detector,
        flagged=Stratum(size=lots[True][0], drawn=tuple(lots[True][1][:flagged])),
        unflagged=Stratum(size=lots[False][0], drawn=tuple(lots[False][1][:unflagged])),
    )
    notes = _shuffled_notes(folder, {*sample.flagged.drawn, *sample.unflagged.drawn})
    name = sample.dataset
    with transaction():
        if name not in {each.id for each in datasets.all_datasets()}:
            datasets.add_dataset(name, f"Audit of {readable(concept.name)} in {run.name}", False)
            datasets.save_concepts(name, [concept])
            splits.add_split(name, Split())
        stored = {note.id for note in datasets.notes(name)}
        new = [note for note in notes if note.id not in stored]
        datasets.add_notes(name, new)
        # These notes judge the detector, so no study may learn from them.
        splits.add_sides(name, Split(), {SHARED: {note.id: Side.VALIDATION for note in new}})
        screening.save_audit_sample(run.id, sample)
        if new:
            detail = f"{len(new)} notes from screening run {run.id}, detector {detector}"
            audit.record(current_person(), "audit sample", name, concept.name, detail)


def audit_of(run: Screening, detector: str) -> Audit | None:
    with transaction():
        sample = screening.audit_samples(run.id).get(detector)
        if sample is None:
            return None
        given = labels.labels(sample.dataset)[run.detectors[detector]]
    return Audit(sample, _reviewed(sample.flagged, given), _reviewed(sample.unflagged, given))


def _reviewed(stratum: Stratum, given: Mapping[str, bool]) -> Reviewed:
    answers = [given[name] for name in stratum.drawn if name in given]
    return Reviewed(size=stratum.size, labelled=len(answers), present=sum(answers))


def _shuffled_notes(folder: RunFolder, ids: Collection[str]) -> list[Note]:
    """Mixed, so that a note's place does not tell the reviewer whether it was flagged."""
    holding = (n for n in folder.finished() if any(name in ids for name in folder.note_ids(n)))
    notes = [note for number in holding for note in folder.batch(number) if note.id in ids]
    return sorted(notes, key=lambda note: _hashed(note.id))


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
