"""Rates and verdicts in a clinician's words. Everything here is plain text."""

import math
from collections.abc import Iterable

from pythia.stats.counts import Call, Counts
from pythia.stats.difference import ErrorDifference
from pythia.stats.displacement import Group
from pythia.stats.prevalence import PREVALENCE_FLOOR, Stratum, below_floor
from pythia.stats.projection import PerThousand
from pythia.stats.rates import Estimate, Metric, Rate
from pythia.stats.verdict import MOST_MORE_NOTES, Outcome, Outlook, Verdict

DASH = "–"
METRIC_NAMES: dict[Metric, str] = {
    "sensitivity": "Cases found (sensitivity)",
    "specificity": "Others cleared (specificity)",
}
OUTCOME_NAMES = {
    Outcome.MEETS: "Meets its targets",
    Outcome.FALLS_SHORT: "Falls short",
    Outcome.NOT_ENOUGH_EVIDENCE: "Not enough evidence",
}
GROUP_NAMES = {
    Group.DOMINANT: "Dominant",
    Group.SPECIFICITY_FIRST: "Specificity-first",
    Group.SENSITIVITY_FIRST: "Sensitivity-first",
    Group.FRONTIER: "Frontier",
}
GROUP_MEANINGS = {
    Group.DOMINANT: "As good or better on both",
    Group.SPECIFICITY_FIRST: "Fewer false alarms, more missed",
    Group.SENSITIVITY_FIRST: "Fewer missed, more false alarms",
    Group.FRONTIER: "Worse, with no gain",
}
_SHORTFALLS = {"sensitivity": "misses too many cases", "specificity": "gives too many false alarms"}
_OUTLOOKS = {
    Outlook.WOULD_MEET: (
        "If it keeps performing like this, labelling about {more:,} more notes would show "
        "that it meets its targets."
    ),
    Outlook.WOULD_FALL_SHORT: (
        "So far it is below target, so improve it first: labelling about {more:,} more notes "
        "would probably only confirm that."
    ),
    Outlook.UNLIKELY_TO_SETTLE: (
        f"Even {MOST_MORE_NOTES:,} more labelled notes are unlikely to settle it: the result is "
        "too near its target, or the cases are too rare."
    ),
    Outlook.NO_POSITIVES: "No validation note has it. Label more notes that are likely to.",
    Outlook.NO_NEGATIVES: "Every validation note has it. Label some notes that do not.",
}
_HINTS = {
    Outlook.WOULD_MEET: "On course: label about {more:,} more notes",
    Outlook.WOULD_FALL_SHORT: "Below target so far: improve it first",
    Outlook.UNLIKELY_TO_SETTLE: "Too near its target, or too rare, to settle",
    Outlook.NO_POSITIVES: "No validation note has it",
    Outlook.NO_NEGATIVES: "Every validation note has it",
}


def percent(share: float | None) -> str:
    """Rounding never makes a perfect score, or a zero."""
    if share is None:
        return DASH
    if 0 < share < 0.01:
        return f"{100 * share:.1g} %" if share >= 0.001 else "under 0.1 %"
    if 0.99 < share < 1:
        return f"{math.floor(1000 * share) / 10} %"
    return f"{100 * share:.0f} %"


def points(change: float | None) -> str:
    """A difference between two rates, in percentage points."""
    if change is None:
        return DASH
    rounded = round(100 * change, 1)
    return f"{rounded:+.1f} points".replace("-", "−") if rounded else "0.0 points"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts_text(rate: Rate) -> str:
    return f"{rate.hits:,} of {rate.total:,}" if rate.total else DASH


def range_text(rate: Rate | Estimate) -> str:
    """The 95 % interval, rounded outwards so that 74.6 % never seems to reach 75 %."""
    if rate.low is None or rate.high is None:
        return DASH
    return f"{math.floor(100 * rate.low)}–{math.ceil(100 * rate.high)} %"


def rate_text(rate: Rate) -> str:
    """Such as: 3 of 3 (100 %, likely 29–100 %)."""
    if rate.value is None:
        return DASH
    return f"{counts_text(rate)} ({percent(rate.value)}, likely {range_text(rate)})"


def estimate_text(estimate: Rate | Estimate | None) -> str:
    """For F1 and a projected PPV, which are not counts of notes."""
    if estimate is None or estimate.value is None:
        return DASH
    return f"{percent(estimate.value)} (likely {range_text(estimate)})"


def p_value_text(p_value: float) -> str:
    return "under 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def per_thousand_text(outcome: PerThousand | None) -> str:
    if outcome is None:
        return DASH
    return (
        f"Of 1,000 notes: {outcome.found:,} found, {outcome.missed:,} missed, "
        f"{counted(outcome.false_alarms, 'false alarm')}."
    )


def verdict_reason(verdict: Verdict) -> str:
    """How sure the verdict is, and what would settle an open one."""
    if verdict.outlook:
        return _OUTLOOKS[verdict.outlook].format(more=verdict.more_notes)
    if verdict.outcome is Outcome.MEETS:
        return "Even at the low end of their likely ranges, both rates reach their targets."
    shortfalls = " and ".join(_SHORTFALLS[metric] for metric in verdict.concerns)
    return f"Even allowing for chance, it {shortfalls}."


def verdict_text(verdict: Verdict) -> str:
    return f"{OUTCOME_NAMES[verdict.outcome]}. {verdict_reason(verdict)}"


def verdict_hint(verdict: Verdict) -> str:
    """The reason in a few words, for a row of a table."""
    if verdict.outlook:
        return _HINTS[verdict.outlook].format(more=verdict.more_notes)
    if verdict.outcome is Outcome.MEETS:
        return "Even allowing for chance"
    return " and ".join(_SHORTFALLS[metric] for metric in verdict.concerns).capitalize()


def difference_text(difference: ErrorDifference, ours: str, theirs: str) -> str:
    opening = f"{ours} against “{theirs}”, over {counted(difference.concepts, 'concept')}:"
    if not difference.significant:
        return (
            f"{opening} no clear difference ({points(-difference.value)} in the mean of both "
            "rates, which could be chance)."
        )
    least, most = sorted(100 * abs(bound) for bound in (difference.low, difference.high))
    return (
        f"{opening} {'better' if difference.value < 0 else 'worse'} by "
        f"{100 * abs(difference.value):.1f} points in the mean of both rates "
        f"(likely {least:.1f}–{most:.1f})."
    )


def constant_warning(development_calls: Iterable[Call]) -> str | None:
    if len(set(development_calls) - {None}) < 2:
        return "It gives every development note the same answer, so it detects nothing."
    return None


def floor_warning(prevalence: float) -> str | None:
    if not below_floor(prevalence):
        return None
    return (
        f"In under {percent(PREVALENCE_FLOOR)} of notes: development results may overstate "
        "how many cases are found."
    )


def stratum_name(stratum: Stratum) -> str:
    if stratum.high is None:
        return f"{percent(stratum.low)} or more"
    if not stratum.low:
        return f"Under {percent(stratum.high)}"
    return f"{percent(stratum.low)} to under {percent(stratum.high)}"


def counts_sentence(counts: Counts) -> str:
    unanswered = f", and leaves {counts.unanswered:,} unanswered" if counts.unanswered else ""
    return (
        f"Finds {counts.tp:,} of {counted(counts.positives, 'case')}, with "
        f"{counted(counts.fp, 'false alarm')} in {counted(counts.negatives, 'other note')}"
        f"{unanswered}."
    )
