"""Queueing, watching, stopping and resuming jobs from a page or a command."""

import datetime
import os
import sys
import time
from collections.abc import Callable

from filelock import FileLock, Timeout

from pythia.errors import PythiaError
from pythia.paths import home
from pythia.processes import start_detached
from pythia.store import jobs
from pythia.store.database import now, transaction
from pythia.store.jobs import Job, State
from pythia.values import Value
from pythia.workflows.people import current_person

INTERRUPTED = "The work was interrupted. Nothing is lost: resume to carry on."
STOPPED = "Stopped on request. Nothing is lost: resume to carry on."
# How long a worker may take to start before its queued job counts as abandoned.
_START_UP = datetime.timedelta(seconds=30)
# Their pages tell from the job how far the work has come.
_PART_OF_A_RECORD = ("study", "screening", "onboarding")


def worker_lock() -> FileLock:
    """Held by the worker for its whole life; the system frees it if the worker dies."""
    return FileLock(home() / "worker.lock")


def enqueue(kind: str, subject: str, owner: str, payload: Value | None = None) -> str:
    """Queue a job, unless the same one is already waiting or running (a double click)."""
    details = payload.model_dump_json() if payload else ""
    with transaction():
        wanted = kind, owner, details
        same = [
            j for j in jobs.jobs(subject) if j.active and (j.kind, j.owner, j.payload) == wanted
        ]
        job_id = (
            same[0].id
            if same
            else jobs.add_job(kind, subject, owner, details, current_person(), _ollama_host())
        )
    _start_worker()
    return job_id


def jobs_of(subject: str | None = None) -> list[Job]:
    """Jobs as they truly stand: one whose worker has died is interrupted. Oldest first."""
    with transaction():
        found = jobs.jobs(subject)
        lost = [
            each
            for each in found
            if each.state is State.RUNNING or (each.active and now() - each.queued_at > _START_UP)
        ]
        if not lost or _worker_is_alive():
            return found
        for each in lost:
            jobs.set_state(each.id, State.INTERRUPTED, INTERRUPTED)
        return jobs.jobs(subject)


def job_now(job_id: str) -> Job:
    with transaction():
        return next(each for each in jobs_of(jobs.job(job_id).subject) if each.id == job_id)


def stop(job_id: str) -> None:
    with transaction():
        state = job_now(job_id).state
        if state is State.QUEUED:
            jobs.set_state(job_id, State.STOPPED, STOPPED)
        elif state is State.RUNNING:
            jobs.request_stop(job_id)


def resume(job_id: str) -> None:
    with transaction():
        if job_now(job_id).resumable:
            jobs.requeue(job_id, _ollama_host())
    _start_worker()


def can_dismiss(job: Job) -> bool:
    return job.resumable and job.kind not in _PART_OF_A_RECORD


def dismiss(job_id: str) -> None:
    """Give up a job that did not finish, such as the download of a misspelt model."""
    with transaction():
        if any(job.id == job_id and can_dismiss(job) for job in jobs_of()):
            jobs.remove_job(job_id)


def wait_for(job_id: str, on_progress: Callable[[Job], None] = lambda job: None) -> Job:
    """Return the finished job, or raise with the reason why it did not finish."""
    pause = 0.1
    while (job := job_now(job_id)).active:
        on_progress(job)
        time.sleep(pause)
        # Each look opens the store, and the model needs the processor more.
        pause = min(pause * 1.2, 0.5)
    if job.state is not State.DONE:
        raise PythiaError(job.message)
    return job


def _ollama_host() -> str:
    return os.environ.get("OLLAMA_HOST", "")


def _worker_is_alive() -> bool:
    try:
        with worker_lock().acquire(timeout=0):
            return False
    except Timeout:
        return True


def _start_worker() -> None:
    # A second worker finds the lock taken and leaves, so there is no need to look first.
    start_detached(
        [sys.executable, "-P", "-m", "pythia.workflows.jobs.worker"], home() / "worker.log"
    )
