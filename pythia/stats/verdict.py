"""Whether a detector meets the targets set before the run, and what would settle it if unknown."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Literal

from pydantic import Field

from pythia.notes.split import VALIDATION_SHARE
from pythia.stats.evaluation import Evaluation, Unit
from pythia.stats.rates import Estimate, Metric, Rate, ppv_at
from pythia.stats.strata import Foreseen
from pythia.values import Value

Goal = Literal["sensitivity", "specificity", "ppv"]

# Beyond this many further labels, advising a clinician to label more is no real advice.
MOST_MORE_NOTES = 5000


class Targets(Value):
    sensitivity: float = Field(default=0.75, ge=0, le=1)
    specificity: float = Field(default=0.75, ge=0, le=1)
    ppv: float | None = Field(default=None, ge=0, le=1)
    # Where the detector will be used. None: as among the labelled notes.
    prevalence: float | None = Field(default=None, gt=0, lt=1)


class Outcome(StrEnum):
    """The best first."""

    MEETS = "meets"
    NOT_ENOUGH_EVIDENCE = "not_enough_evidence"
    FALLS_SHORT = "falls_short"


class Outlook(StrEnum):
    """What more labels would do for an open verdict, if the rates seen so far held."""

    WOULD_MEET = "would_meet"
    WOULD_FALL_SHORT = "would_fall_short"
    # A rate is too near its target, or the concept too rare, for any practical number of labels.
    UNLIKELY_TO_SETTLE = "unlikely_to_settle"
    # It was drawn by strata, and what a further draw takes depends on them.
    LARGER_SAMPLE = "larger_sample"
    NO_POSITIVES = "no_positives"
    NO_NEGATIVES = "no_negatives"


class Verdict(Value):
    outcome: Outcome
    sensitivity: Rate
    specificity: Rate
    # At the targets' prevalence, whether or not it has a target. None: nothing is flagged.
    ppv: Estimate | None
    targets: Targets
    unit: Unit
    # The rates that fall short, or else those still open. Empty when the targets are met.
    concerns: tuple[Goal, ...]
    # These two are set only while there is not enough evidence.
    outlook: Outlook | None = None
    # Notes or patients to label in all, of which only the validation share may count.
    more_notes: int | None = None


def verdict_of(evaluation: Evaluation, targets: Targets) -> Verdict:
    rates = evaluation.rates
    seen = rates.sensitivity, rates.specificity, rates.ppv
    estimates = _estimates(targets, *seen)
    outcomes = _outcomes(targets, estimates)
    outcome = _worst(outcomes.values())
    outlook, more_notes = None, None
    if outcome is Outcome.NOT_ENOUGH_EVIDENCE:
        outlook, more_notes = _look_ahead(targets, *seen)
    return Verdict(
        outcome=outcome,
        sensitivity=rates.sensitivity,
        specificity=rates.specificity,
        ppv=estimates["ppv"],
        targets=targets,
        unit=evaluation.unit,
        concerns=tuple(goal for goal, its in outcomes.items() if its is outcome != Outcome.MEETS),
        outlook=outlook,
        more_notes=more_notes,
    )


def outcome_of(rates: Mapping[Metric, Rate], ppv: Estimate | None, targets: Targets) -> Outcome:
    """For rates that come without their notes, as another site's do."""
    flags = Rate(hits=0, total=0, **(ppv.model_dump() if ppv else {}))
    estimates = _estimates(targets, rates["sensitivity"], rates["specificity"], flags)
    return _worst(_outcomes(targets, estimates).values())


def would_settle(targets: Targets, foreseen: Foreseen) -> bool:
    """Whether the rates foreseen for a sample by strata would give a verdict."""
    found = foreseen("sensitivity"), foreseen("specificity"), foreseen("ppv")
    rates = (Rate(hits=0, total=0, **(each._asdict() if each else {})) for each in found)
    outcomes = _outcomes(targets, _estimates(targets, *rates))
    return _worst(outcomes.values()) is not Outcome.NOT_ENOUGH_EVIDENCE


def _estimates(
    targets: Targets, cases: Rate, others: Rate, flags: Rate
) -> dict[Goal, Estimate | None]:
    ppv = ppv_at(cases, others, targets.prevalence) if targets.prevalence else flags.measured
    return {"sensitivity": cases.measured, "specificity": others.measured, "ppv": ppv}


def _outcomes(targets: Targets, estimates: Mapping[Goal, Estimate | None]) -> dict[Goal, Outcome]:
    def judged(estimate: Estimate | None, target: float) -> Outcome:
        if estimate and estimate.low >= target:
            return Outcome.MEETS
        if estimate and estimate.high < target:
            return Outcome.FALLS_SHORT
        return Outcome.NOT_ENOUGH_EVIDENCE

    return {
        goal: judged(estimate, target)
        for goal, estimate in estimates.items()
        if (target := getattr(targets, goal)) is not None
    }


def _worst(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, key=list(Outcome).index)


def _look_ahead(
    targets: Targets, cases: Rate, others: Rate, flags: Rate
) -> tuple[Outlook, int | None]:
    if not cases.total:
        return Outlook.NO_POSITIVES, None
    if not others.total:
        return Outlook.NO_NEGATIVES, None
    if cases.weighted:
        return Outlook.LARGER_SAMPLE, None

    def outcome_after(more_notes: int) -> Outcome:
        growth = 1 + more_notes * VALIDATION_SHARE / (cases.total + others.total)
        grown = (rate.resting_on(rate.effective_total * growth) for rate in (cases, others, flags))
        return _worst(_outcomes(targets, _estimates(targets, *grown)).values())

    final = outcome_after(MOST_MORE_NOTES)
    if final is Outcome.NOT_ENOUGH_EVIDENCE:
        return Outlook.UNLIKELY_TO_SETTLE, None
    needed = bisect_left(range(MOST_MORE_NOTES), True, 1, key=lambda n: outcome_after(n) is final)
    outlook = Outlook.WOULD_MEET if final is Outcome.MEETS else Outlook.WOULD_FALL_SHORT
    return outlook, _rounded_up(needed)


def _rounded_up(notes: int) -> int:
    """A round number, as this is a rough guide."""
    step = 10 if notes <= 100 else 50 if notes <= 1000 else 100
    return math.ceil(notes / step) * step
