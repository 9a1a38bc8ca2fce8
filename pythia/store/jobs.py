"""The queue of work for the worker."""

import datetime
from enum import StrEnum

from pythia.errors import BadInput
from pythia.store.database import insert, new_id, now, records, rows, transaction
from pythia.values import Value


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    STOPPED = "stopped"
    PAUSED = "paused"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class Usage(Value):
    seconds: float = 0.0
    model_calls: int = 0
    output_tokens: int = 0
    model_seconds: float = 0.0


class Job(Usage):
    id: str
    kind: str
    # What it works on, such as a study, and the data set that owns its answers.
    subject: str
    owner: str
    payload: str
    who: str
    # As it was for whoever queued the job: one worker may serve several of them.
    ollama_host: str
    state: State
    stop_requested: bool
    message: str
    stage: str
    fraction: float
    seconds_left: float | None
    created_at: datetime.datetime
    queued_at: datetime.datetime

    @property
    def active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)

    @property
    def resumable(self) -> bool:
        return not self.active and self.state is not State.DONE


def add_job(kind: str, subject: str, owner: str, payload: str, who: str, ollama_host: str) -> str:
    job_id = new_id()
    row = {"id": job_id, "kind": kind, "subject": subject, "owner": owner, "payload": payload}
    row |= {"who": who, "ollama_host": ollama_host, "state": State.QUEUED.value}
    insert("jobs", [{**row, "created_at": now(), "queued_at": now()}])
    return job_id


def job(job_id: str) -> Job:
    for found in _jobs("WHERE id = ?", job_id):
        return found
    raise BadInput("That job is no longer stored.")


def jobs(subject: str | None = None) -> list[Job]:
    """Oldest first."""
    return _jobs("WHERE $1::TEXT IS NULL OR subject = $1 ORDER BY created_at", subject)


def queued() -> list[Job]:
    return _jobs("WHERE state = ? ORDER BY queued_at", State.QUEUED.value)


def claim_next() -> Job | None:
    with transaction():
        for first in queued():
            set_state(first.id, State.RUNNING)
            return first
    return None


def set_state(job_id: str, state: State, message: str = "") -> None:
    query = "UPDATE jobs SET state = ?, message = ?, stop_requested = false WHERE id = ?"
    rows(query, state.value, message, job_id)


def requeue(job_id: str, ollama_host: str) -> None:
    """Put a job at the back of the queue."""
    query = "UPDATE jobs SET state = ?, message = '', queued_at = ?, ollama_host = ? WHERE id = ?"
    rows(query, State.QUEUED.value, now(), ollama_host, job_id)


def remove_job(job_id: str) -> None:
    rows("DELETE FROM jobs WHERE id = ?", job_id)


def request_stop(job_id: str) -> None:
    rows("UPDATE jobs SET stop_requested = true WHERE id = ?", job_id)


def set_progress(job_id: str, stage: str, fraction: float, seconds_left: float | None) -> None:
    query = "UPDATE jobs SET stage = ?, fraction = ?, seconds_left = ? WHERE id = ?"
    rows(query, stage, fraction, seconds_left, job_id)


def set_usage(job_id: str, usage: Usage) -> None:
    query = """
        UPDATE jobs SET seconds = ?, model_calls = ?, output_tokens = ?, model_seconds = ?
        WHERE id = ?"""
    rows(query, usage.seconds, usage.model_calls, usage.output_tokens, usage.model_seconds, job_id)


def _jobs(clause: str, *parameters: object) -> list[Job]:
    return [Job(**row) for row in records(f"SELECT * FROM jobs {clause}", *parameters)]
