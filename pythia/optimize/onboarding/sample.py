"""Choosing the few development notes that onboarding works on."""

import random
from dataclasses import replace
from itertools import chain, zip_longest

from pythia.notes.splitting import folds
from pythia.optimize.task import Task

_FOLDS = 5


def onboarding_task(task: Task, count: int) -> Task:
    """Present and absent in turn while both last, so that any first few notes are a fair sample."""
    order = random.Random(0).sample(range(len(task.notes)), len(task.notes))
    kinds = ([index for index in order if task.truth[index] == kind] for kind in (True, False))
    chosen = [index for index in chain(*zip_longest(*kinds)) if index is not None][:count]
    notes = tuple(task.notes[index] for index in chosen)
    labels = {task.notes[index].id: task.truth[index] for index in chosen}
    position = {name: place for place, name in enumerate(labels)}
    return replace(
        task,
        notes=notes,
        truth=tuple(labels.values()),
        folds=tuple(
            tuple(position[name] for name in fold) for fold in folds(notes, labels, _FOLDS, 0)
        ),
    )
