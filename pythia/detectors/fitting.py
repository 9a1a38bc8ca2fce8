"""Fitting a calibration that holds with a handful of positives."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from pythia.detectors.calibration import FEATURES, Calibration
from pythia.detectors.signals import Signals, Source

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

# The inverse strength of the penalty, on standardised features.
_LOOSENESS = 0.3
# The imagined positive's other signals are as faint as this quantile of the real ones'.
_FAINT = 0.1
_TERMLESS = Signals(0.0, True, affirmed=0, mentioned=0, similarity=0.0, evidence=None)
# The imagined negative's other signals are as strong as any real positive's.
_DENIAL = _TERMLESS._replace(mentioned=1, dismissed=True)
# A study makes thousands of fits. This solver penalises the intercept too, unless it is scaled up.
_QUICK_SOLVER = {"solver": "liblinear", "intercept_scaling": 100, "tol": 1e-8}

# Where the labels teach nothing, a signal is taken at its word.
_MODEL_AS_IT_IS = Calibration(
    weights={"answer": 1.0}, intercept=0.0, lowest_cutoff=0.5, highest_cutoff=0.5
)
_TERMS_AS_THEY_ARE = Calibration(
    weights={"affirmed": 4.0}, intercept=-2.0, lowest_cutoff=0.5, highest_cutoff=0.5
)


def fit_calibrations(
    signals: Sequence[Signals],
    truth: Sequence[bool],
    sources: Collection[Source],
    folds: Iterable[Sequence[int]] = (),
) -> Iterator[Calibration]:
    """A fit on all the notes, and then one without each fold."""
    names = [name for name, (source, _) in FEATURES.items() if source in sources]
    asks = Source.PROMPT in sources
    usable = np.flatnonzero([each.belief is not None or not asks for each in signals])
    table = np.array([_row(each, names) for each in signals], float)
    present = np.array(truth, bool)
    for fold in ((), *folds):
        rest = usable[np.isin(usable, fold, invert=True)]
        yield _fit(table[rest], present[rest], names)


def _fit(table: Numbers, present: Flags, names: Sequence[str]) -> Calibration:
    fallback = _MODEL_AS_IT_IS if "answer" in names else _TERMS_AS_THEY_ARE
    if present.all() or not present.any():
        return fallback
    weights, intercept = _logistic(*_with_imagined_notes(table, present, names))
    if not weights.any():
        return fallback
    scores = expit(table @ weights + intercept)
    lowest, highest = _useful_cutoffs(scores, present)
    # A detector that asks the model keeps the answer in its formula even at no weight, so that
    # a note the model cannot answer is still reported as unanswered.
    kept = {
        name: round(float(weight), 6)
        for name, weight in zip(names, weights, strict=True)
        if weight or name == "answer"
    }
    return Calibration(
        weights=kept, intercept=round(intercept, 6), lowest_cutoff=lowest, highest_cutoff=highest
    )


def _with_imagined_notes(
    table: Numbers, present: Flags, names: Sequence[str]
) -> tuple[Numbers, Flags]:
    """A case that uses no term, and a note that denies one: a few notes may have neither."""
    from_terms = np.array([FEATURES[name][0] is Source.TERMS for name in names])
    if from_terms.all() or not from_terms.any():
        return table, present
    termless = np.where(from_terms, _row(_TERMLESS, names), np.quantile(table[present], _FAINT, 0))
    denial = np.where(from_terms, _row(_DENIAL, names), table[present].max(axis=0))
    return np.vstack([table, termless, denial]), np.append(present, [True, False])


def _row(signals: Signals, names: Sequence[str]) -> list[float]:
    return [FEATURES[name][1](signals) for name in names]


def _logistic(table: Numbers, present: Flags) -> tuple[Numbers, float]:
    """No signal may count against the concept: one that would is dropped, and the rest refitted."""
    from sklearn import config_context  # slow to import, and the model need not wait for it
    from sklearn.linear_model import LogisticRegression

    centre, spread = table.mean(axis=0), table.std(axis=0)
    weights = np.zeros(table.shape[1])
    used = spread > 1e-9
    # As class_weight="balanced", which takes longer than the fit.
    balanced = 0.5 / np.where(present, present.mean(), 1 - present.mean())
    while used.any():
        fit = LogisticRegression(C=_LOOSENESS, **_QUICK_SOLVER)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            fit.fit((table[:, used] - centre[used]) / spread[used], present, balanced)
        if fit.coef_.min() >= 0:
            weights[used] = fit.coef_[0] / spread[used]
            return weights, float(fit.intercept_[0] - weights @ centre)
        used[np.flatnonzero(used)[fit.coef_.argmin()]] = False
    return weights, 0.0


def _useful_cutoffs(scores: Numbers, present: Flags) -> tuple[float, float]:
    """From clearing half the negatives to finding half the positives, always between two scores."""
    distinct = np.unique(scores.round(4))
    gaps = (distinct[:-1] + distinct[1:]) / 2 if len(distinct) > 1 else distinct
    lowest = gaps[min(int(np.searchsorted(gaps, np.median(scores[~present]))), len(gaps) - 1)]
    highest = gaps[max(int(np.searchsorted(gaps, np.median(scores[present]))) - 1, 0)]
    return round(float(lowest), 6), round(float(max(lowest, highest)), 6)
