"""The Specialist's first pass: every concept's seed prompt on its development notes."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from pythia.detectors.applying import Focus, read_signals
from pythia.detectors.clues import find_clues
from pythia.detectors.detector import Detector
from pythia.models.messages import Asker
from pythia.optimize.assessment import assess
from pythia.optimize.history import Assessment
from pythia.optimize.task import Task

# Of the notes that have no term, screening lets through those most like the concept: this share,
# and this many more for each positive that is known to be among them.
_LEAST_LET_THROUGH = 0.10
_PER_HIDDEN_POSITIVE = 4


def assess_seeds(asker: Asker, tasks: Sequence[Task], focus: Focus) -> list[Assessment]:
    seeds = [with_similarity_floor(asker, task.seed, task) for task in tasks]
    work = [(seed, task.notes) for seed, task in zip(seeds, tasks, strict=True)]
    return list(map(assess, tasks, seeds, read_signals(asker, work, focus)))


def with_similarity_floor(asker: Asker, detector: Detector, task: Task) -> Detector:
    if not (detector.harness.screening and detector.embedder):
        return detector
    clues = find_clues(asker, [(detector, note) for note in task.notes])
    termless = [index for index, clue in enumerate(clues) if not clue.mentions]
    hidden = fmean([task.truth[index] for index in termless] or [1.0])
    share = _LEAST_LET_THROUGH + _PER_HIDDEN_POSITIVE * hidden
    if share >= 1:
        return detector.but(similarity_floor=-1.0)
    floor = np.quantile([clues[index].similarity for index in termless], 1 - share)
    return detector.but(similarity_floor=round(float(floor), 4))
