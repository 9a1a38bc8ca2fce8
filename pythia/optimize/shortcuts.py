"""Measuring, with the study's own model and development notes, which shortcuts cost nothing.

The start is scored with every shortcut, which is cheap. The slow way can do better only where
that went wrong, so it is tried on those notes first.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from pythia.detectors.checklist import Checklist
from pythia.detectors.features import SHORT_NOTE, read_features
from pythia.detectors.harness import Harness
from pythia.detectors.probe import quickest_way, ways
from pythia.detectors.scorer import Source
from pythia.detectors.terms import find_terms
from pythia.models.messages import ModelClient
from pythia.optimize.specialist import (
    Task,
    prepared,
    refitted,
    score_trials,
    start_of,
    with_prefilter,
)
from pythia.optimize.trial import Trial
from pythia.progress import Progress

PASSAGES = 3
# Of the errors, and of the other notes, that are read again the slow way.
_SAMPLE = 8
# One error mended may be luck.
_FEWEST_MENDED = 2
# So many must be mended for each right answer that is spoilt.
_MARGIN = 2
# A fall in M that counts as a cost.
_COST = 0.01
# In M. A slow way seldom mends a false alarm, so they alone must cost this much for it to be tried.
_LEAST_AT_STAKE = 0.04
# Below this M, answers say little. Only then is a model that need not think asked to.
_POOR = 0.7


def score_starts_with_shortcuts(
    client: ModelClient, tasks: Sequence[Task], progress: Progress
) -> list[tuple[Task, Trial]]:
    tasks = prepared(client, tasks, progress.focus)
    model, natural = tasks[0].seed.chat_model, tasks[0].seed.harness
    quickest = natural
    if natural.effort != "off":
        quickest = quickest_way(client, model).harness
    work = [
        (task, [start_of(replace(task, seed=with_every_shortcut(task, quickest)))])
        for task in tasks
    ]
    starts = score_trials(client, work, progress.focus)
    progress.begin("Checking that the shortcuts cost no accuracy")
    return [
        (task, _checked(client, task, start)) for task, [start] in zip(tasks, starts, strict=True)
    ]


def with_every_shortcut(task: Task, way: Harness) -> Checklist:
    """Of those that these notes allow."""
    seed, cases = task.seed, [n for n, has in zip(task.notes, task.truth, strict=True) if has]
    # Without terms that find most cases, as in another language, a few notes say too little.
    with_term = sum(bool(find_terms(note.text, seed.concept.terms)) for note in cases)
    guided = 2 * with_term >= len(cases) / _notes_per_unit(task)
    long = median(len(note.text) for note in task.notes) > SHORT_NOTE
    spares_some = task.similarity_floor > -1 or task.denials_are_plain
    harness = seed.harness.answering_as(way).but(
        passages=PASSAGES if long and (seed.embedder or guided) else None,
        prefilter=bool(guided and seed.embedder and spares_some),
    )
    return with_prefilter(seed.but(harness=harness), task)


def _notes_per_unit(task: Task) -> float:
    return len(task.notes) / len(task.units)


def _checked(client: ModelClient, task: Task, start: Trial) -> Trial:
    tried: dict[str, Trial | None] = {}
    best = start
    for words, slower in _slower_ways(client, task, start):
        candidate, tried[words] = start_of(replace(task, seed=slower)), None
        if _mends(client, task, best, candidate.detector):
            [[slow]] = score_trials(client, [(task, [candidate])])
            if slow.accuracy > best.accuracy + _COST:
                best = tried[words] = slow
        if not _leaves_room(best):
            break
    remarks = [
        f"{words} made fewer errors on the development notes, so it is used."
        if trial is best
        else f"{words} did no better on the development notes."
        for words, trial in tried.items()
    ]
    if start.detector.harness.prefilter:
        remarks.insert(0, "The prefilter keeps no development case from the model, so it is used.")
    return best.but(remarks=tuple(remarks))


def _slower_ways(client: ModelClient, task: Task, start: Trial) -> Iterator[tuple[str, Checklist]]:
    if not _leaves_room(start):
        return
    quick, model = start.detector, start.detector.chat_model
    readings = [("Thinking about close calls", quick)]
    if quick.harness.passages:
        whole = quick.but(harness=quick.harness.but(passages=None))
        yield "Reading whole notes", whole
        readings.append(("Thinking about close calls, on whole notes,", whole))
    skips_thinking = quick.harness.effort == "off" and model.thinking != "never"
    doubtful = task.seed.harness.effort != "off" or _own_accuracy(task, start) < _POOR
    if skips_thinking and doubtful and (thinks := ways(client, model).get("thinking")):
        for words, detector in readings:
            again = detector.questions[0].but(thinking=thinks.harness)
            yield words, detector.unfitted(questions=(*detector.questions, again))


def _mends(client: ModelClient, task: Task, start: Trial, slower: Checklist) -> bool:
    """Whether it looks set to mend far more wrong answers than it spoils right ones.

    Asked again, even an equal way mends many, as they were picked for being wrong. So the others
    are read too, a few at a time, and only while the balance is in its favour.
    """
    result, notes = start.result, {note.id: note for note in task.notes}
    truth = dict(zip(result.note_ids, result.truth, strict=True))
    ids = [
        n for n in random.Random(0).sample(result.note_ids, len(truth)) if start.features[n].asked
    ]
    right = {name: _right(start.features[name].answers[-1], truth[name]) for name in ids}
    errors = {result.note_ids[row] for row in result.errors}
    # Where the detector is poor, it is right by luck as often as not.
    suspects = [
        name for name in ids if not right[name] and (name in errors or start.accuracy < _POOR)
    ]
    others = [name for name in ids if right[name]]

    def changed(some: Sequence[str]) -> int:
        [slow] = read_features(client, [(slower, [notes[name] for name in some])])
        answers = zip(some, slow, strict=True)
        return sum(_right(new.answers[-1], truth[name]) != right[name] for name, new in answers)

    if len(suspects) < _FEWEST_MENDED or (seen := changed(suspects[:_SAMPLE])) < _FEWEST_MENDED:
        return False
    mended, spoilt = seen * max(len(suspects) / _SAMPLE, 1), 0
    for first in range(0, len(others), _SAMPLE):
        spoilt += changed(others[first : first + _SAMPLE])
        # One slip in the first few says little of those to come.
        to_come = max(spoilt - 1, 0) * max(len(others) / (first + _SAMPLE) - 1, 0)
        if _MARGIN * (spoilt + to_come) >= mended:
            return False
    return True


def _leaves_room(trial: Trial) -> bool:
    wrong = [trial.result.truth[row] for row in trial.result.errors]
    is_costly = len(wrong) >= _FEWEST_MENDED and 1 - trial.accuracy >= _LEAST_AT_STAKE
    return is_costly or sum(wrong) >= _FEWEST_MENDED


def _right(belief: float | None, present: bool) -> bool:
    return belief is not None and (belief > 0.5) == present


def _own_accuracy(task: Task, trial: Trial) -> float:
    """Of the model's answers alone."""
    return refitted(task, trial, {Source.PROMPT}).accuracy
