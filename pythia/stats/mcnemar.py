"""Whether two methods differ on the same notes by more than chance."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from pythia.stats.results import Method, Sample
from pythia.values import Value

SIGNIFICANCE = 0.05


class McNemar(Value):
    only_first_right: int
    only_second_right: int
    p_value: float

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE


def mcnemar(sample: Sample, first: Method, second: Method, among: bool | None = None) -> McNemar:
    """The exact two-sided test. `among` keeps only the positive notes, or only the negative.

    A cluster's disagreements fall to one side together. With no repeats this is the usual test.
    """
    wins: Counter[bool] = Counter()
    leads: Counter[int] = Counter()
    for cluster, present, one, other in zip(
        sample.clusters, sample.truth, sample.calls[first], sample.calls[second], strict=True
    ):
        first_right, second_right = one == present, other == present
        if among in (None, present) and first_right != second_right:
            wins[first_right] += 1
            leads[cluster] += first_right - second_right
    stakes = [abs(lead) for lead in leads.values() if lead]
    losers_points = (sum(stakes) - abs(leads.total())) // 2
    return McNemar(
        only_first_right=wins[True],
        only_second_right=wins[False],
        p_value=_chance_of_at_most(losers_points, stakes),
    )


def _chance_of_at_most(points: int, stakes: Iterable[int]) -> float:
    """The chance that either side gets no more than `points` when a coin awards each stake."""
    chances = np.zeros(points + 1)
    chances[0] = 1.0
    for stake in stakes:
        chances[stake:] += chances[:-stake]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))
