"""Exact 95 % intervals for a proportion."""

from collections import Counter
from collections.abc import Iterable

from scipy.special import betaincinv

Interval = tuple[float, float]

# The chance left outside a 95 % interval at each end.
TAIL = 0.025


def exact_interval(hits: float, total: float) -> Interval | None:
    """Clopper-Pearson. The counts are fractional where they stand for an effective size."""
    if not total:
        return None
    misses = total - hits
    low = betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1.0
    return float(low), float(high)


def effective_size(clusters: Iterable[int]) -> float:
    """How many independent notes these are worth, if a cluster is right or wrong as a whole.

    This is Kish's design effect at its most cautious. A few positives cannot tell how alike one
    patient's notes are, and a run with no mistakes tells nothing about it at all.
    """
    sizes = Counter(clusters).values()
    return sum(sizes) ** 2 / sum(size**2 for size in sizes) if sizes else 0.0
