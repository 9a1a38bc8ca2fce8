"""Where a screening run stands, and what it is called."""

from dataclasses import dataclass

from pythia.report.wording import counted
from pythia.store import screening
from pythia.store.jobs import Job
from pythia.store.screening import Screening
from pythia.workflows.jobs import queue
from pythia.workflows.jobs.wording import duration
from pythia.workflows.screening.folder import Intake, RunFolder
from pythia.workflows.studies.titles import local_time


@dataclass(frozen=True)
class Status:
    # The job under way, or else the one that was queued last.
    job: Job | None
    intake: Intake | None
    screened: int
    model_calls: int

    @property
    def finished(self) -> bool:
        return self.intake is not None and self.screened == self.intake.notes


def status_of(run: Screening) -> Status:
    jobs, folder = queue.jobs_of(run.id), RunFolder(run.id)
    job = max(jobs, key=lambda job: (job.active, job.queued_at), default=None)
    intake = folder.intake()
    screened = sum(intake.batch_sizes[number] for number in folder.finished()) if intake else 0
    return Status(job, intake, screened, sum(each.model_calls for each in jobs))


def estimate_text(run: Screening, intake: Intake) -> str:
    work = f"{counted(intake.notes, 'note')} and {counted(len(run.detectors), 'detector')}"
    if intake.estimated_seconds is None:
        return f"{work}."
    return f"{work}: about {duration(intake.estimated_seconds)}, going by the first few notes."


def run_titles() -> dict[str, str]:
    return {
        each.id: f"{each.name} · {counted(len(each.detectors), 'detector')} · "
        f"{local_time(each.created_at)} · {each.id[:4]}"
        for each in screening.all_screenings()
    }
