"""Successive halving: new questions are tried on a few telling notes before any reads them all.

A note is drawn in proportion to the checklist's squared error on it (local case-control sampling).
The checklist then explains little of the sample's labels, and what a question adds stands out.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from pythia.detectors.features import read_features
from pythia.detectors.scorer import Numbers, log_odds
from pythia.models.messages import ModelClient
from pythia.optimize.specialist import Task
from pythia.optimize.trial import Outcome, Trial

# The first rung has this many notes of each label: more where errors are many.
_FEWEST, _MOST, _ERRORS_PER_NOTE = 12, 50, 4
# For each rung: its size against the first, how many questions go on, and the z that they need.
_RUNGS = ((1, 5, 0.5), (2, 3, 1.0))
_SUREST = 1e-4


def halved(
    client: ModelClient, task: Task, base: Trial, candidates: Sequence[Trial], seed: int
) -> list[Trial]:
    """Each candidate adds one question. Those that are not rejected here are still proposed."""
    result, notes = base.result, {note.id: note for note in task.notes}
    truth = np.array(result.truth)
    scores = np.nan_to_num(np.array(result.scores, float), nan=0.5).clip(_SUREST, 1 - _SUREST)
    first = [log_odds(base.features[name].answers[0] or 0.0) for name in result.note_ids]
    known = np.column_stack([np.ones(len(truth)), logit(scores), first])

    # The smallest keys are a weighted sample, and each rung's holds the one before.
    keys = np.random.default_rng(seed).exponential(size=len(truth)) / (truth - scores) ** 2
    order = [row for row in keys.argsort() if base.features[result.note_ids[row]].asked]
    size = min(max(len(result.errors) // _ERRORS_PER_NOTE, _FEWEST), _MOST)

    running, dropped = list(candidates), list[Trial]()
    for times, places, least in _RUNGS:
        of_label = ([row for row in order if truth[row] == side] for side in (True, False))
        rows = [row for some in of_label for row in some[: times * size]]
        sample = [notes[result.note_ids[row]] for row in rows]
        found = read_features(client, [(each.detector, sample) for each in running])
        answers = [_column([each.answers[-1] for each in its]) for its in found]
        leaders = _forward_selection(answers, truth[rows] * 1.0, known[rows], places, least)
        why = f"Dropped early, having been tried on {len(rows)} of the notes"
        dropped += [
            each.but(notes_read=len(rows)).ending(Outcome.REJECTED, why)
            for place, each in enumerate(running)
            if place not in leaders
        ]
        running = [running[place] for place in leaders]
    return running + dropped


def _column(beliefs: Sequence[float | None]) -> Numbers:
    """By rank, so that one wild answer cannot carry a question."""
    from scipy.stats import rankdata  # slow to import

    return np.array(rankdata([0.5 if each is None else each for each in beliefs]), float)


def _forward_selection(
    answers: Sequence[Numbers], truth: Numbers, known: Numbers, places: int, least: float
) -> list[int]:
    """Each leader must add to those before it, so two wordings of one idea take one place."""
    leaders: list[int] = []
    while len(leaders) < min(places, len(answers)):
        given = np.column_stack([known, *(answers[place] for place in leaders)])
        evidence = [_partial_z(each, truth, given) for each in answers]
        if max(evidence) < least:
            break
        leaders.append(int(np.argmax(evidence)))
    return leaders


def _partial_z(answers: Numbers, truth: Numbers, given: Numbers) -> float:
    """How clearly the answers go with the labels, for or against, beyond what is given."""
    both = np.column_stack([answers, truth])
    one, other = (both - given @ np.linalg.lstsq(given, both, rcond=None)[0]).T
    spreads = np.linalg.norm(one), np.linalg.norm(other)
    if min(spreads) < 1e-6:
        return 0.0
    return float(abs(one @ other) / math.prod(spreads) * max(len(truth) - len(given.T), 0) ** 0.5)
