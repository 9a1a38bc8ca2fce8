"""Unweighted means over concepts, as the paper takes them."""

from collections.abc import Iterable
from statistics import fmean

from pythia.stats.results import Method, Sample
from pythia.values import Value


class MeanRates(Value):
    """Each mean leaves out the concepts for which its rate is undefined."""

    sensitivity: float | None
    specificity: float | None
    f1: float | None
    # 1 − (sensitivity + specificity) / 2
    error: float | None


def mean_of(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None


def mean_rates(samples: Iterable[Sample], method: Method) -> MeanRates:
    """Over the samples on which the method was run."""
    counts = [sample.counts(method) for sample in samples if method in sample.calls]
    return MeanRates(
        sensitivity=mean_of(each.sensitivity for each in counts),
        specificity=mean_of(each.specificity for each in counts),
        f1=mean_of(each.f1 for each in counts),
        error=mean_of(1 - each.merit(0.5) for each in counts if each.positives and each.negatives),
    )
