"""Sorting errors by how the note words the concept."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from pythia.detectors.context.mentions import Status, find_mentions
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note
from pythia.optimize.history import Assessment, Cause, Critique
from pythia.optimize.task import Task

# In order of precedence: one plain statement outweighs any number of denials.
_CAUSES = {
    Status.AFFIRMED: Cause.STATED,
    Status.PAST: Cause.PAST,
    Status.OTHER_PERSON: Cause.OTHER_PERSON,
    Status.HYPOTHETICAL: Cause.HYPOTHETICAL,
    Status.DENIED: Cause.DENIED,
}


def cause_of(note: Note, concept: Concept) -> Cause:
    statuses = {mention.status for mention in find_mentions(note.text, concept.terms)}
    return next((_CAUSES[each] for each in _CAUSES if each in statuses), Cause.OTHER_WORDING)


def cause_at(assessment: Assessment, index: int, note: Note) -> Cause:
    """The signals mostly tell, which spares reading the note again."""
    signals = assessment.signals[index]
    if signals.affirmed:
        return Cause.STATED
    return cause_of(note, assessment.detector.concept) if signals.mentioned else Cause.OTHER_WORDING


def costliest_groups(task: Task, assessment: Assessment) -> list[list[Note]]:
    """The errors, grouped by direction and cause, with the costliest group first."""
    counts, weight = assessment.counts, assessment.detector.weight
    cost_of = {True: weight / counts.positives, False: (1 - weight) / counts.negatives}
    groups: dict[tuple[bool, Cause], list[Note]] = defaultdict(list)
    for index in assessment.errors:
        note = task.notes[index]
        groups[task.truth[index], cause_at(assessment, index, note)].append(note)
    ranked = sorted(groups, key=lambda key: -cost_of[key[0]] * len(groups[key]))
    return [groups[key] for key in ranked]


def by_cause(critiques: Sequence[Critique]) -> list[list[Critique]]:
    return [list(group) for _, group in groupby(critiques, lambda each: (each.missed, each.cause))]
