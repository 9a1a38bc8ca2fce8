"""When a long screening job lets the jobs behind it go first."""

import time
from collections.abc import Sequence

from pythia.store import jobs
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.screening.usable import usable_detectors

# With a slow model a batch takes long, so a job also gives way inside one after this long.
_LONGEST_SECONDS = 60
# Looking opens the store, which would slow down a lexicon's quick batches.
_LOOK_EVERY_SECONDS = 2


class Turn:
    def __init__(self, run: JobRun, detector_ids: Sequence[str]) -> None:
        self._run, self._ids = run, detector_ids
        self._ends, self._next_look = time.monotonic() + _LONGEST_SECONDS, 0.0

    def between_batches(self) -> None:
        if self._time_to_look():
            self._run.give_way_if_others_wait()

    def is_up(self) -> bool:
        """Whether it has been long, and another job is waiting."""
        return time.monotonic() > self._ends and self._time_to_look() and bool(jobs.queued())

    def _time_to_look(self) -> bool:
        """Also ends the job if a detector has been retired meanwhile."""
        if time.monotonic() < self._next_look:
            return False
        usable_detectors(self._ids)
        self._next_look = time.monotonic() + _LOOK_EVERY_SECONDS
        return True
