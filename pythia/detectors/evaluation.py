"""Evaluating any detector on labelled notes."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from pythia.detectors.detector import Detector, Finding, Focus, predict_each, unwatched
from pythia.models.messages import ModelClient
from pythia.notes.concept import Concept
from pythia.notes.corpus import Labels, Note
from pythia.stats.evaluation import Evaluation
from pythia.stats.strata import Weights

_TOO_FEW_NOTES = Finding(call=False, score=0.0)
_STRONGEST_FIRST = (True, None, False)


@dataclass(frozen=True)
class LabelledNotes:
    """One labelled part of a data set, for one concept."""

    notes: tuple[Note, ...]
    labels: Labels
    # Numbered over the whole data set, so that concepts can be resampled together.
    cluster_of: Mapping[str, int]
    # Where the rows were drawn by strata: their weights, and the detector whose scores made them.
    weights: Weights | None = None
    drawn_by: str = ""

    def units(self, concept: Concept) -> list[list[int]]:
        """The positions of the notes that make up each row of an evaluation."""
        place = {note.id: index for index, note in enumerate(self.notes)}
        charts = concept.charts({note.id: note.patient for note in self.notes})
        return [[place[name] for name in chart] for chart in charts.values()]

    def evaluation(
        self, concept: Concept, findings: Sequence[Finding], own: bool = False
    ) -> Evaluation:
        """Of one finding for each note. A patient is as their strongest, or Nth strongest, note."""

        def weakness(place: int) -> tuple[int, float]:
            return _STRONGEST_FIRST.index(findings[place].call), -(findings[place].score or 0)

        least = concept.notes_needed
        ranked = [sorted(unit, key=weakness)[:least] for unit in self.units(concept)]
        ids = tuple(self.notes[unit[-1]].id for unit in ranked)
        found = [findings[unit[-1]] if len(unit) == least else _TOO_FEW_NOTES for unit in ranked]
        return Evaluation(
            note_ids=ids,
            clusters=tuple(self.cluster_of[name] for name in ids),
            truth=tuple(self.labels[name] for name in ids),
            scores=tuple(each.score for each in found),
            calls=tuple(each.call for each in found),
            unit=concept.unit,
            weights=self.weights and (self.weights if own else self.weights.for_another()),
        )


class Comparator(Detector):
    """A kind that needs no model and is quick to fit, so every look has one beside Pythia's."""

    @classmethod
    @abstractmethod
    def fit(cls, concept: Concept, development: LabelledNotes) -> Self: ...


def evaluate(
    client: ModelClient, work: Sequence[tuple[Detector, LabelledNotes]], focus: Focus = unwatched
) -> list[Evaluation]:
    """Each detector on its own notes."""
    found = predict_each(client, [(detector, part.notes) for detector, part in work], focus)
    return [
        part.evaluation(detector.concept, findings, own=detector.id == part.drawn_by)
        for (detector, part), findings in zip(work, found, strict=True)
    ]
