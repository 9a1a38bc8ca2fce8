"""The worker: runs queued jobs one at a time, then exits."""

import gc
import os
import pkgutil
import sys

from filelock import Timeout

from pythia.errors import ModelUnavailable, PythiaError, Stopped, system_problem
from pythia.logs import log_failure
from pythia.paths import home
from pythia.store import jobs
from pythia.store.database import transaction
from pythia.store.jobs import Job, State
from pythia.workflows.jobs.queue import INTERRUPTED, STOPPED, worker_lock
from pythia.workflows.jobs.run import GiveWay, JobRun
from pythia.workflows.people import identify_with

# Each takes the JobRun. They are named, not imported, because some take seconds to load.
HANDLERS = {
    "study": "pythia.workflows.studies.running:run_study",
    "critique": "pythia.workflows.studies.critiquing:run_critique",
    "look": "pythia.workflows.tuning.adopting:run_look",
    "edit": "pythia.workflows.tuning.editing:run_edit",
    "sweep": "pythia.workflows.tuning.sweeping:run_sweep",
    "screening": "pythia.workflows.screening.running:run_screening",
    "bert": "pythia.workflows.studies.bert:run_bert",
    "revalidate": "pythia.workflows.approvals.model_changes:run_revalidation",
    "onboarding": "pythia.workflows.onboarding.running:run_onboarding",
    "setup": "pythia.workflows.model_jobs:run_setup",
    "pull": "pythia.workflows.model_jobs:run_pull",
    "load": "pythia.workflows.model_jobs:run_load",
    "site validation": "pythia.workflows.sites.validating:run_site_validation",
}


def work() -> None:
    # Looking again after letting go catches a job that was queued while the lock was still held.
    while jobs.queued():
        try:
            with worker_lock().acquire(timeout=1):
                _drain()
        except Timeout:
            return


def _drain() -> None:
    for left_behind in jobs.jobs():
        if left_behind.state is State.RUNNING:
            jobs.set_state(left_behind.id, State.INTERRUPTED, INTERRUPTED)
    while job := jobs.claim_next():
        _perform(job)


def _perform(job: Job) -> None:
    os.environ["OLLAMA_HOST"] = job.ollama_host
    identify_with(lambda: job.who)
    try:
        with JobRun(job) as run:
            pkgutil.resolve_name(HANDLERS[job.kind])(run)
    except GiveWay:
        _give_way(job)
    except Stopped as error:
        jobs.set_state(job.id, State.STOPPED, str(error))
    except ModelUnavailable as error:
        jobs.set_state(job.id, State.PAUSED, f"{error} The work is paused, and nothing is lost.")
    except PythiaError as error:
        jobs.set_state(job.id, State.FAILED, str(error))
    except OSError as error:
        jobs.set_state(job.id, State.FAILED, f"{system_problem(error)} Nothing is lost.")
    except Exception as error:
        log_failure(error)
        where = home() / "worker.log"
        message = f"The work failed ({type(error).__name__}); {where} says where. Nothing is lost."
        jobs.set_state(job.id, State.FAILED, message)
    else:
        jobs.set_state(job.id, State.DONE)


def _give_way(job: Job) -> None:
    # A stop may have been asked for since the job last looked.
    with transaction():
        if jobs.job(job.id).stop_requested:
            jobs.set_state(job.id, State.STOPPED, STOPPED)
        else:
            jobs.requeue(job.id, job.ollama_host)


if __name__ == "__main__":
    # A thread that has the model's reply must not wait long for one that is computing.
    sys.setswitchinterval(0.0002)
    # Nor for the collector, which by default goes through every loaded library again and again.
    gc.set_threshold(50_000)
    try:
        work()
    except Exception as failure:
        log_failure(failure)
