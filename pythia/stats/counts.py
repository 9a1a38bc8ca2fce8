"""Confusion counts, and trading missed cases against false alarms."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

from pythia.values import Value

# A method's answer for one note: present, absent, or None for unanswered.
Call = bool | None


class Counts(Value):
    """An unanswered note is wrong in every rate, so failing on hard notes never pays.

    A rate with nothing to count is None.
    """

    tp: int = 0
    fp: int = 0
    tn: int = 0
    fn: int = 0
    unanswered_positive: int = 0
    unanswered_negative: int = 0

    @classmethod
    def of(cls, truth: Iterable[bool], calls: Iterable[Call]) -> Self:
        pairs = Counter(zip(truth, calls, strict=True))
        return cls(
            tp=pairs[True, True],
            fp=pairs[False, True],
            tn=pairs[False, False],
            fn=pairs[True, False],
            unanswered_positive=pairs[True, None],
            unanswered_negative=pairs[False, None],
        )

    @property
    def unanswered(self) -> int:
        return self.unanswered_positive + self.unanswered_negative

    @property
    def cells(self) -> dict[str, int]:
        """As the command line prints them."""
        return self.model_dump(include={"tp", "fp", "tn", "fn"}) | {"unanswered": self.unanswered}

    @property
    def positives(self) -> int:
        return self.tp + self.fn + self.unanswered_positive

    @property
    def negatives(self) -> int:
        return self.tn + self.fp + self.unanswered_negative

    @property
    def total(self) -> int:
        return self.positives + self.negatives

    @property
    def errors(self) -> int:
        return self.total - self.tp - self.tn

    @property
    def sensitivity(self) -> float | None:
        return _share(self.tp, self.positives)

    @property
    def specificity(self) -> float | None:
        return _share(self.tn, self.negatives)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.tp, 2 * self.tp + self.errors)

    def weighted_accuracy(self, weight: float) -> float:
        """The paper's M: weight × sensitivity + (1 − weight) × specificity."""
        return weight * (self.sensitivity or 0.0) + (1 - weight) * (self.specificity or 0.0)


def false_alarms_per_miss(weight: float, prevalence: float) -> float:
    """The number of false alarms that lower M(weight) by as much as one miss does."""
    cost_of_false_alarm = (1 - weight) * prevalence
    return weight * (1 - prevalence) / cost_of_false_alarm if cost_of_false_alarm else math.inf


def weight_reaching(curve: Mapping[float, Counts], sensitivity: float) -> float | None:
    """The fewest false alarms at that sensitivity, then as much margin as costs no more of them."""
    enough = [w for w, counts in curve.items() if (counts.sensitivity or 0.0) >= sensitivity]
    return max(enough, key=lambda weight: (curve[weight].tn, weight), default=None)


def unbeaten(points: Iterable[Counts]) -> list[Counts]:
    """Of results on the same notes, those that no other betters, from the most specific down."""
    frontier: list[Counts] = []
    for counts in sorted(points, key=lambda each: (-each.tn, -each.tp)):
        if not frontier or counts.tp > frontier[-1].tp:
            frontier.append(counts)
    return frontier


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def cohens_kappa(pairs: Counts) -> float | None:
    """With one reviewer as the truth and the other as the calls; it does not matter which.

    None where chance alone would give full agreement, as when both always say absent.
    """
    from sklearn.metrics import cohen_kappa_score  # slow to import, and seldom needed

    if not (pairs.fp or pairs.fn or (pairs.tp and pairs.tn)):
        return None
    cells = [pairs.tp, pairs.fn, pairs.fp, pairs.tn]
    return float(cohen_kappa_score([1, 1, 0, 0], [1, 0, 1, 0], sample_weight=cells))
