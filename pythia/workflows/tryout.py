"""Trying a detector on a pasted note, or a question on a few development notes, while one waits."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from pythia.detectors.checklist import Checklist, Question, draft
from pythia.detectors.detector import Finding
from pythia.detectors.features import Reading, read
from pythia.errors import BadInput
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note, Partition
from pythia.notes.readers.cells import visible
from pythia.store import datasets, labels, splits
from pythia.store.database import transaction
from pythia.workflows.datasets.concepts import add_concept
from pythia.workflows.datasets.split import (
    current_split,
    fix_partitions,
    partitions_of,
    would_unblind,
)
from pythia.workflows.jobs.queue import ahead
from pythia.workflows.models import model_client, ready_model
from pythia.workflows.studies.loop import as_it_runs_here
from pythia.workflows.studies.plan import StudyChoices, chosen_concepts, split_for

# The page waits for the answer, so this is no place for a whole chart.
_LONGEST = 100_000
_FEW = 6
_LABELS = {True: "present", False: "absent", None: "nothing"}


@dataclass(frozen=True)
class Tried:
    # Its model is another where the one asked for is not installed.
    detector: Checklist
    note: Note
    finding: Finding
    # Each question that was asked, with the model's belief in Yes.
    answers: list[tuple[Question, float | None]]
    label: bool | None = None


def try_note(detector: Checklist, text: str) -> Tried:
    """Neither the text nor the model's answer reaches the store."""
    if not text.strip():
        raise BadInput("Paste a note first.")
    if len(text) > _LONGEST:
        raise BadInput(
            f"This text is longer than {_LONGEST:,} characters. Paste one note, or use Screen."
        )
    if detector.models:
        detector = as_it_runs_here(detector)
    return _tried(detector, [Note("pasted", visible(text))], {}, "")[0]


def try_question(dataset_id: str, concept: Concept, choices: StudyChoices) -> list[Tried]:
    """On development notes, present and absent in turn, where labelled. It takes no look.

    It fixes the chosen split, but never replaces one: that would be an unblinding.
    """
    with transaction():
        split = split_for(dataset_id, choices)
        split = current_split(dataset_id) if would_unblind(dataset_id, split) else split
        fix_partitions(dataset_id, split, [concept.name])
        partitions = partitions_of(splits.partitions(dataset_id, split), concept.name)
        given = labels.concept_labels(dataset_id, concept.name)
    ids = sorted(
        name for name, partition in partitions.items() if partition is Partition.DEVELOPMENT
    )
    random.Random(0).shuffle(ids)
    kinds = ([name for name in ids if given.get(name) is kind] for kind in (True, False))
    chosen = [*filter(None, chain(*zip_longest(*kinds))), *(n for n in ids if n not in given)][
        :_FEW
    ]
    ready = ready_model(choices.model)
    detector = draft(concept, ready.model, ready.probe.harness)
    return _tried(detector, datasets.notes(dataset_id, only=chosen), given, dataset_id)


def tried_questions(dataset_id: str, choices: StudyChoices) -> list[dict[str, object]]:
    """As plain data, for the command line and the Python API."""
    for name in () if datasets.concepts(dataset_id) else choices.concepts:
        add_concept(dataset_id, name)
    return [
        {"concept": name, "note_id": each.note.id, "label": _LABELS[each.label]}
        | {"result": each.finding.result, "score": each.finding.score}
        for name, concept in chosen_concepts(dataset_id, choices).items()
        for each in try_question(dataset_id, concept, choices)
    ]


def _tried(
    detector: Checklist, notes: Sequence[Note], given: dict[str, bool], dataset_id: str
) -> list[Tried]:
    counting = detector.scorer.weighted if detector.scorer else range(len(detector.questions))

    def tried(each: Reading) -> Tried:
        answers = [(detector.questions[at], belief) for at, belief in sorted(each.answers.items())]
        return Tried(
            detector, each.note, detector.decide(each.features), answers, given.get(each.note.id)
        )

    def questions(each: Reading) -> list[int]:
        return [number for number in each.unasked if number in counting]

    with ahead():
        return read(model_client(dataset_id), [(detector, notes)], questions, tried)[0]
