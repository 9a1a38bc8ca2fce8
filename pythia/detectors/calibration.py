"""The frozen formula that turns a note's signals into a score."""

import math
from collections.abc import Callable, Iterable

from scipy.special import expit

from pythia.detectors.signals import Signals, Source
from pythia.values import Value

# Beyond this a model's certainty says nothing more, and one confident error would rule the fit.
_CERTAIN = 0.02


def log_odds(signals: Signals) -> float:
    belief = min(max(signals.belief or 0.0, _CERTAIN), 1 - _CERTAIN)
    return math.log(belief / (1 - belief))


FEATURES: dict[str, tuple[Source, Callable[[Signals], float]]] = {
    "answer": (Source.PROMPT, log_odds),
    "affirmed": (Source.TERMS, lambda signals: min(signals.affirmed, 1)),
    "mentioned": (Source.TERMS, lambda signals: min(signals.mentioned, 1)),
    "not dismissed": (Source.TERMS, lambda signals: not signals.dismissed),
    "similarity": (Source.SIMILARITY, lambda signals: signals.similarity),
}


class Calibration(Value):
    weights: dict[str, float]
    intercept: float
    # Cut-offs outside this range would give nearly every note the same answer.
    lowest_cutoff: float
    highest_cutoff: float

    @property
    def sources(self) -> tuple[Source, ...]:
        return _sources_of(self.weights)

    @property
    def deciding(self) -> tuple[Source, ...]:
        """The sources that can change a score. The model's answer may have earned no weight."""
        return _sources_of(name for name, weight in self.weights.items() if weight)

    def score(self, signals: Signals) -> float | None:
        """From 0 to 1. Both classes weigh the same in the fit, so it is not a probability."""
        if signals.belief is None and "answer" in self.weights:
            return None
        total = self.intercept + sum(
            weight * FEATURES[name][1](signals) for name, weight in self.weights.items()
        )
        return float(expit(total))

    def cutoff(self, weight: float) -> float:
        return cutoff_for(weight, self.lowest_cutoff, self.highest_cutoff)


def cutoff_for(weight: float, lowest: float, highest: float) -> float:
    """With a class-balanced score, M(weight) is highest when flagging above 1 − weight."""
    return min(max(1 - weight, lowest), highest)


def _sources_of(features: Iterable[str]) -> tuple[Source, ...]:
    used = {FEATURES[name][0] for name in features}
    return tuple(source for source in Source if source in used)
