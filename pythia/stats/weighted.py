"""Live PPV and sensitivity, from separate random samples of the flagged and unflagged notes."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from pythia.stats.intervals import TAIL
from pythia.stats.rates import Estimate, Rate
from pythia.values import Value

_STEPS = 400
_GRID = (np.arange(_STEPS) + 0.5) / _STEPS


class Reviewed(Value):
    """Of `size` notes, `labelled` were drawn at random and read, and `present` had the concept."""

    size: int
    labelled: int
    present: int

    @property
    def rate(self) -> Rate:
        return Rate.of(self.present, self.labelled)

    @property
    def cases(self) -> float:
        """Each labelled note stands for size / labelled notes."""
        return self.size * self.present / self.labelled if self.labelled else 0.0


def live_sensitivity(flagged: Reviewed, unflagged: Reviewed) -> Estimate | None:
    """None until both kinds have labels and a case has been seen.

    The interval melds the two exact binomial intervals (Fay, Proschan and Brittain's method), so
    finding no missed case in a small sample does not pass for proof that none is missed.
    """
    cases = flagged.cases + unflagged.cases
    if not cases or any(each.size and not each.labelled for each in (flagged, unflagged)):
        return None
    low = _shares(_cases(flagged, most=False), _cases(unflagged, most=True), undefined=0)
    high = _shares(_cases(flagged, most=True), _cases(unflagged, most=False), undefined=1)
    return Estimate(
        value=flagged.cases / cases,
        low=float(np.quantile(low, TAIL)),
        high=float(np.quantile(high, 1 - TAIL)),
    )


def _cases(stratum: Reviewed, most: bool) -> NDArray[np.float64]:
    """Equally likely numbers of cases, by the distribution behind one Clopper-Pearson bound."""
    hits, misses = stratum.present + most, stratum.labelled - stratum.present + (not most)
    if stratum.labelled == stratum.size or not hits or not misses:
        return np.array([stratum.cases])
    return np.asarray(stratum.size * betaincinv(hits, misses, _GRID))


def _shares(
    found: NDArray[np.float64], missed: NDArray[np.float64], undefined: float
) -> NDArray[np.float64]:
    total = np.add.outer(missed, found)
    return np.asarray(np.divide(found, total, out=np.full_like(total, undefined), where=total > 0))
