"""A method's rates on a sample, each with its counts and its 95 % interval."""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from typing import Literal, Self

from pythia.stats.bootstrap import paper_intervals
from pythia.stats.counts import Counts
from pythia.stats.intervals import effective_size, exact_interval
from pythia.stats.results import Method, Sample
from pythia.values import Value

Metric = Literal["sensitivity", "specificity"]
METRICS: tuple[Metric, Metric] = ("sensitivity", "specificity")


class Estimate(Value):
    value: float
    low: float
    high: float


class Rate(Value):
    """With nothing to count, the value and its bounds are None."""

    hits: int
    total: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    # What the interval rests on: less than the total where patients or texts repeat.
    effective_total: float = 0.0

    @classmethod
    def of(cls, hits: int, total: int, effective_total: float | None = None) -> Self:
        size = total if effective_total is None else effective_total
        interval = exact_interval(hits * size / total, size) if total else None
        if interval is None:
            return cls(hits=hits, total=total)
        low, high = interval
        return cls(
            hits=hits, total=total, value=hits / total, low=low, high=high, effective_total=size
        )

    @property
    def measured(self) -> Estimate | None:
        """The value and its bounds together, where they are defined."""
        if self.value is None or self.low is None or self.high is None:
            return None
        return Estimate(value=self.value, low=self.low, high=self.high)


class Rates:
    """Each rate is worked out when first asked for, as most pages need only two."""

    def __init__(self, sample: Sample, method: Method) -> None:
        self.counts: Counts = sample.counts(method)
        self._clusters = sample.clusters
        self._truth = sample.truth
        self._calls = sample.calls[method]

    def __getitem__(self, metric: Metric) -> Rate:
        return self.sensitivity if metric == "sensitivity" else self.specificity

    @cached_property
    def sensitivity(self) -> Rate:
        return self._rate(self.counts.tp, among=self._truth)

    @cached_property
    def specificity(self) -> Rate:
        return self._rate(self.counts.tn, among=(not present for present in self._truth))

    @cached_property
    def ppv(self) -> Rate:
        return self._rate(self.counts.tp, among=self._flagged)

    @cached_property
    def npv(self) -> Rate:
        return self._rate(self.counts.tn, among=(not flagged for flagged in self._flagged))

    @cached_property
    def accuracy(self) -> Rate:
        return self._rate(self.counts.tp + self.counts.tn, among=[True] * self.counts.total)

    @cached_property
    def f1(self) -> Rate:
        """The paper's bootstrap, widened to the exact interval wherever that reaches further.

        The bootstrap alone ignores clusters and is certain of 3 of 3. F1 rises with the share
        found among the notes that are positive or flagged, and that share has an exact interval.
        """
        counts = self.counts
        overlap = self._rate(counts.tp, among=map(max, self._truth, self._flagged))
        resampled = paper_intervals(counts).f1
        if resampled is None or overlap.low is None or overlap.high is None:
            return overlap
        total = 2 * counts.tp + counts.errors
        return Rate(
            hits=2 * counts.tp,
            total=total,
            value=counts.f1,
            low=min(resampled[0], 2 * overlap.low / (1 + overlap.low)),
            high=max(resampled[1], 2 * overlap.high / (1 + overlap.high)),
            effective_total=total * overlap.effective_total / overlap.total,
        )

    @cached_property
    def _flagged(self) -> list[bool]:
        """The calls, with each unanswered note standing as the wrong answer."""
        pairs = zip(self._truth, self._calls, strict=True)
        return [not present if call is None else call for present, call in pairs]

    def _rate(self, hits: int, among: Iterable[bool]) -> Rate:
        clusters = list(compress(self._clusters, among))
        return Rate.of(hits, len(clusters), effective_size(clusters))


def rates_of(sample: Sample, method: Method) -> Rates:
    return Rates(sample, method)
