"""A job's state in plain words, for pages and commands alike."""

from pythia.store.jobs import Job, State


def activity(job: Job) -> str:
    if job.state is State.QUEUED:
        return "Waiting for its turn"
    if job.state is State.RUNNING:
        return "Stopping" if job.stop_requested else job.stage or "Starting"
    return job.message or f"Finished in {duration(job.seconds)}"


def time_left(job: Job) -> str:
    if job.state is not State.RUNNING or job.seconds_left is None:
        return ""
    return f"about {duration(job.seconds_left)} left in this step"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return "1 second" if seconds < 1.5 else f"{seconds:.0f} seconds"
