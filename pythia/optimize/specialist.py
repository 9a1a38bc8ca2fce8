"""The Specialist's first pass: every concept's seed prompt on its development notes."""

from collections.abc import Sequence

import numpy as np

from pythia.detectors.applying import Focus, read_signals
from pythia.detectors.clues import find_clues
from pythia.detectors.detector import Detector
from pythia.models.messages import Asker
from pythia.optimize.assessment import assess
from pythia.optimize.history import Assessment
from pythia.optimize.task import Task

# Screening lets through this share of the notes that have no term: those most like the concept.
SCREENED_IN = 0.15


def assess_seeds(asker: Asker, tasks: Sequence[Task], focus: Focus) -> list[Assessment]:
    seeds = [with_similarity_floor(asker, task.seed, task) for task in tasks]
    work = [(seed, task.notes) for seed, task in zip(seeds, tasks, strict=True)]
    return list(map(assess, tasks, seeds, read_signals(asker, work, focus)))


def with_similarity_floor(asker: Asker, detector: Detector, task: Task) -> Detector:
    if not (detector.harness.screening and detector.embedder):
        return detector
    clues = find_clues(asker, [(detector, note) for note in task.notes])
    without_terms = [clue.similarity for clue in clues if not clue.mentions] or [0.0]
    floor = float(np.quantile(without_terms, 1 - SCREENED_IN))
    return detector.but(similarity_floor=round(floor, 4))
