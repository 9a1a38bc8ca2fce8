"""The paper's stratified bootstrap. It gives [1, 1] for 3 of 3, so no verdict rests on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pythia.stats.counts import Counts
from pythia.stats.intervals import TAIL, Interval

RESAMPLES = 1000


@dataclass(frozen=True)
class PaperIntervals:
    sensitivity: Interval | None
    specificity: Interval | None
    f1: Interval | None
    accuracy: Interval | None


def paper_intervals(counts: Counts, seed: int = 0) -> PaperIntervals:
    """Resample the positive and the negative notes separately, with replacement."""
    random = np.random.default_rng(seed)
    # The number right in a resampled class is binomial, so no notes need to be drawn.
    tp = random.binomial(counts.positives, counts.sensitivity or 0.0, RESAMPLES)
    tn = random.binomial(counts.negatives, counts.specificity or 0.0, RESAMPLES)
    errors = counts.total - tp - tn
    with np.errstate(invalid="ignore"):
        return PaperIntervals(
            sensitivity=percentile_interval(tp / counts.positives),
            specificity=percentile_interval(tn / counts.negatives),
            f1=percentile_interval(2 * tp / (2 * tp + errors)),
            accuracy=percentile_interval((tp + tn) / counts.total),
        )


def percentile_interval(resampled: NDArray[np.floating]) -> Interval | None:
    """The middle 95 % of the resamples in which the statistic is defined."""
    defined = resampled[~np.isnan(resampled)]
    if not defined.size:
        return None
    low, high = np.quantile(defined, [TAIL, 1 - TAIL])
    return float(low), float(high)
