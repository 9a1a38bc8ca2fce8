"""Trading missed cases against false alarms."""

import math
from collections.abc import Iterable, Mapping

from pythia.stats.counts import Counts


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
