"""The difference in mean error between two methods over several concepts, with its interval."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pythia.stats.bootstrap import RESAMPLES, percentile_interval
from pythia.stats.mcnemar import SIGNIFICANCE
from pythia.stats.results import Method, Sample
from pythia.values import Value

_SWAPS = 4000


class ErrorDifference(Value):
    """First minus second, so below zero favours the first. Error is 1 − (sens. + spec.) / 2."""

    value: float
    low: float
    high: float
    concepts: int
    # From swapping the two methods within clusters at random.
    p_value: float

    @property
    def significant(self) -> bool:
        """With a handful of disagreements the interval alone is too sure of itself."""
        return self.p_value < SIGNIFICANCE and not self.low <= 0 <= self.high


def error_difference(
    samples: Iterable[Sample], first: Method, second: Method, seed: int = 0
) -> ErrorDifference | None:
    """Resample whole clusters, with the same draw for both methods and every concept.

    The samples must share one numbering of clusters. A concept counts only where it has both
    methods and both kinds of note, in the data and in each resample alike.
    """
    usable = [s for s in samples if {first, second} <= s.calls.keys() and len(set(s.truth)) == 2]
    if not usable:
        return None
    clusters = np.unique(np.concatenate([sample.clusters for sample in usable]))
    tallies = np.stack([_tally(sample, first, second, clusters) for sample in usable], axis=-1)
    size = len(clusters)
    random = np.random.default_rng(seed)
    draws = random.multinomial(size, np.full(size, 1 / size), RESAMPLES)
    interval = percentile_interval(_mean_difference(draws, tallies))
    assert interval is not None, "most resamples hold both kinds of note"
    return ErrorDifference(
        value=float(_mean_difference(np.ones((1, size), dtype=np.int64), tallies)[0]),
        low=interval[0],
        high=interval[1],
        concepts=len(usable),
        p_value=_swapping_test(tallies, random),
    )


def _swapping_test(tallies: NDArray[np.float64], random: np.random.Generator) -> float:
    positives, negatives, extra_missed, extra_alarms = tallies
    shares = extra_missed / positives.sum(axis=0) + extra_alarms / negatives.sum(axis=0)
    stakes = shares.sum(axis=1)
    stakes = stakes[stakes != 0]
    swapped = random.choice([-1.0, 1.0], (_SWAPS, len(stakes))) @ stakes
    as_large = np.count_nonzero(np.abs(swapped) >= abs(stakes.sum()) - 1e-9)
    return float((as_large + 1) / (_SWAPS + 1))


def _tally(
    sample: Sample, first: Method, second: Method, clusters: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Per cluster: positives, negatives, and the first method's extra mistakes among each."""
    present = np.array(sample.truth)
    calls = zip(sample.truth, sample.calls[first], sample.calls[second], strict=True)
    extra = np.array([(one != truth) - (other != truth) for truth, one, other in calls])
    places = np.searchsorted(clusters, sample.clusters)
    weights = (present, ~present, extra * present, extra * ~present)
    return np.array([np.bincount(places, each, len(clusters)) for each in weights], dtype=float)


def _mean_difference(draws: NDArray[np.int64], tallies: NDArray[np.float64]) -> NDArray[np.float64]:
    """One mean over concepts for each row of cluster counts."""
    positives, negatives, extra_missed, extra_alarms = draws.astype(float) @ tallies
    with np.errstate(invalid="ignore"):
        differences = (extra_missed / positives + extra_alarms / negatives) / 2
        defined = np.count_nonzero(~np.isnan(differences), axis=1)
        return np.asarray(np.nansum(differences, axis=1) / defined)
