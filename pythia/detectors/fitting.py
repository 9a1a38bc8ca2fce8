"""Fitting a calibration that holds with a handful of positives."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from pythia.detectors.calibration import FEATURES, Calibration
from pythia.detectors.signals import Signals, Source

# The inverse strength of the penalty, on standardised features.
_LOOSENESS = 0.1


def fit_calibration(
    signals: Sequence[Signals], truth: Sequence[bool], sources: Collection[Source]
) -> Calibration:
    names = [name for name, (source, _) in FEATURES.items() if source in sources]
    usable = [
        i for i, each in enumerate(signals) if each.belief is not None or "answer" not in names
    ]
    table = np.array([[FEATURES[name][1](signals[i]) for name in names] for i in usable], float)
    present = np.array([truth[i] for i in usable], bool)
    if present.all() or not present.any():
        return _MODEL_AS_IT_IS
    weights, intercept = _logistic(table, present)
    if not weights.any():
        return _MODEL_AS_IT_IS if "answer" in names else _TERMS_AS_THEY_ARE
    scores = (1 + np.tanh((table @ weights + intercept) / 2)) / 2
    lowest, highest = _useful_cutoffs(scores, present)
    # A detector that asks the model keeps the answer in its formula even at no weight, so that
    # a note the model cannot answer is still reported as unanswered.
    kept = {
        n: round(float(w), 6) for n, w in zip(names, weights, strict=True) if w or n == "answer"
    }
    return Calibration(
        weights=kept, intercept=round(intercept, 6), lowest_cutoff=lowest, highest_cutoff=highest
    )


# Where the labels teach nothing, a signal is taken at its word.
_MODEL_AS_IT_IS = Calibration(
    weights={"answer": 1.0}, intercept=0.0, lowest_cutoff=0.5, highest_cutoff=0.5
)
_TERMS_AS_THEY_ARE = Calibration(
    weights={"affirmed": 4.0}, intercept=-2.0, lowest_cutoff=0.5, highest_cutoff=0.5
)


def _logistic(
    table: NDArray[np.float64], present: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], float]:
    """No signal may count against the concept: one that would is dropped, and the rest refitted."""
    centre, spread = table.mean(axis=0), table.std(axis=0)
    weights = np.zeros(table.shape[1])
    used = spread > 1e-9
    while used.any():
        fit = LogisticRegression(C=_LOOSENESS, class_weight="balanced", solver="newton-cholesky")
        fit.fit((table[:, used] - centre[used]) / spread[used], present)
        if fit.coef_.min() >= 0:
            weights[used] = fit.coef_[0] / spread[used]
            return weights, float(fit.intercept_[0] - weights @ centre)
        used[np.flatnonzero(used)[fit.coef_.argmin()]] = False
    return weights, 0.0


def _useful_cutoffs(scores: NDArray[np.float64], present: NDArray[np.bool_]) -> tuple[float, float]:
    """From clearing half the negatives to finding half the positives, always between two scores."""
    distinct = np.unique(scores.round(4))
    gaps = (distinct[:-1] + distinct[1:]) / 2 if len(distinct) > 1 else distinct
    lowest = gaps[min(int(np.searchsorted(gaps, np.median(scores[~present]))), len(gaps) - 1)]
    highest = gaps[max(int(np.searchsorted(gaps, np.median(scores[present]))) - 1, 0)]
    return round(float(lowest), 6), round(float(max(lowest, highest)), 6)
