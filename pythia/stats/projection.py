"""What to expect where a concept is commoner or rarer than in the labelled notes."""

from pythia.errors import BadInput
from pythia.stats.counts import Counts
from pythia.stats.rates import Estimate, Rates
from pythia.values import Value


class PerThousand(Value):
    """Whole notes that add up to 1,000. Unanswered notes are among the missed and false alarms."""

    found: int
    missed: int
    false_alarms: int
    cleared: int


def ppv_at(rates: Rates, prevalence: float) -> Estimate | None:
    """The share of flags that would be right; None if a rate is undefined or nothing is flagged.

    The interval takes both rates at their lower bounds and then at their upper, which errs wide.
    """
    _check(prevalence)
    sensitivity, specificity = rates.sensitivity, rates.specificity
    value = _ppv(sensitivity.value, specificity.value, prevalence)
    if value is None:
        return None
    low = _ppv(sensitivity.low, specificity.low, prevalence)
    high = _ppv(sensitivity.high, specificity.high, prevalence)
    return Estimate(
        value=value, low=value if low is None else low, high=value if high is None else high
    )


def per_thousand(counts: Counts, prevalence: float) -> PerThousand | None:
    _check(prevalence)
    if counts.sensitivity is None or counts.specificity is None:
        return None
    present = round(1000 * prevalence)
    absent = 1000 - present
    found = round(present * counts.sensitivity)
    cleared = round(absent * counts.specificity)
    return PerThousand(
        found=found, missed=present - found, false_alarms=absent - cleared, cleared=cleared
    )


def _ppv(sensitivity: float | None, specificity: float | None, prevalence: float) -> float | None:
    if sensitivity is None or specificity is None:
        return None
    found = sensitivity * prevalence
    flagged = found + (1 - specificity) * (1 - prevalence)
    return found / flagged if flagged else None


def _check(prevalence: float) -> None:
    if not 0 <= prevalence <= 1:
        raise BadInput("Prevalence is a share of the notes: give a value from 0 % to 100 %.")
