"""How Pythia moves a concept's operating point from a comparator's, in the paper's four groups."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from statistics import fmean

from pythia.stats.results import ConceptResult, Method
from pythia.values import Value


class Group(StrEnum):
    DOMINANT = "dominant"
    SPECIFICITY_FIRST = "specificity_first"
    SENSITIVITY_FIRST = "sensitivity_first"
    FRONTIER = "frontier"


class Point(Value):
    sensitivity: float
    specificity: float


class Shift(Value):
    """From the comparator at `start` to Pythia at `end`."""

    start: Point
    end: Point

    @property
    def sensitivity_change(self) -> float:
        return self.end.sensitivity - self.start.sensitivity

    @property
    def specificity_change(self) -> float:
        return self.end.specificity - self.start.specificity

    @property
    def tie(self) -> bool:
        """The paper's rule counts an exact tie as dominant, so it is marked wherever shown."""
        return self.start == self.end

    @property
    def group(self) -> Group:
        sensitivity, specificity = self.sensitivity_change, self.specificity_change
        if sensitivity >= 0 and specificity >= 0:
            return Group.DOMINANT
        if sensitivity < 0 < specificity:
            return Group.SPECIFICITY_FIRST
        if specificity < 0 < sensitivity:
            return Group.SENSITIVITY_FIRST
        return Group.FRONTIER


class Displacement(Shift):
    result: ConceptResult

    @property
    def concept(self) -> str:
        return self.result.concept


def displacements(results: Iterable[ConceptResult], comparator: Method) -> list[Displacement]:
    """On validation notes. A concept without both methods or both rates has no place here."""
    return [
        Displacement(result=result, start=start, end=end)
        for result in results
        if (start := _point(result, comparator)) and (end := _point(result, Method.PYTHIA))
    ]


def by_group(moves: Sequence[Displacement]) -> dict[Group, list[Displacement]]:
    """All four groups, the empty ones too."""
    return {group: [move for move in moves if move.group is group] for group in Group}


def mean_shift(shifts: Sequence[Shift]) -> Shift:
    return Shift(
        start=_centre([shift.start for shift in shifts]),
        end=_centre([shift.end for shift in shifts]),
    )


def _point(result: ConceptResult, method: Method) -> Point | None:
    if method not in result.validation.calls:
        return None
    counts = result.validation.counts(method)
    if counts.sensitivity is None or counts.specificity is None:
        return None
    return Point(sensitivity=counts.sensitivity, specificity=counts.specificity)


def _centre(points: Sequence[Point]) -> Point:
    return Point(
        sensitivity=fmean(point.sensitivity for point in points),
        specificity=fmean(point.specificity for point in points),
    )
