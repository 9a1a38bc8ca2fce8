"""Pythia from Python: run a study on a DataFrame, load a detector, and screen notes.

It shares its store with the app and the command line. See docs/api.md.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import ValidationError

from pythia.detectors.registry import AnyDetector
from pythia.errors import BadInput, ModelUnavailable, PythiaError
from pythia.notes.readers.reader import Choices, Source, read_corpus, stream_notes
from pythia.notes.readers.remarks import Remarks
from pythia.notes.readers.source import frame_source
from pythia.store import detectors as stored
from pythia.values import first_problem
from pythia.workflows.datasets.imports import import_corpus
from pythia.workflows.jobs import queue
from pythia.workflows.screening.batches import screen_at_once
from pythia.workflows.screening.detectors import draft_detector
from pythia.workflows.sites.exchange import receive_detector
from pythia.workflows.studies.plan import StudyChoices, draft_study, start_study
from pythia.workflows.studies.results import summary
from pythia.workflows.studies.status import unfinished_jobs
from pythia.workflows.tryout import tried_questions

__all__ = [
    "AnyDetector",
    "BadInput",
    "Choices",
    "ModelUnavailable",
    "PythiaError",
    "Study",
    "detector_id",
    "draft_detector",
    "load_detector",
    "run_study",
    "screen",
    "try_question",
]

_GUESS = Choices()
_METHODS = ("pythia", "lexicon")


@dataclass(frozen=True, eq=False)
class Study:
    id: str
    # The validated detector of each concept.
    detectors: Mapping[str, AnyDetector] = field(repr=False)
    # On the validation notes: a row for each concept and method.
    results: pd.DataFrame = field(repr=False)
    # What `pythia run --json` prints.
    summary: Mapping[str, Any] = field(repr=False)


def run_study(
    notes: pd.DataFrame,
    concepts: str | Sequence[str] = (),
    *,
    weight: float = 0.5,
    method: Literal["weighted", "published"] = "weighted",
    question: str | None = None,
    definition: str | None = None,
    least_notes: int | None = None,
    targets: Mapping[str, float] | None = None,
    model: str | None = None,
    improver: str | None = None,
    thinking: bool = False,
    prompt_only: bool = False,
    shortcuts: Literal["measured", "on", "off"] = "measured",
    max_rewrites: int = 7,
    split: str | None = None,
    seed: int | None = None,
    name: str = "DataFrame",
    choices: Choices = _GUESS,
) -> Study:
    """Improve a detector for each concept (by default, all), validate it once, and wait."""
    wanted = _checked(
        concepts=(concepts,) if isinstance(concepts, str) else tuple(concepts),
        rules={
            "method": method,
            "weight": weight,
            "max_rewrites": max_rewrites,
            "targets": targets or {},
        },
        question=question,
        definition=definition,
        model=model,
        least_notes=least_notes,
        improver=improver,
        thinking=thinking,
        prompt_only=prompt_only,
        shortcuts=shortcuts,
        split=split,
        seed=seed,
    )
    reading = read_corpus([frame_source(notes)], choices)
    draft = draft_study(import_corpus(reading.corpus, name).id, wanted)
    _warn([*reading.remarks, *draft.remarks])
    study = start_study(draft)
    for job in unfinished_jobs(study):
        try:
            queue.wait_for(job.id)
        except KeyboardInterrupt:
            queue.stop(job.id)
            raise
    found = summary(study)
    concepts_found = found["concepts"].items()
    rows = [
        {"concept": concept, "method": method, **each[method]}
        for concept, each in concepts_found
        for method in _METHODS
    ]
    index = ["concept", "method"]
    return Study(
        id=study.id,
        detectors={concept: stored.detector(each["detector"]) for concept, each in concepts_found},
        results=pd.DataFrame(rows, columns=None if rows else index).set_index(index),
        summary=found,
    )


def try_question(
    notes: pd.DataFrame,
    concept: str,
    *,
    question: str | None = None,
    definition: str | None = None,
    model: str | None = None,
    split: str | None = None,
    name: str = "DataFrame",
    choices: Choices = _GUESS,
) -> pd.DataFrame:
    """The model's answer on a few development notes, beside their labels. It takes no look."""
    wanted = _checked(
        concepts=(concept,), question=question, definition=definition, model=model, split=split
    )
    reading = read_corpus([frame_source(notes)], choices)
    _warn(reading.remarks)
    return pd.DataFrame(tried_questions(import_corpus(reading.corpus, name).id, wanted))


def detector_id(detector: AnyDetector) -> str:
    return detector.id


def load_detector(id_or_file: str | Path) -> AnyDetector:
    """A stored detector, or one that another site exported, which is then imported."""
    if isinstance(id_or_file, str) and id_or_file.isalnum():
        return stored.detector(id_or_file)
    return receive_detector(Source.at(id_or_file)).detector


def screen(
    notes: pd.DataFrame, *detectors: AnyDetector | str, choices: Choices = _GUESS
) -> pd.DataFrame:
    """A row for each note and detector, as `pythia screen` writes. No note is stored."""
    remarks = Remarks()
    read = list(stream_notes(frame_source(notes), choices, remarks))
    _warn(remarks.sentences())
    wanted = [each if isinstance(each, str) else each.id for each in detectors]
    rows: pd.DataFrame = screen_at_once(wanted, read).to_pandas()
    return rows


def _checked(**choices: object) -> StudyChoices:
    try:
        return StudyChoices.model_validate(choices)
    except ValidationError as error:
        where, advice = first_problem(error)
        raise BadInput(f"Correct {where.rpartition('.')[2]}: {advice}.") from None


def _warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, stacklevel=3)
