"""Whether a method meets the targets set before the run, and what would settle it if unknown."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from enum import StrEnum

from pythia.notes.splitting import VALIDATION_SHARE
from pythia.stats.intervals import exact_interval
from pythia.stats.rates import METRICS, Metric, Rate, rates_of
from pythia.stats.results import Method, Sample, Targets
from pythia.values import Value

# Beyond this many further labels, advising a clinician to label more is no real advice.
MOST_MORE_NOTES = 5000


class Outcome(StrEnum):
    MEETS = "meets"
    FALLS_SHORT = "falls_short"
    NOT_ENOUGH_EVIDENCE = "not_enough_evidence"


class Outlook(StrEnum):
    """What more labels would do for an open verdict, if the rates seen so far held."""

    WOULD_MEET = "would_meet"
    WOULD_FALL_SHORT = "would_fall_short"
    # A rate is too near its target, or the concept too rare, for any practical number of labels.
    UNLIKELY_TO_SETTLE = "unlikely_to_settle"
    NO_POSITIVES = "no_positives"
    NO_NEGATIVES = "no_negatives"


class Verdict(Value):
    outcome: Outcome
    sensitivity: Rate
    specificity: Rate
    targets: Targets
    # The rates that fall short, or else those still open. Empty when the targets are met.
    concerns: tuple[Metric, ...]
    # These two are set only while there is not enough evidence.
    outlook: Outlook | None = None
    # Notes to label in all, of which only the validation share will count.
    more_notes: int | None = None


def verdict_of(sample: Sample, method: Method, targets: Targets) -> Verdict:
    rates = rates_of(sample, method)
    goals = [(rates[metric], getattr(targets, metric)) for metric in METRICS]
    outcomes = {metric: _outcome(*goal) for metric, goal in zip(METRICS, goals, strict=True)}
    outcome = _worst(outcomes.values())
    outlook, more_notes = None, None
    if outcome is Outcome.NOT_ENOUGH_EVIDENCE:
        outlook, more_notes = _look_ahead(goals)
    return Verdict(
        outcome=outcome,
        sensitivity=rates.sensitivity,
        specificity=rates.specificity,
        targets=targets,
        concerns=tuple(m for m in METRICS if outcomes[m] is outcome is not Outcome.MEETS),
        outlook=outlook,
        more_notes=more_notes,
    )


def outcome_of(rates: Mapping[Metric, Rate], targets: Targets) -> Outcome:
    """For rates that come without their notes, as those of another site do."""
    return _worst(_outcome(rates[metric], getattr(targets, metric)) for metric in METRICS)


def _outcome(rate: Rate, target: float, growth: float = 1.0) -> Outcome:
    """One rate against its target, had it been seen on `growth` times as many notes."""
    size = rate.effective_total * growth
    interval = exact_interval((rate.value or 0.0) * size, size)
    if interval and interval[0] >= target:
        return Outcome.MEETS
    if interval and interval[1] < target:
        return Outcome.FALLS_SHORT
    return Outcome.NOT_ENOUGH_EVIDENCE


def _worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(
        outcomes, key=[Outcome.FALLS_SHORT, Outcome.NOT_ENOUGH_EVIDENCE, Outcome.MEETS].index
    )


def _look_ahead(goals: list[tuple[Rate, float]]) -> tuple[Outlook, int | None]:
    positives, negatives = (rate.total for rate, _ in goals)
    if not positives:
        return Outlook.NO_POSITIVES, None
    if not negatives:
        return Outlook.NO_NEGATIVES, None

    def outcome_after(more_notes: int) -> Outcome:
        growth = 1 + more_notes * VALIDATION_SHARE / (positives + negatives)
        return _worst(_outcome(rate, target, growth) for rate, target in goals)

    final = outcome_after(MOST_MORE_NOTES)
    if final is Outcome.NOT_ENOUGH_EVIDENCE:
        return Outlook.UNLIKELY_TO_SETTLE, None
    needed = bisect_left(range(MOST_MORE_NOTES), True, key=lambda n: outcome_after(n) is final)
    outlook = Outlook.WOULD_MEET if final is Outcome.MEETS else Outlook.WOULD_FALL_SHORT
    return outlook, _rounded_up(needed)


def _rounded_up(notes: int) -> int:
    """A round number, as this is a rough guide."""
    step = 10 if notes <= 100 else 50 if notes <= 1000 else 100
    return math.ceil(notes / step) * step
