"""Starting a screening run, carrying on with it, and deleting it."""

import hashlib
import json
import re
import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

from pythia.errors import BadInput
from pythia.files import whole_file
from pythia.notes.reading.reader import Choices, Source, stream_notes
from pythia.store import audit, screening
from pythia.store.database import now, store_lock, transaction
from pythia.store.purging import purge
from pythia.store.screening import Screening
from pythia.values import Value
from pythia.workflows.datasets.deleting import delete_dataset
from pythia.workflows.jobs import queue
from pythia.workflows.people import current_person
from pythia.workflows.screening.folder import RunFolder
from pythia.workflows.screening.sources import digest_of
from pythia.workflows.screening.status import run_titles
from pythia.workflows.screening.usable import standings_of, usable_detectors

# So many notes are read at once, to settle most doubts about a file before anything is stored.
_FIRST_LOOK = 200


class Task(Value):
    step: Literal["estimate", "screen", "retry"]
    cluster: str | None = None


def open_run(source: Source, choices: Choices, detector_ids: Sequence[str]) -> Screening:
    """The same contents, choices and detectors are the same run, so nothing is done twice."""
    ids = list(dict.fromkeys(detector_ids))
    if not ids:
        raise BadInput("Choose at least one detector.")
    concepts = {name: each.concept.name for name, each in usable_detectors(ids).items()}
    if not list(islice(stream_notes(source, choices), _FIRST_LOOK)):
        raise BadInput(f"{source.name} holds no notes to screen.")
    digest = digest_of(source)
    identity = json.dumps([digest, choices.model_dump_json(), sorted(ids)])
    run_id = hashlib.sha256(identity.encode()).hexdigest()[:12]
    folder = RunFolder(run_id)
    copy = folder.upload / re.sub(r'[\\/:*?"<>|\0]', "_", source.name)
    new = Screening(
        id=run_id,
        name=source.name,
        path=str(source.data.absolute() if isinstance(source.data, Path) else copy),
        digest=digest,
        choices=choices,
        detectors=concepts,
        created_at=now(),
    )
    with transaction():
        same = next((each for each in screening.all_screenings() if each.id == run_id), None)
        if same is None:
            used = ", ".join(f"{name} ({s.label})" for name, s in standings_of(ids).items())
            audit.record(current_person(), "screening", run_id, detail=f"detectors {used}")
        # The file may have moved, but the parts keep the first order of the detectors.
        run = same.but(path=new.path) if same else new
        screening.save_screening(run)
    folder.path.mkdir(parents=True, exist_ok=True)
    # Only once the run is stored, or a failure would leave notes that nobody can see to delete.
    if not isinstance(source.data, Path) and not folder.intake():
        _keep(source, copy)
    return run


def changed_since(run: Screening) -> Screening | None:
    """The latest earlier run of the same path, if the file had other contents then."""
    earlier = (each for each in screening.all_screenings() if each.created_at < run.created_at)
    latest = next((each for each in earlier if each.path == run.path), None)
    return latest if latest and latest.digest != run.digest else None


def start(run: Screening, task: Task) -> str:
    """The id of the job that does it: one that was cut short is resumed."""
    usable_detectors(list(run.detectors))
    same = [job for job in queue.jobs_of(run.id) if job.payload == task.model_dump_json()]
    if same and same[-1].resumable:
        queue.resume(same[-1].id)
        return same[-1].id
    return queue.enqueue("screening", run.id, run.id, task)


def delete_run(run_id: str) -> None:
    """With its audit samples, which are copies of its notes."""
    # Under one lock, so that no job can start between the look and the purge.
    with store_lock():
        if any(job.active for job in queue.jobs_of(run_id)):
            raise BadInput("This run is still at work. Stop it, then delete it.")
        for sample in screening.audit_samples(run_id).values():
            delete_dataset(sample.dataset)
        if run_id in run_titles():
            purge(run_id)
            audit.record(current_person(), "deletion", run_id, detail="screening run")


def _keep(upload: Source, file: Path) -> None:
    """An upload lives in the browser's session, so the worker needs a copy."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with upload.binary() as stream, whole_file(file) as copy:
        shutil.copyfileobj(stream, copy)
